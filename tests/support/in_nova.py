"""Nova's tests patch the whole process, so the cases in `tests/openstack/in_nova` get their own."""

import os
import re
import subprocess

from tests.support import CHECKOUT, tool

# A server on loopback needs a real thread.
THREADS = {"OS_NOVA_DISABLE_EVENTLET_PATCHING": "true"}
PLUGIN = {"PYTHONPATH": str(CHECKOUT / "roles/external_scheduler/files/novatune_scheduler/src")}


def run_cases(cases, variables):
    process = subprocess.run(
        [tool("nova", "python"), "-m", "testtools.run", f"tests.openstack.in_nova.{cases}"],
        cwd=CHECKOUT,
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
        check=False,
    )
    # Nova's log of one case would crowd out the failure of another.
    said = re.sub(r"(?m)^.{0,2}\d{4}-\d\d-\d\d .*\b(DEBUG|INFO|WARNING) .*\n", "", process.stdout)
    assert process.returncode == 0, said[-20000:] + process.stderr[-3000:]
    assert "Ran 0 tests" not in process.stdout
