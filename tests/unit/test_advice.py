"""Advice works: each finding of the plan and the audit goes away once its remedy is applied.

The cases are in the files test_advice_*.py. tests/support/advice.py says how to write one.
"""

import re
from pathlib import Path

import pytest

from plugins.plugin_utils.base import catalogue
from tests.support.advice import Cloud

# These arise only while a playbook works on a host or on the cloud's API.
AT_RUN_TIME = ("Rollout", "Failures at run time")
OF_THE_API = ("nova-host-unknown",)


def test_each_code_of_the_plan_and_the_audit_has_a_case():
    texts = "".join(path.read_text() for path in Path(__file__).parent.glob("test_advice_*.py"))
    cases = set(re.findall(r'\.advised\(\s*"([a-z-]+)"', texts))
    codes = {
        code
        for code, entry in catalogue.entries().items()
        if entry.section not in AT_RUN_TIME and code not in OF_THE_API
        if not all(severity.endswith("*") for severity in entry.severities.split(", "))
    }
    lacking = sorted(codes - cases)
    assert not lacking, f"a file test_advice_*.py needs a case for {lacking}"


def test_the_cloud_of_the_cases_has_no_finding():
    assert not Cloud().findings()


@pytest.mark.parametrize(
    "remedy", [{"cpu_shared_set": "2,10,98"}, {"cpu_shared_set": "2", "cpu_dedicated_set": "3"}]
)
def test_a_remedy_that_leaves_the_finding_or_brings_another_fails(remedy):
    cloud = Cloud()
    cloud.set(cpu_shared_set="2,10,99")
    with pytest.raises(AssertionError, match="Finding"), cloud.advised("cpu-missing", ""):
        cloud.set(**remedy)
