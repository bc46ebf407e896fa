"""Write the state folder of inventory-example from its made-up machines."""

from plugins.plugin_utils.flavors.filters import FILE
from plugins.plugin_utils.host.surveys import dump
from tests.support import CHECKOUT, write_tree
from tests.support.flavors import NONE_STRANDED
from tests.support.machines import EXAMPLE

FOLDER = CHECKOUT / "inventory-example/state"


def files():
    surveys = {f"survey/{name}.json": dump(host.survey()) for name, host in EXAMPLE.items()}
    guests = {f"guests/{name}.json": host.saved_guests() for name, host in EXAMPLE.items()}
    return surveys | guests | {FILE: NONE_STRANDED}


if __name__ == "__main__":
    write_tree(FOLDER, files())
