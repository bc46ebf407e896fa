"""What the manual takes from the code is current."""

import re

from plugins.module_utils import parameters
from tests.support import CHECKOUT, parameters_page
from tests.support.role_pages import pages as role_pages
from tests.support.variables_page import page


def test_the_page_of_variables_is_current():
    assert (CHECKOUT / "docs/reference/variables.md").read_text() == page(), "run `make docs`"


def test_the_page_of_parameters_is_current():
    text = (CHECKOUT / "docs/reference/parameters.md").read_text()
    assert text == parameters_page.page(), "run `make docs`"


def test_that_page_names_a_variable_for_each_parameter_that_a_knob_sets():
    source = "".join(p.read_text() for p in CHECKOUT.glob("plugins/plugin_utils/knobs/**/*.py"))
    rows = {name: getattr(parameters, name, None) for name in re.findall(r"\.set\((\w+)", source)}
    writers = parameters_page.writers()
    lacking = [name for name, row in rows.items() if row in parameters.TABLE and not writers[row]]
    assert not lacking, "add a value that sets them to VALUES in tests/support/parameters_page.py"


def test_each_role_has_a_current_readme_and_metadata():
    names = ("README.md", "meta/main.yml")
    paths = [role / name for role in CHECKOUT.glob("roles/*") for name in names]
    found = {str(path.relative_to(CHECKOUT)): path.read_text() for path in paths if path.exists()}
    assert (len(found), found) == (len(paths), role_pages()), "run `make docs`"


def test_the_knob_on_the_developers_page_is_the_real_one():
    row, module = re.findall(
        r"```python\n(.*?)```",
        (CHECKOUT / "docs/development/adding-a-knob.md").read_text(),
        re.DOTALL,
    )
    assert row in (CHECKOUT / "plugins/module_utils/parameters.py").read_text()
    assert (
        (CHECKOUT / "plugins/plugin_utils/knobs/transparent_hugepages.py")
        .read_text()
        .endswith(module)
    )
