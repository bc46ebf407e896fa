"""The case is in `tests/openstack/in_nova`, and runs in Nova's environment."""

import os
import subprocess

from tests.support import CHECKOUT, tool


def test_in_nova():
    process = subprocess.run(
        [tool("nova", "python"), "-m", "testtools.run", "tests.openstack.in_nova.capacity_api"],
        cwd=CHECKOUT,
        env={**os.environ, "OS_NOVA_DISABLE_EVENTLET_PATCHING": "true"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert process.returncode == 0, process.stdout[-20000:] + process.stderr[-3000:]
    assert "Ran 0 tests" not in process.stdout
