import re
import textwrap

import pytest
import yaml

from plugins.module_utils import parameters
from plugins.plugin_utils.planner.inputs import ExternalInputs
from plugins.plugin_utils.planner.intent import ROLE_PREFIXES
from tests.support import CHECKOUT, parameters_page
from tests.support.planning import plan
from tests.support.role_pages import pages as role_pages
from tests.support.variables_page import page

GUIDES = ("kolla-ansible", "osism", "recipes")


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


def test_every_link_leads_somewhere():
    # Not the hidden folders, which hold the tools.
    pages = [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("[!.]*/**/*.md")]
    broken = []
    for page_file in pages:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page_file.read_text()):
            target = page_file.parent / name if name else page_file
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page_file.relative_to(CHECKOUT)}: {name}#{anchor}")
    assert not broken


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", ["README.md", *(f"docs/guides/{name}.md" for name in GUIDES)])
def test_the_examples_of_the_guides_give_a_plan(name):
    examples = re.findall(r"```yaml\n(.*?)```", (CHECKOUT / name).read_text(), re.DOTALL)
    assert examples
    given = {"external": ExternalInputs(version="0" * 12)}
    for example in (text for text in examples if "secure.yml" not in text):
        variables = yaml.safe_load(textwrap.dedent(example))
        planned = (key for key in variables if not key.startswith(ROLE_PREFIXES))
        intent = {key.removeprefix("novatune_"): variables[key] for key in planned}
        assert not plan(given=given, **intent).codes("error"), example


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
