"""`osism apply novatune-*`, with bubblewrap standing in for the container and for the manager.

As in osism-ansible, the repository is read-only, the user is dragon, the inventory is a copy that
only a sync renews, and the facts are cached.
"""

import json
import os
import shlex
import shutil
import sys

import pytest
import yaml

from scripts import vendor
from tests.support import CHECKOUT, read_tree, tool, write_tree
from tests.support.cloud import recap
from tests.support.commands import output_of
from tests.support.machines import EXAMPLE

OVERLAYS = "environments/kolla/files/overlays"
EXTRA_VARS = ["configuration.yml", "secrets.yml", "custom/configuration.yml"]
STALE_FACTS = {"ansible_processor_nproc": 2, "ansible_memtotal_mb": 1}


class Osism:
    def __init__(self, root):
        self.root, self.repository = root, root / "repository"
        # The manager sees the same path as the container, and can write there.
        manager = ["bwrap", "--dev-bind", "/", "/"]
        manager += ["--bind", self.repository, root / "configuration"]
        local = {"ansible_connection": "local", "ansible_become_exe": "/bin/false"}
        hosts = {
            "all": {"vars": local | {"ansible_python_interpreter": tool("dev", "python")}},
            "manager": {"hosts": {"mgr": {"ansible_python_interpreter": f"{root}/manager"}}},
            "compute": {"hosts": {"hci1": None}, "vars": {"novatune_sysroot": f"{root}/hci1"}},
            "nova-scheduler": {"hosts": {"ctl1": None}},
        }
        files = {
            "inventory/hosts.yml": yaml.safe_dump(hosts),
            "inventory/group_vars/compute.yml": "novatune_dedicated_percent: 50\n",
            "environments/configuration.yml": f"configuration_directory: {root}/configuration\n",
            "environments/secrets.yml": "operator_password: hunter2\n",
            "environments/custom/configuration.yml": "dummy: 1\n",
            "environments/kolla/configuration.yml": "nova_backend_ceph: 'yes'\n",
            f"{OVERLAYS}/nova/nova-compute.conf": "[DEFAULT]\nreserved_host_cpus = 2\n",
        }
        write_tree(self.repository, files)
        script = f'#!/bin/sh\nexec {shlex.join(map(str, manager))} {tool("dev", "python")} "$@"\n'
        write_tree(root, {"manager": script, "facts/hci1": json.dumps(STALE_FACTS)})
        (root / "manager").chmod(0o755)
        (root / "configuration").mkdir()
        EXAMPLE["hci1"].write(root / "hci1")
        self.sync_inventory()

    def vendor(self, script=CHECKOUT / "scripts/vendor.py", status=0):
        return output_of([sys.executable, script, self.repository], status=status)

    def sync_inventory(self):
        shutil.copytree(self.repository / "inventory", self.root / "inventory", dirs_exist_ok=True)

    def apply(self, name, *options, status=0):
        mounted = self.root / "configuration"
        command = ["bwrap", "--unshare-user", "--unshare-net", "--uid", "45000", "--gid", "45000"]
        command += ["--dev-bind", "/", "/", "--ro-bind", self.repository, mounted]
        command += ["--ro-bind", self.root / "inventory", self.root / "inventory"]
        command += ["--ro-bind", self.root / "passwd", "/etc/passwd"]
        command += ["--chdir", mounted / "environments/custom", tool("dev", "ansible-playbook")]
        command += ["-i", self.root / "inventory/hosts.yml"]
        command += [f"--extra-vars=@{mounted}/environments/{file}" for file in EXTRA_VARS]
        write_tree(self.root, {"passwd": f"dragon:x:45000:45000::{self.root}/home:/bin/sh\n"})
        return output_of(
            [*command, *options, f"playbook-{name}.yml"],
            env={
                "PATH": os.environ["PATH"],
                "LANG": "C.UTF-8",
                "HOME": f"{self.root}/home",
                "ANSIBLE_CACHE_PLUGIN": "jsonfile",
                "ANSIBLE_CACHE_PLUGIN_CONNECTION": f"{self.root}/facts",
                "ANSIBLE_GATHERING": "smart",
                "ANSIBLE_PIPELINING": "1",
            },
            status=status,
        )


@pytest.fixture
def osism(tmp_path):
    osism = Osism(tmp_path)
    osism.vendor()
    return osism


def test_the_files_arrive_through_the_manager(osism):
    output = osism.apply("novatune-site")
    files = read_tree(osism.repository)
    assert b"cpu_dedicated_set = 12-19," in files[f"{OVERLAYS}/nova/hci1/nova-compute.conf"]
    assert {"novatune/survey/hci1.json", "novatune/report.html"} <= set(files)
    assert f"git add {OVERLAYS}/nova/nova-scheduler.conf {OVERLAYS}/nova/hci1/" in output
    assert "osism apply nova --limit ctl1,hci1\n" in output
    assert "kolla-ansible" not in output

    again = osism.apply("novatune-configure")
    assert not recap(again, "changed")
    assert "Next" not in again


def test_the_container_itself_cannot_write_and_the_inventory_can_say_otherwise(osism):
    write_tree(
        osism.repository, {"inventory/group_vars/all.yml": "novatune_config_host: localhost"}
    )
    osism.sync_inventory()
    assert "Read-only file system" in osism.apply("novatune-survey", status=2)


def test_every_playbook_has_a_wrapper_that_loads(osism):
    wrappers = sorted(osism.repository.glob("environments/custom/playbook-novatune-*.yml"))
    assert len(wrappers) == len(list(CHECKOUT.glob("playbooks/*.yml")))
    osism.apply("novatune-plan", "--syntax-check", *(path.name for path in wrappers))


def test_an_upgrade_takes_away_what_was_ours_and_nothing_else(osism):
    custom = osism.repository / vendor.CUSTOM
    write_tree(custom, {"playbook-novatune-mine.yml": "theirs"})
    expected = read_tree(osism.repository)
    write_tree(custom, {"playbook-novatune-former.yml": vendor.MARK})
    write_tree(osism.repository / vendor.TARGET, {"plugins/former.py": "", "meta/runtime.yml": ""})
    osism.vendor()
    assert read_tree(osism.repository) == expected
    osism.vendor(osism.repository / vendor.TARGET / "scripts/vendor.py")
    assert read_tree(osism.repository) == expected


def test_what_the_command_refuses_it_leaves_alone(osism):
    write_tree(osism.repository / vendor.CUSTOM, {"playbook-novatune-plan.yml": "theirs"})
    before = read_tree(osism.repository)
    assert "not one of our wrappers" in osism.vendor(status=1)
    assert read_tree(osism.repository) == before
    shutil.rmtree(osism.repository / "environments/kolla")
    assert "Name an OSISM configuration repository" in osism.vendor(status=1)
