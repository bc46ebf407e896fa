import json
import re
import subprocess

import pytest

from plugins.plugin_utils.host.surveys import dump
from tests.support import CHECKOUT
from tests.support.cloud import Cloud, ansible_tool
from tests.support.machines import Machine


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
def test_the_readme_shows_the_result_of_its_example(tmp_path):
    readme = (CHECKOUT / "README.md").read_text()
    (example,) = re.findall(r"(?s)```yaml\n(.*?)```", readme)
    (table,) = re.findall(r"(?s)```\n(Hosts .*?)```", readme)
    cloud = Cloud(tmp_path)
    cloud.write({"hosts": "[compute]\ncmp1\ncmp2\n[nova-scheduler]\nctl1\n"})
    cloud.write({"group_vars/compute.yml": example, "config/nova.conf": ""})
    for host, machine in {"cmp1": Machine(), "cmp2": Machine({0: 256, 1: 256}, 24)}.items():
        cloud.write({f"novatune/survey/{host}.json": dump(machine.survey())})
    assert table in cloud.run("plan", "-e", "novatune_config_dir=config", inventory="hosts")
