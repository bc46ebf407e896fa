import os

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("NOVATUNE_TEST_REQUIRE_ALL"):
        report.outcome = "failed"
        report.longrepr = f"A skip fails under REQUIRE_ALL: {report.longrepr}"
    return report
