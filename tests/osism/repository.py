"""A configuration repository with OSISM's layout and ignore rules, as git really carries it."""

import os
import sys

from tests.support import CHECKOUT, write_tree
from tests.support.commands import output_of

OVERLAYS = "environments/kolla/files/overlays"
IGNORED = ("*.swp", ".venv", "venv", "id_rsa.operator", "roles", "secrets", "secure.yml")


class Repository:
    def __init__(self, root):
        self.root = root

    @classmethod
    def new(cls, root):
        repository = cls(root)
        repository.write(
            {
                ".gitignore": "".join(f"{rule}\n" for rule in IGNORED),
                "environments/kolla/configuration.yml": "nova_backend_ceph: 'yes'\n",
                f"{OVERLAYS}/nova/nova-compute.conf": "[DEFAULT]\nreserved_host_cpus = 2\n",
            }
        )
        repository.git("init", "--initial-branch=main")
        return repository

    def write(self, files):
        write_tree(self.root, files)

    def git(self, *arguments):
        author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        return output_of(["git", *author, *arguments], cwd=self.root, env=environment)

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=Change")

    def clone(self, root, *options):
        self.git("clone", *options, ".", root)
        return Repository(root)

    def vendor(self, script=CHECKOUT / "scripts/vendor.py", status=0):
        return output_of([sys.executable, script, self.root], status=status)
