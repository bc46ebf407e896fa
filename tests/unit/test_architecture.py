import ast
import sys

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
        assert ".glue" not in (PLUGINS / source).read_text()
    elif source.name == "sdk.py":
        assert third_party <= {"ansible", "keystoneauth1", "openstack"}
    else:
        assert third_party <= {"ansible"}


def test_the_scheduler_plugin_does_not_import_the_collection():
    sources = list(CHECKOUT.glob("roles/external_scheduler/files/*/src/**/*.py"))
    assert sources
    for source in sources:
        assert imports(source)[1].isdisjoint({"ansible", "ansible_collections", "plugins"}), source
