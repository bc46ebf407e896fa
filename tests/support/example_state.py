"""Write the state folder of inventory-example from its made-up machines."""

import json
from pathlib import Path

from plugins.plugin_utils.flavors.filters import FILE
from plugins.plugin_utils.host.surveys import dump
from tests.support import CHECKOUT, write_tree
from tests.support.flavors import NONE_STRANDED
from tests.support.machines import EXAMPLE

FOLDER = CHECKOUT / "inventory-example/state"
_ANSWERS = json.loads(Path(__file__).with_name("example_cpu_models.json").read_text())
_PROCESSORS = {"plain": "cascadelake", "ssd": "cascadelake", "hci": "icelake"}


def _survey(name):
    """With a made-up answer of libvirt, so that novatune_cpu_model can be tried."""
    processor = _PROCESSORS.get(name.rstrip("123"), "milan")
    return dump(EXAMPLE[name].survey() | {"cpu_models": _ANSWERS[processor]})


def files():
    surveys = {f"survey/{name}.json": _survey(name) for name in EXAMPLE}
    guests = {f"guests/{name}.json": host.saved_guests() for name, host in EXAMPLE.items()}
    return surveys | guests | {FILE: NONE_STRANDED}


if __name__ == "__main__":
    write_tree(FOLDER, files())
