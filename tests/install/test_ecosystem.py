"""Ansible's own checks, on the tarball. They run with a home of their own and with no network."""

import json
import os
import re
import sys

import pytest

from tests.support import CHECKOUT, tool, write_tree
from tests.support.commands import output_of

WHEELS = CHECKOUT / ".venv/sanity"
# ansible-test would download a script that installs pip, unless its cache has one.
GET_PIP = """\
import runpy, sys
sys.path.insert(0, {wheel!r})
sys.argv[1:] = ["install", "--ignore-installed", {wheel!r}]
runpy.run_module("pip", run_name="__main__")
"""
# Patterns, since an ignore file of ansible-test needs a line for each file and finding.
ACCEPTED = {
    "validate-modules": [
        # COPYING and galaxy.yml state the licence, once for all files.
        r"plugins/modules/\w+\.py:0:0: missing-gplv3-license",
        # No playbook is to call an internal module, so there is nothing to show.
        r"plugins/modules/({internal})\.py:0:0: missing-examples",
    ],
    "pylint": [
        # Ansible keeps this name for gettext, which we do not use.
        r'.*: disallowed-name: Disallowed name "_"',
        # The scheduler plugin must tell SystemExit from its subclasses.
        r".*/novatune_scheduler/chain\.py:.*: unidiomatic-typecheck",
    ],
    "shebang": [
        # People run this script, on systems that have no `python`.
        r"scripts/vendor\.py:1:1: unexpected non-module shebang",
    ],
}


def offline(environment, *command, home, cwd, status=0):
    path = os.pathsep.join([tool(environment, ""), os.environ["PATH"]])
    bwrap = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
    variables = {"PATH": path, "HOME": str(home), "TMPDIR": str(home), "LC_ALL": "C.UTF-8"}
    return output_of([*bwrap, *command], cwd=cwd, env=variables, status=status)


@pytest.fixture
def tarball(tmp_path):
    offline("dev", "ansible-galaxy", "collection", "build", CHECKOUT, home=tmp_path, cwd=tmp_path)
    (path,) = tmp_path.glob("*.tar.gz")
    return path


def test_galaxys_importer_accepts_it_without_a_warning(tarball, tmp_path):
    command = ["python", "-m", "galaxy_importer.main", tarball]
    output = offline("importer", *command, home=tmp_path, cwd=tmp_path)
    assert "ansible-lint run complete" in output
    assert not re.search(r"(?m)^(WARNING|ERROR)", output), output
    contents = json.loads((tmp_path / "importer_result.json").read_text())["contents"]
    described = {c["name"] for c in contents if c["content_type"] == "role" and c["description"]}
    assert described == {path.name for path in CHECKOUT.glob("roles/*")}


def test_sanity_finds_only_what_we_accept(tarball, tmp_path):
    root = tmp_path / "ansible_collections/novatune/compute"
    root.mkdir(parents=True)
    output_of(["tar", "-xf", tarball, "-C", root])
    (wheel,) = WHEELS.glob("pip-*.whl")
    cached = f"get_pip_{wheel.name.split('-')[1].replace('.', '_')}.py"
    settings = f"[global]\nno-index = true\nfind-links = {WHEELS}\nquiet = 1\n"
    write_tree(tmp_path, {".config/pip/pip.conf": settings})
    write_tree(tmp_path, {f".ansible/test/cache/{cached}": GET_PIP.format(wheel=str(wheel))})

    options = ["--local", f"--python=3.{sys.version_info.minor}", "--color=no", "--truncate=0"]
    output = offline("dev", "ansible-test", "sanity", *options, home=tmp_path, cwd=root, status=1)

    modules = root.glob("plugins/modules/*.py")
    internal = "|".join(path.stem for path in modules if "(internal)" in path.read_text())
    patterns = [text.format(internal=internal) for texts in ACCEPTED.values() for text in texts]
    found = re.findall(r"(?m)^ERROR: (?!Found \d+ )(.*)", output)
    others = [line for line in found if not any(re.match(pattern, line) for pattern in patterns)]
    assert not others, "\n".join(others)
    failed = output.partition("See error output above for details.")[2].split()
    assert set(failed) == set(ACCEPTED), output
    needless = [pattern for pattern in patterns if not any(re.match(pattern, f) for f in found)]
    assert not needless
