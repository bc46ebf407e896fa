"""The cases are in `tests/openstack/in_nova`. They need no Kolla, and so run apart from it."""

import re

import pytest

from tests.support import CHECKOUT
from tests.support.in_nova import PLUGIN, THREADS, run_cases

# The slow cases get a process each, and so can run side by side.
API = re.findall(
    r"def (test_\w+)", (CHECKOUT / "tests/openstack/in_nova/flavor_api.py").read_text()
)


@pytest.mark.parametrize(
    "cases",
    [
        "flavor_rules",
        "flavor_keys",
        "devices",
        "ratios",
        *(f"flavor_api.Flavors.{name}" for name in API),
    ],
)
def test_in_nova(cases):
    run_cases(cases, THREADS)


def test_the_guard_of_ordinary_memory():
    """Under eventlet, since the fixture for Placement cannot serve two threads at once."""
    run_cases("guard", PLUGIN)
