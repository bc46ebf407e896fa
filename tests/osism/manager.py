"""An OSISM manager: the real `osism` command, Redis and three workers, each under bubblewrap.

As in OSISM's containers, the user is dragon, the repository is read-only, the inventory is a flat
copy that only a sync renews, and the facts are cached. The scripts in containers/ are stand-ins.
"""

import contextlib
import json
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

from tests.osism.repository import Repository
from tests.support import CHECKOUT, read_tree, tool, write_tree
from tests.support.commands import output_of
from tests.support.machines import EXAMPLE

PATIENCE = 300
WORKERS = {
    "osism-ansible": ("/run-custom.sh", "worker", "osism-ansible", "--number-of-workers=2"),
    "kolla-ansible": ("/run.sh", "worker", "kolla-ansible"),
    "reconciler": ("/run.sh", "service", "reconciler"),
}
VARIABLES = {
    "PATH": f"{tool('osism', '')}:/usr/bin:/bin",
    "HOME": "/tmp",
    "LANG": "C.UTF-8",
    # As on a terminal.
    "PYTHONUNBUFFERED": "1",
    "REDIS_HOST": "127.0.0.1",
    # With a schedule, each command first waits ten seconds for a lock.
    "GATHER_FACTS_SCHEDULE": "0",
    "INVENTORY_RECONCILER_SCHEDULE": "0",
    "OSISM_CELERY_CONCURRENCY": "1",
    "ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS": "ignore",
}
ANSIBLE_CFG = """\
[defaults]
pipelining = true
gathering = smart
fact_caching = jsonfile
fact_caching_connection = /share/facts
"""
STALE_FACTS = {"ansible_processor_nproc": 2, "ansible_memtotal_mb": 1}


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (answer := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return answer


def plain(output):
    return re.sub(r"\x1b\[[\d;]*m", "", output)


@contextlib.contextmanager
def in_background(command, log):
    # A shell makes its background jobs ignore Ctrl-C, and all that they start inherits that.
    command = ["env", "--default-signal=INT", *command]
    with log.open("w") as file:
        streams = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
        process = subprocess.Popen(command, cwd=log.parent, start_new_session=True, **streams)
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class Manager:
    def __init__(self, root):
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "use `make test SUITES=osism`"
        self.root, self.share = root, root / "share"
        write_tree(
            root,
            {
                "etc/passwd": "dragon:x:45000:45000::/tmp:/bin/sh\n",
                "interface/playbooks/kolla-ansible.yml": "nova: kolla\n",
                "inventory/hosts.yml": "",
                "share/facts/hci1": json.dumps(STALE_FACTS),
            },
        )
        (root / "etc/openstack").symlink_to("/opt/configuration/environments/openstack")
        for host in ("hci1", "ctl1"):
            EXAMPLE["hci1"].write(root / host)
        self.workstation = self._write_repository()
        self.workstation.clone(root / "origin", "--bare")
        self.clone = Repository(root / "origin").clone(root / "clone")
        self.clone.git("config", "user.name", "manager")
        self.clone.git("config", "user.email", "manager@example.invalid")
        self.first_commit = self.clone.git("rev-parse", "HEAD").strip()

        python = shlex.join([*self._sandbox("--bind"), tool("dev", "python")])
        write_tree(root, {"python": f'#!/bin/sh\nexec {python} "$@"\n'})
        (root / "python").chmod(0o755)

    def _write_repository(self):
        everyone = {
            "ansible_connection": "local",
            "ansible_become_exe": "/bin/false",
            "ansible_python_interpreter": tool("dev", "python"),
            "novatune_sysroot": f"{self.root}/{{{{ inventory_hostname }}}}",
        }
        repository = Repository.new(self.root / "workstation")
        repository.write(
            {
                "inventory/20-roles": "[manager]\nmgr\n[compute]\nhci1\n[control]\nctl1\n"
                "[nova-scheduler:children]\ncontrol\n",
                "inventory/group_vars/all.yml": yaml.safe_dump(everyone),
                "inventory/group_vars/compute.yml": "novatune_dedicated_percent: 50\n",
                "inventory/host_vars/mgr.yml": f"ansible_python_interpreter: {self.root}/python\n",
                "environments/.vault_pass": "password\n",
                "environments/ansible.cfg": ANSIBLE_CFG,
                "environments/configuration.yml": "operator_user: dragon\n",
                "environments/secrets.yml": "operator_password: hunter2\n",
            }
        )
        repository.vendor()
        repository.commit()
        return repository

    def _sandbox(self, bind_repository, *more):
        """Nothing of this checkout is inside but its tools."""
        command = ["bwrap", "--unshare-user", "--uid", "45000", "--gid", "45000", "--dev", "/dev"]
        command += ["--bind", "/proc", "/proc", "--tmpfs", "/tmp", "--chdir", "/", "--clearenv"]
        for name, value in VARIABLES.items():
            command += ["--setenv", name, value]
        for folder in dict.fromkeys(("/usr", "/bin", "/lib", "/lib64", sys.base_prefix)):
            command += ["--ro-bind-try", folder, folder]
        for folder in (CHECKOUT / ".venv", self.root):
            command += ["--bind", folder, folder]
        for name in ("etc", "interface", "share"):
            command += ["--bind", self.root / name, f"/{name}"]
        command += [bind_repository, self.clone.root, "/opt/configuration", *more]
        return list(map(str, command))

    @contextlib.contextmanager
    def running(self):
        with contextlib.ExitStack() as stack:

            def start(name, command, ready):
                log = self.root / f"{name}.log"
                process = stack.enter_context(in_background(command, log))

                def is_ready():
                    assert process.poll() is None, log.read_text()
                    return ready in log.read_text()

                return is_ready

            redis = [tool("redis", "redis-server"), "--bind", "127.0.0.1", "--save", ""]
            wait_until(start("redis", redis, "Ready to accept"))
            for is_ready in [start(name, self._worker(name), " ready.") for name in WORKERS]:
                wait_until(is_ready)
            yield self

    def _worker(self, name):
        script, *arguments = WORKERS[name]
        options = ["--ro-bind", Path(__file__).with_name("containers") / f"{name}.sh", script]
        bind = "--bind" if name == "reconciler" else "--ro-bind"
        options += [bind, self.root / "inventory", "/ansible/inventory"]
        return [*self._sandbox("--ro-bind", *options), "osism", *arguments]

    def command(self, *words):
        """As the operator runs it on the manager."""
        return [*self._sandbox("--bind"), *words]

    def osism(self, *arguments, status=0):
        return plain(output_of(self.command("osism", *arguments), status=status, timeout=PATIENCE))

    def variables(self, host):
        """As the flat inventory has them, in the first of the host's groups."""

        def find(group):
            children = map(find, group.get("children", {}).values())
            return group.get("hosts", {}).get(host) or next(filter(None, children), None)

        return find(yaml.safe_load((self.root / "inventory/hosts.yml").read_text())["all"])

    def pushed(self):
        with tempfile.TemporaryDirectory(dir=self.root) as folder:
            return read_tree(Repository(self.root / "origin").clone(Path(folder)).root)

    def deployed(self):
        return (self.share / "deployed-with").read_text().strip()

    def fetch(self, files):
        """Start from the first commit, push these files, and let the manager take them."""
        self.workstation.git("reset", "--hard", self.first_commit)
        self.workstation.write(files)
        self.workstation.commit()
        self.workstation.git("push", "--force", self.root / "origin", "main")
        self.clone.git("fetch")
        self.clone.git("reset", "--hard", "origin/main")
        self.clone.git("clean", "-dfx")
        self.osism("sync", "inventory")
