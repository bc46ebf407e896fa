import ast
import graphlib
import re
import sys
from pathlib import Path

import pytest

from tests.support import CHECKOUT

PLUGINS = CHECKOUT / "plugins"
MAY_IMPORT = {
    "action": {"plugin_utils"},
    "plugin_utils": {"plugin_utils", "module_utils"},
    "doc_fragments": set(),
    "modules": {"module_utils"},
    "module_utils": {"module_utils"},
}
# Each package of plugin_utils imports only those before it.
LAYERS = (
    *("base", "variables", "kolla", "host", "live", "knobs", "planner", "flavors", "scheduler"),
    *("fleet", "cloud", "destinations", "report", "verbs", "glue"),
)
INPUT_AND_OUTPUT = {
    "io",
    "os",
    "pathlib",
    "shutil",
    "socket",
    "subprocess",
    "sys",
    "tempfile",
    "time",
}
SOURCES = sorted(path.relative_to(PLUGINS) for path in PLUGINS.rglob("*.py"))


def imports(source):
    """Return the layers of the collection that a file imports, and the outside packages."""
    layers, packages = set(), set()
    for node in ast.walk(ast.parse((PLUGINS / source).read_text())):
        if isinstance(node, ast.Import):
            packages |= {alias.name.split(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.level:
            layers.add([*source.parts[: -node.level], *(node.module or "").split(".")][0])
        elif isinstance(node, ast.ImportFrom):
            packages.add(node.module.split(".")[0])
    return layers, packages


@pytest.mark.parametrize("source", SOURCES, ids=str)
def test_imports_go_one_way(source):
    layer = source.parts[0]
    layers, packages = imports(source)
    third_party = packages - sys.stdlib_module_names
    assert layers <= MAY_IMPORT[layer]
    if layer == "module_utils":
        assert not third_party
    elif layer == "plugin_utils" and source.parts[1] != "glue":
        assert third_party <= {"jinja2", "yaml"}
        assert not packages & INPUT_AND_OUTPUT
    elif source.name == "sdk.py":
        assert third_party <= {"ansible", "keystoneauth1", "openstack"}
    else:
        assert third_party <= {"ansible"}


def modules_imported(source):
    """Return the files of the collection that a file imports."""
    found = set()
    for node in ast.walk(ast.parse((PLUGINS / source).read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = Path(*source.parts[: -node.level], *(node.module or "").split("."))
            for alias in node.names:
                files = (base / f"{alias.name}.py", base.with_suffix(".py"), base / "__init__.py")
                found.add(next(file for file in files if file in SOURCES))
    return found


def test_the_controllers_packages_form_layers():
    inside = [source for source in SOURCES if source.parts[0] == "plugin_utils"]
    assert {source.parts[1] for source in inside} == set(LAYERS)
    upwards = [
        f"{source} imports {target}"
        for source in inside
        for target in modules_imported(source).intersection(inside)
        if LAYERS.index(target.parts[1]) > LAYERS.index(source.parts[1])
        or (source.parts[1] == target.parts[1] == "verbs" and source.parts[2] != target.parts[2])
    ]
    assert not upwards


def test_no_files_import_each_other():
    graphlib.TopologicalSorter({source: modules_imported(source) for source in SOURCES}).prepare()


@pytest.mark.parametrize(("words", "most"), [("nested|nesting", 8), (r"transparent|\bthp\b", 3)])
def test_a_knob_is_not_spread_over_the_controller(words, most):
    sources = (PLUGINS / "plugin_utils").rglob("*.py")
    files = [path.name for path in sources if re.search(words, path.read_text(), re.IGNORECASE)]
    assert 0 < len(files) <= most, files


def test_the_scheduler_plugin_does_not_import_the_collection():
    sources = list(CHECKOUT.glob("roles/external_scheduler/files/*/src/**/*.py"))
    assert sources
    for source in sources:
        assert imports(source)[1].isdisjoint({"ansible", "ansible_collections", "plugins"}), source
