"""Read the checkout's public names, in the shape of a release's names.yml."""

import ast
import importlib
import re
import tomllib
from unittest import mock

import pytest
import yaml

from tests.support import CHECKOUT

PLUGIN = CHECKOUT / "roles/external_scheduler/files/novatune_scheduler"
SOURCE = PLUGIN / "src/novatune_scheduler"


def variables(role):
    specs = yaml.safe_load((CHECKOUT / f"roles/{role}/meta/argument_specs.yml").read_text())
    entries = specs["argument_specs"].values()
    return {name: spec for entry in entries for name, spec in entry.get("options", {}).items()}


def tasks(role):
    return "".join(path.read_text() for path in sorted(CHECKOUT.glob(f"roles/{role}/tasks/*.yml")))


def results(role):
    return re.findall(r"register: (novatune_\w+)", tasks(role))


def documented(name, part):
    return yaml.safe_load(getattr(importlib.import_module(f"plugins.modules.{name}"), part))


def module(name):
    """The options are those that the module hands to Ansible."""
    code = importlib.import_module(f"plugins.modules.{name}")
    with (
        mock.patch.object(code, "AnsibleModule", side_effect=SystemExit) as ansible,
        pytest.raises(SystemExit),
    ):
        code.main()
    (spec,) = ansible.call_args.args or [ansible.call_args.kwargs["argument_spec"]]
    unsaid = {"type": "str", "default": None, "required": False}
    returns = {key: about["type"] for key, about in documented(name, "RETURN").items()}
    if documented(name, "DOCUMENTATION")["extends_documentation_fragment"].endswith(".job"):
        returns["code"] = "str"  # That fragment documents it.
    return {
        "options": {option: unsaid | about for option, about in spec.items()},
        "returns": returns,
    }


def scheduler():
    """From the source, since only Nova's environments can import it."""
    options = _assigned(_tree("options"))
    exported = ast.literal_eval(_assigned(_tree("__init__"))["__all__"])
    homes = {
        alias.name: node.module
        for node in _tree("__init__").body
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }
    groups = tomllib.loads((PLUGIN / "pyproject.toml").read_text())["project"]["entry-points"]
    return {
        "section": ast.literal_eval(options["GROUP"]),
        "options": {
            name: dict(map(_option, options[name].elts))
            for name in ("OPTIONS", "FILTER_OPTIONS", "WEIGHER_OPTIONS")
        },
        "classes": {name: _members(homes[name], name) for name in exported},
        "entry_points": {
            group: {name: target for name, target in entries.items() if _is_defined(target)}
            for group, entries in groups.items()
        },
    }


def _tree(name):
    return ast.parse((SOURCE / f"{name}.py").read_text())


def _assigned(scope):
    return {
        ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target): node.value
        for node in scope.body
        if isinstance(node, ast.Assign | ast.AnnAssign)
    }


def _defined(scope):
    return {n.name: n for n in scope.body if isinstance(n, ast.ClassDef | ast.FunctionDef)}


def _is_defined(target):
    path, name = target.split(":")
    return name in _defined(_tree(path.removeprefix("novatune_scheduler.")))


def _option(call):
    defaults = [ast.literal_eval(word.value) for word in call.keywords if word.arg == "default"]
    return call.args[0].value, defaults[0] if defaults else None


def _members(file, name):
    """Give each public method's parameters and each attribute's value, inherited ones too."""
    classes = _defined(_tree(file))
    found = {}
    for base in map(ast.unparse, classes[name].bases):
        found |= _members(file, base) if base in classes else {}
    found |= {key: value and ast.unparse(value) for key, value in _assigned(classes[name]).items()}
    found |= {key: [a.arg for a in f.args.args] for key, f in _defined(classes[name]).items()}
    return {key: value for key, value in found.items() if not re.match(r"_[a-z]", key)}
