"""The cases are in `tests/openstack/in_nova`, and each has a Nova of its own."""

import os
import subprocess

import pytest

from tests.support import CHECKOUT, tool


@pytest.mark.parametrize("case", ["Killed", "Guests", "Whole", "Failures"])
def test_in_nova(case):
    process = subprocess.run(
        [
            tool("nova", "python"),
            "-m",
            "testtools.run",
            f"tests.openstack.in_nova.rollout_api.{case}",
        ],
        cwd=CHECKOUT,
        env={**os.environ, "OS_NOVA_DISABLE_EVENTLET_PATCHING": "true"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert process.returncode == 0, process.stdout[-20000:] + process.stderr[-3000:]
    assert "Ran 0 tests" not in process.stdout
