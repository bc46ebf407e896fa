"""Nova's tests patch the whole process, so the cases in `in_nova` run in one of their own."""

import os
import subprocess

import pytest

from tests.support import CHECKOUT, tool


def run_in_nova(deployment, cases):
    process = subprocess.run(
        [tool("nova", "python"), "-m", "testtools.run", f"tests.openstack.in_nova.{cases}"],
        cwd=CHECKOUT,
        env={
            **os.environ,
            "PYTHONPATH": str(CHECKOUT / "roles/external_scheduler/files/novatune_scheduler/src"),
            "KOLLA_OUTPUT": str(deployment.output),
            "PLAN_JSON": str(deployment.cloud.root / "state/plan.json"),
        },
        capture_output=True,
        text=True,
        check=False,
    )
    assert process.returncode == 0, process.stdout[-20000:] + process.stderr[-3000:]
    assert "Ran 0 tests" not in process.stdout


@pytest.mark.parametrize("cases", ["deployed", "refusals", "parsers", "staging"])
def test_in_nova(deployment, cases):
    run_in_nova(deployment, cases)


def test_a_server_is_kept_off_the_busy_host(deployment, prometheus):
    run_in_nova(deployment, "load_aware")
