"""The cases are in `tests/openstack/in_nova`. They need no Kolla, and so run apart from it."""

import os
import re
import subprocess

import pytest

from tests.support import CHECKOUT, tool

# The slow cases get a process each, and so can run side by side.
API = re.findall(
    r"def (test_\w+)", (CHECKOUT / "tests/openstack/in_nova/flavor_api.py").read_text()
)


@pytest.mark.parametrize("cases", ["flavor_rules", *(f"flavor_api.Flavors.{name}" for name in API)])
def test_in_nova(cases):
    process = subprocess.run(
        [tool("nova", "python"), "-m", "testtools.run", f"tests.openstack.in_nova.{cases}"],
        cwd=CHECKOUT,
        env={**os.environ, "OS_NOVA_DISABLE_EVENTLET_PATCHING": "true"},
        capture_output=True,
        text=True,
        check=False,
    )
    # Nova's log of one case would crowd out the failure of another.
    said = re.sub(r"(?m)^.{0,2}\d{4}-\d\d-\d\d .*\b(DEBUG|INFO|WARNING) .*\n", "", process.stdout)
    assert process.returncode == 0, said[-20000:] + process.stderr[-3000:]
    assert "Ran 0 tests" not in process.stdout
