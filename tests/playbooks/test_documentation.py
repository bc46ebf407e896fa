import json
import re
import subprocess

import pytest

from tests.support import CHECKOUT
from tests.support.cloud import Cloud, ansible_tool


@pytest.mark.parametrize(
    ("kind", "pattern"), [("module", "plugins/modules/*.py"), ("role", "roles/*")]
)
def test_ansible_doc_renders_everything(kind, pattern):
    names = {f"novatune.compute.{path.stem}" for path in CHECKOUT.glob(pattern)}
    command = [ansible_tool("ansible-doc"), "--json", "--type", kind, *names]
    output = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, check=True
    ).stdout
    assert set(json.loads(output)) == names


@pytest.mark.one_release
def test_the_readme_shows_the_demos_table(tmp_path):
    (table,) = re.findall(r"```\n(Hosts .*?)```", (CHECKOUT / "README.md").read_text(), re.DOTALL)
    assert table in Cloud.example(tmp_path, whole=True).run("plan")
