"""The catalogue of codes is held to the source, and the page of findings to the catalogue."""

import ast
import re
from collections import defaultdict
from functools import cache
from typing import get_args

from plugins.plugin_utils.base import catalogue
from tests.support import CHECKOUT
from tests.support.findings_page import page

# The calls that take a finding's code, and where it stands among their arguments.
CODE_POSITION = {
    "error": 0,
    "warning": 0,
    "note": 0,
    "refuse": 0,
    "Rule": 3,
    "HostError": 0,
    "add": 1,
}
LETTERS = {"error": "E", "refuse": "E", "warning": "W", "note": "N"}


@cache
def calls_by_code():
    calls = defaultdict(set)
    for path in (CHECKOUT / "plugins").rglob("*.py"):
        text = path.read_text()
        for code in re.findall(r'(?:code="|"code": "| \[)([a-z]+(?:-[a-z]+)+)[\]"]', text):
            calls[code].add("text")
        for call in ast.walk(ast.parse(text)):
            if isinstance(call, ast.Call):
                name = getattr(call.func, "attr", None) or getattr(call.func, "id", None)
                for argument in call.args[CODE_POSITION.get(name, 99) :][:1]:
                    if isinstance(argument, ast.Constant):
                        calls[argument.value].add(name)
    return dict(calls)


def test_every_code_has_a_row_and_no_other():
    assert set(catalogue.entries()) == set(calls_by_code())


def test_a_row_has_each_severity_that_the_source_gives():
    lacking = [
        (code, call)
        for code, entry in catalogue.entries().items()
        for call in calls_by_code().get(code, ())
        if call in LETTERS and LETTERS[call] not in entry.severities
    ]
    assert not lacking


def test_the_rows_are_well_formed():
    for code, entry in catalogue.entries().items():
        assert re.fullmatch(r"[EWN]\*?(, [EWN]\*?)*", entry.severities), code
        assert entry.effect in (*get_args(catalogue.Effect), None), code


def test_nothing_that_stops_nova_or_hurts_guests_can_be_accepted():
    for code, entry in catalogue.entries().items():
        grave = entry.effect in ("stops Nova", "hurts guests")
        at_run_time = entry.section in ("Rollout", "Failures at run time")
        assert not (entry.accept and (grave or at_run_time)), code


def test_the_page_is_current():
    assert (CHECKOUT / "docs/reference/findings.md").read_text() == page(), "run `make docs`"
