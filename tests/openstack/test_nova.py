import pytest

from tests.support.in_nova import PLUGIN, run_cases


def run_in_nova(deployment, cases):
    variables = {
        **PLUGIN,
        "KOLLA_OUTPUT": str(deployment.output),
        "PLAN_JSON": str(deployment.cloud.root / "state/plan.json"),
    }
    run_cases(cases, variables)


@pytest.mark.parametrize("cases", ["deployed", "refusals", "parsers", "staging"])
def test_in_nova(deployment, cases):
    run_in_nova(deployment, cases)


def test_a_server_is_kept_off_the_busy_host(deployment, prometheus):
    run_in_nova(deployment, "load_aware")
