"""The cases are in `tests/openstack/in_nova`, and each has a Nova of its own."""

import pytest

from tests.support.in_nova import THREADS, run_cases


@pytest.mark.parametrize("case", ["Killed", "Guests", "Whole", "Failures", "Nodes", "SecondRound"])
def test_in_nova(case):
    run_cases(f"rollout_api.{case}", THREADS)
