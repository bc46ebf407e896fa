import ast
import re

from tests.support import CHECKOUT
from tests.support.variables_page import page

# The calls that take a finding's code, and where it stands among their arguments.
CODE_POSITION = {
    "error": 0,
    "warning": 0,
    "note": 0,
    "refuse": 0,
    "clash": 0,
    "HostError": 0,
    "add": 1,
}


def codes_in_source():
    codes = set()
    for path in (CHECKOUT / "plugins").rglob("*.py"):
        text = path.read_text()
        codes.update(re.findall(r'(?:code="| \[)([a-z]+(?:-[a-z]+)+)[\]"]', text))
        for call in ast.walk(ast.parse(text)):
            if isinstance(call, ast.Call):
                position = CODE_POSITION.get(ast.unparse(call.func).rpartition(".")[2], 99)
                codes.update(
                    a.value
                    for a in call.args[position : position + 1]
                    if isinstance(a, ast.Constant)
                )
    return codes


def test_the_page_of_variables_is_current():
    assert (CHECKOUT / "docs/variables.md").read_text() == page(), "run `make docs`"


def test_every_finding_code_is_documented_and_no_other():
    text = (CHECKOUT / "docs/findings.md").read_text()
    assert set(re.findall(r"^\| `([a-z-]+)` \|", text, re.MULTILINE)) == codes_in_source()
