import sys

import pytest

from tests import suites
from tests.suites import Suite


@pytest.fixture
def suite(tmp_path):
    """Makes a suite that leaves a file of its name, and ends with a status."""

    def make(name, status=0, **more):
        code = f"open({str(tmp_path / name)!r}, 'w'); raise SystemExit({status})"
        return Suite(name, [[sys.executable, "-c", code]], **more)

    return make


@pytest.mark.parametrize(("status", "ran"), [(0, {"lint", "unit"}), (1, {"lint"})])
def test_a_linter_that_fails_stops_the_run(suite, tmp_path, monkeypatch, status, ran):
    monkeypatch.setattr(suites, "LINTERS", [suite("lint", status)])
    assert suites.check([suite("unit"), *suites.LINTERS], require_all=False) == (status == 0)
    assert {path.name for path in tmp_path.iterdir()} == ran


@pytest.mark.parametrize(
    ("require_all", "is_required", "goes_on"),
    [(False, True, True), (True, False, True), (True, True, False)],
)
def test_what_is_lacking_is_said_first(suite, tmp_path, capsys, require_all, is_required, goes_on):
    lacking = suite("data", lacks=lambda: "fetch it", is_required=is_required)
    assert suites.check([suite("unit"), lacking], require_all) == goes_on
    assert capsys.readouterr().out.splitlines()[0].endswith("data: fetch it")
    assert [path.name for path in tmp_path.iterdir()] == (["unit"] if goes_on else [])
