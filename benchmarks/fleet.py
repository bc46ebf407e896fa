"""Lay out a large, surveyed cloud from the example's kinds of host."""

import random
import shutil
from dataclasses import replace
from pathlib import Path

import yaml

from plugins.plugin_utils.host.surveys import dump
from tests.support import CHECKOUT, write_tree
from tests.support.cloud import Cloud
from tests.support.guests import Domain
from tests.support.machines import EXAMPLE, Machine

EXAMPLE_FOLDER = CHECKOUT / "inventory-example"
KINDS = [
    ("plain", EXAMPLE["plain1"]),
    ("pinned", EXAMPLE["pin1"]),
    ("hyperconverged", EXAMPLE["hci1"]),
    ("plain", Machine({0: 256}, 80, 1, processor="arm")),
    ("pinned", Machine(dict.fromkeys(range(4), 192), 32, processor="amd")),
]
GUESTS_OF_A_PLAIN_HOST = 20
ONE_OVERRIDE_IN = 21


def lay_out(root: Path, size: int) -> None:
    """Each host has a name, a MemTotal and guests of its own, so no two surveys are the same."""
    rng = random.Random(size)
    shutil.copytree(EXAMPLE_FOLDER / "group_vars", root / "group_vars")
    Cloud(root).drop_special_flavors()
    for name in ("nova-compute.conf", "nova-scheduler.conf"):
        text = (EXAMPLE_FOLDER / "overlays/nova" / name).read_text()
        write_tree(root, {f"overlays/nova/{name}": text})

    surveys = [machine.survey() for _, machine in KINDS]
    groups: dict[str, dict[str, dict[str, None]]] = {group: {"hosts": {}} for group, _ in KINDS}
    for number in range(size):
        name, kind = f"cmp{number:05}", number % len(KINDS)
        group, survey = KINDS[kind][0], surveys[kind]
        groups[group]["hosts"][name] = None
        drift = 4 * rng.randrange(2048)
        nodes = {
            n: node | {"mem_kb": node["mem_kb"] - drift} for n, node in survey["nodes"].items()
        }
        first, count = number * 100, GUESTS_OF_A_PLAIN_HOST if group == "plain" else 0
        guests = tuple(Domain(first + n, f"app-{first + n}") for n in range(count))
        files = {
            f"state/survey/{name}.json": dump(survey | {"hostname": name, "nodes": nodes}),
            f"state/guests/{name}.json": replace(Machine({0: 1}, 1), guests=guests).saved_guests(),
        }
        if number % ONE_OVERRIDE_IN == 0:
            files[f"host_vars/{name}.yml"] = "novatune_reserved_cpus: 16\n"
            files[f"overlays/nova/{name}/nova-compute.conf"] = f"[DEFAULT]\nhost = {name}\n"
        write_tree(root, files)

    inventory = {
        "all": {"vars": {"ansible_host": "{{ inventory_hostname }}.invalid"}},
        "compute": {"children": groups},
        "nova-scheduler": {"hosts": {"ctl1": None}},
    }
    write_tree(root, {"hosts.yml": yaml.safe_dump(inventory)})
