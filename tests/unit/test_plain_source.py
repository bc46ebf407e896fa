"""What only one file may do, and what none may."""

import ast
import inspect
import re

import pytest
from ansible.plugins.action import ActionBase

from tests.support import CHECKOUT

PLUGINS = CHECKOUT / "plugins"
DOCUMENTED = {"_task", "_templar", "_execute_module"}
PUBLIC_MODULES = r"ansible\.(errors|plugins\.action|utils\.display|module_utils)\b"
# It has no underscore, and is no part of the API all the same.
UNDOCUMENTED = {"raw_get"}
NAMED_TUPLES = {"_asdict", "_replace", "_fields"}
NOVAS_PATHS = r"(?<![\w.])/(os-[a-z]|(servers|flavors|resource_providers)\b)"


def trees(*folders):
    paths = (path for folder in folders for path in folder.rglob("*.py"))
    return {str(path.relative_to(CHECKOUT)): ast.parse(path.read_text()) for path in paths}


def files_with(find, sources):
    return {name: found for name, tree in sources.items() if (found := list(find(tree)))}


def private_names(tree):
    """Yield each name with an underscore that is used or defined, and whose it is."""
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(value=owner, attr=name):
                pairs = [(ast.unparse(owner), name)]
            case ast.Call(ast.Name("getattr" | "hasattr"), [owner, ast.Constant(name), *_]):
                pairs = [(ast.unparse(owner), name)]
            case ast.ClassDef(body=body):
                names = [part.name for part in body if isinstance(part, ast.FunctionDef)]
                names += [ast.unparse(p.targets[0]) for p in body if isinstance(p, ast.Assign)]
                pairs = [("self", name) for name in names]
            case _:
                continue
        yield from (pair for pair in pairs if re.match("_[^_]", pair[1]) or pair[1] in UNDOCUMENTED)


OF_AN_ACTION = {
    name
    for owner, name in private_names(ast.parse(inspect.getsource(ActionBase)))
    if owner == "self"
}


def internals(tree):
    for owner, name in private_names(tree):
        ours = owner == "self" and name not in OF_AN_ACTION
        if not ours and name not in DOCUMENTED | NAMED_TUPLES:
            yield f"{owner}.{name}"
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            stem = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for name in (stem + alias.name for alias in node.names):
                if re.match(r"ansible\b", name) and not re.match(PUBLIC_MODULES, name):
                    yield name


def novas_urls(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and re.search(NOVAS_PATHS, str(node.value)):
            yield node.value


def test_one_module_touches_ansibles_internals():
    """No other package gets to see an object of Ansible's."""
    found = files_with(internals, trees(PLUGINS / "action", PLUGINS / "plugin_utils/glue"))
    assert found.pop("plugins/plugin_utils/glue/internals.py")
    assert not found


def test_one_client_builds_novas_urls():
    found = files_with(novas_urls, trees(PLUGINS))
    assert found.pop("plugins/plugin_utils/cloud/nova.py")
    assert not found


@pytest.mark.parametrize(
    ("find", "code"),
    [
        (internals, "self._hostvars._inventory"),
        (internals, "hostvars.raw_get(host)"),
        (internals, "self._task._uuid"),
        (internals, "self._shared_loader_obj"),
        (internals, "self._loader.get_real_file(path)"),
        (internals, "getattr(loader, '_FILE_CACHE', ())"),
        (internals, "class Action: _requires_connection = False"),
        (internals, "class Action:\n def _low_level_execute_command(self): pass"),
        (internals, "from ansible import constants"),
        (internals, "import ansible.vars.plugins"),
        (novas_urls, "get('/os-services?binary=nova-compute')"),
        (novas_urls, "get(f'{endpoint}/servers/{uuid}')"),
    ],
)
def test_a_breach_is_seen(find, code):
    assert list(find(ast.parse(code)))


def is_boolean(node, names=()):
    match node:
        case ast.Compare() | ast.UnaryOp(ast.Not()):
            return True
        case ast.BoolOp(values=values):
            return all(is_boolean(value, names) for value in values)
        case ast.Call(ast.Name("bool" | "any" | "all" | "isinstance")):
            return True
        case ast.Call(func=called):
            return is_boolean(called, names)
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name in names
    return False


def boolean_names(tree):
    for node in ast.walk(tree):
        match node:
            case ast.AnnAssign(ast.Name(name), ast.Name("bool")) | ast.arg(name, ast.Name("bool")):
                yield name
            case ast.FunctionDef(name=name, returns=ast.Name("bool")):
                yield name
            case ast.Assign([ast.Name(name)], value) if is_boolean(value):
                yield name


def times_a_boolean(tree, names):
    """Elsewhere such a name may be a number's, so it counts only beside text, a list or a tuple."""
    for node in ast.walk(tree):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
            for factor, other in ((node.left, node.right), (node.right, node.left)):
                is_text = isinstance(getattr(other, "value", None), str | bytes)
                is_sequence = is_text or isinstance(other, ast.JoinedStr | ast.List | ast.Tuple)
                if is_boolean(factor, names if is_sequence else ()):
                    yield ast.unparse(node)


def test_nothing_is_multiplied_by_a_boolean():
    sources = trees(PLUGINS, CHECKOUT / "roles", CHECKOUT / "benchmarks")
    names = {name for tree in sources.values() for name in boolean_names(tree)}
    assert not files_with(lambda tree: times_a_boolean(tree, names), sources)


@pytest.mark.parametrize(
    ("code", "seen"),
    [
        ("'s' * (count > 1)", True),
        ("[line] * bool(line)", True),
        ("(hint is None) * text", True),
        ("staged: bool\n' (staged)' * host.staged", True),
        ("few = len(hosts) < 9\n['--limit'] * few", True),
        ("def has(name) -> bool: pass\n[command] * has('virsh')", True),
        ("'-' * width, [size] * len(cells)", False),
    ],
)
def test_a_boolean_factor_is_seen(code, seen):
    tree = ast.parse(code)
    assert bool(list(times_a_boolean(tree, set(boolean_names(tree))))) == seen
