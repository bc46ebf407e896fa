"""The operator's inventory, overlays and credentials, and the playbooks to run on them."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

from tests.cloud.nodes import CTL1, WORK
from tests.support import CHECKOUT, tool
from tests.support.cloud import Cloud
from tests.support.commands import output_of


class Repository(Cloud):
    @classmethod
    def create(cls, root):
        shutil.copytree(Path(__file__).with_name("operator"), root, dirs_exist_ok=True)
        repository = cls(root)
        deploy = shlex.join(
            ["env", "-C", str(CHECKOUT), sys.executable, "-m", "tests.cloud.deploy"]
        )
        repository.set(
            "group_vars/all",
            ansible_private_key_file=str(WORK / "id_ed25519"),
            novatune_rollout_deploy_command=f'{deploy} "$NOVATUNE_HOST" '
            + shlex.quote(str(repository.overlays)),
            novatune_rollout_ceph_command=shlex.join([*CTL1.prefix, "ceph"]),
        )
        return repository

    @property
    def overlays(self):
        return self.root / "overlays"

    def state(self, name):
        return json.loads((self.root / "state" / name).read_text())

    def run(self, playbook, *options, status=0, **environment):
        """Return the output, on one line."""
        # No cloud or proxy of the developer's may be within reach.
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.upper().startswith("OS_") and not name.upper().endswith("_PROXY")
        }
        output = output_of(
            [tool("api", "ansible-playbook"), f"novatune.compute.{playbook}", *options],
            cwd=self.root,
            env={
                **inherited,
                "ANSIBLE_COLLECTIONS_PATH": str(self.collections),
                "ANSIBLE_CONFIG": str(self.root / "ansible.cfg"),
                **environment,
            },
            status=status,
            timeout=1200,
        )
        print(output)
        assert "DEPRECATION" not in output
        assert "Traceback" not in output
        return " ".join(output.split())
