import os

import pytest


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "one_release: needs nothing of Ansible that others do not test on each release"
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("NOVATUNE_TEST_REQUIRE_ALL"):
        report.outcome = "failed"
        report.longrepr = f"A skip fails under REQUIRE_ALL: {report.longrepr}"
    return report
