"""A copy of the example cloud, and ansible-playbook to run on it."""

import json
import os
import re
import shutil

import yaml

from tests.support import CHECKOUT, read_tree, tool, write_tree
from tests.support.commands import output_of


def ansible_tool(name):
    return tool(os.environ.get("NOVATUNE_TEST_ANSIBLE", "dev"), name)


class Cloud:
    def __init__(self, root):
        self.root = root
        self.collections = CHECKOUT / ".cache/collections"

    @classmethod
    def example(cls, root, *, whole=False):
        """Unless `whole`, without the GPU host, the local-SSD host and their flavors."""
        cloud = cls(root)
        shutil.copytree(CHECKOUT / "inventory-example", root, dirs_exist_ok=True)
        # No test may try to reach the example's hosts. Nor may a job meant for them ever run on
        # this machine: those jobs become root, which is made to fail.
        cloud.set("group_vars/all", ansible_connection="local")
        cloud.set("group_vars/all", ansible_become_user="nobody", ansible_become_exe="/bin/false")
        cloud.set("group_vars/all", ansible_python_interpreter="{{ ansible_playbook_python }}")
        if not whole:
            cloud.drop_special_hosts()
        return cloud

    def drop_special_hosts(self):
        inventory = yaml.safe_load((self.root / "hosts.yml").read_bytes())
        for group in ("gpu", "ssd"):
            for host in inventory["compute"]["children"].pop(group)["hosts"]:
                for folder in ("survey", "guests"):
                    (self.root / f"state/{folder}/{host}.json").unlink()
        self.write({"hosts.yml": yaml.safe_dump(inventory, sort_keys=False)})
        self.drop_special_flavors()

    def drop_special_flavors(self):
        path = self.root / "group_vars/nova-scheduler.yml"
        text = re.sub(
            r".*(devices: |local_storage: true|novatune_accept).*\n", "", path.read_text()
        )
        path.write_text(text.replace(", local_storage: false", ""))

    def set(self, owner, **variables):
        path = self.root / f"{owner}.yml"
        old = yaml.safe_load(path.read_bytes()) if path.exists() else {}
        path.write_text(yaml.safe_dump(old | variables))

    def write(self, files):
        write_tree(self.root, files)

    def files(self, folder=""):
        return read_tree(self.root / folder)

    def overlay(self, host):
        path = self.root / f"overlays/nova/{host}/nova-compute.conf"
        return path.read_text() if path.exists() else None

    @property
    def plan(self):
        return json.loads((self.root / "state/plan.json").read_text())

    def run(self, playbook, *options, status=0, inventory="hosts.yml", through=()):
        """`playbook` is one of the collection's, or a list of plays. Returns the output."""
        if isinstance(playbook, list):
            self.write({"own.yml": yaml.safe_dump(playbook)})
        name = "own.yml" if isinstance(playbook, list) else f"novatune.compute.{playbook}"
        output = output_of(
            [*through, ansible_tool("ansible-playbook"), "-i", inventory, name, *options],
            cwd=self.root,
            env={
                **os.environ,
                "ANSIBLE_COLLECTIONS_PATH": str(self.collections),
                "ANSIBLE_NOCOLOR": "1",
                "ANSIBLE_PIPELINING": "1",
            },
            status=status,
        )
        assert "DEPRECATION" not in output, output
        return output


def recap(output, counter):
    """Return the hosts whose counter, such as `changed`, is not zero."""
    lines = [line.split() for line in output.rpartition("PLAY RECAP")[2].splitlines()[1:] if line]
    assert lines, output
    return {words[0] for words in lines if f"{counter}=0" not in words}
