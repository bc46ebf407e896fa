"""Run the real `kolla-ansible genconfig` on a cloud, with no container engine and no network."""

import grp
import json
import os
import pwd
import shutil
import subprocess
from pathlib import Path

import yaml

from tests.support import CHECKOUT, tool, write_tree

ENVIRONMENT = CHECKOUT / ".venv/kolla"
SHARE = ENVIRONMENT / "share/kolla-ansible"


def genconfig(cloud, work, controllers, computes, settings):
    """Return the folder that then holds HOST/SERVICE/, and HOST/volumes.json for its Nova."""
    hosts = [*controllers, *computes]
    child_groups = (
        "[common:children]"
        + (SHARE / "ansible/inventory/multinode").read_text().partition("[common:children]")[2]
    )
    groups = {
        "control": controllers,
        "compute": computes,
        "network": [],
        "monitoring": controllers[:1],
        "storage": [],
    }
    inventory = "".join(
        f"[{group}]\n" + "".join(f"{h}\n" for h in names) for group, names in groups.items()
    )
    inventory += "[deployment]\n[baremetal:children]\ncontrol\ncompute\n"
    plays = [
        {
            "hosts": group,
            "gather_facts": False,
            "tasks": [
                {
                    "ansible.builtin.include_role": {
                        "name": role,
                        "tasks_from": "config",
                        "public": True,
                    }
                }
            ],
        }
        for group, role in (
            ("nova-scheduler", "nova"),
            ("compute", "nova-cell"),
            ("prometheus", "prometheus"),
        )
    ]
    services = ("nova_services['nova-scheduler']", "nova_cell_services['nova-compute']")
    for play, service in zip(plays, services, strict=False):
        volumes = {
            "content": f"{{{{ {service}.volumes | select | list | to_json }}}}",
            "dest": "{{ node_config_directory }}/volumes.json",
        }
        play["tasks"].append({"ansible.builtin.copy": volumes})
    write_tree(
        work,
        {
            "inventory/hosts": inventory + child_groups,
            "etc/globals.yml": yaml.safe_dump(_globals(cloud, work) | settings),
            "playbook/config.yml": yaml.safe_dump(plays),
            **{f"facts/{host}": json.dumps(_facts(host, n)) for n, host in enumerate(hosts, 10)},
        },
    )
    shutil.copytree(cloud.root / "host_vars", work / "inventory/host_vars")
    # Kolla's roles, plugins and variables are found beside the playbook.
    for part in (SHARE / "ansible").iterdir():
        (work / "playbook" / part.name).symlink_to(part)
    passwords = work / "etc/passwords.yml"
    shutil.copy(SHARE / "etc_examples/kolla/passwords.yml", passwords)
    # Kolla's passwords beat its globals, and kolla-genpwd fills in only those that are empty.
    known = yaml.safe_load(passwords.read_text())
    passwords.write_text(yaml.safe_dump(known | {k: v for k, v in settings.items() if k in known}))
    passwords.chmod(0o600)

    environment = {
        **os.environ,
        "PATH": os.pathsep.join([tool("kolla", ""), os.environ["PATH"]]),
        "VIRTUAL_ENV": str(ENVIRONMENT),
        "ANSIBLE_ACTION_PLUGINS": str(Path(__file__).parent / "kolla/action_plugins"),
        "ANSIBLE_CACHE_PLUGIN": "jsonfile",
        "ANSIBLE_CACHE_PLUGIN_CONNECTION": str(work / "facts"),
        "ANSIBLE_DISPLAY_SKIPPED_HOSTS": "false",
        "ANSIBLE_PIPELINING": "1",
    }
    places = ["-i", work / "inventory", "--configdir", work / "etc"]
    for command in (
        ["kolla-genpwd", "-p", passwords],
        ["kolla-ansible", "genconfig", *places, "--playbook", work / "playbook/config.yml"],
    ):
        subprocess.run(command, env=environment, cwd=work, stdin=subprocess.DEVNULL, check=True)
    return work / "out"


def _globals(cloud, work):
    absent = ("haproxy", "proxysql", "loadbalancer", "openstack_core", "nova_ssh", "fluentd")
    exporters = ("mysqld", "memcached", "libvirt", "openstack", "blackbox", "node")
    return {
        "node_custom_config": str(cloud.root / "overlays"),
        "node_config_directory": f"{work}/out/{{{{ inventory_hostname }}}}",
        "config_owner_user": pwd.getpwuid(os.getuid()).pw_name,
        "config_owner_group": grp.getgrgid(os.getgid()).gr_name,
        "ansible_connection": "local",
        "ansible_become": False,
        "ansible_python_interpreter": tool("kolla", "python"),
        "kolla_base_distro": "ubuntu",
        "network_interface": "test0",
        "nova_console": "none",
        "enable_nova": True,
        "enable_prometheus": True,
        "enable_prometheus_cadvisor": False,
        **{f"enable_prometheus_{name}_exporter": False for name in exporters},
        **{f"enable_{service}": False for service in absent},
    }


def _facts(host, number):
    facts = {
        "test0": {"ipv4": {"address": f"127.0.0.{number}"}},
        "hostname": host,
        "nodename": host,
        "fqdn": f"{host}.example.test",
        "architecture": "x86_64",
        "os_family": "Debian",
        "distribution": "Ubuntu",
        "distribution_release": "noble",
        "distribution_major_version": "24",
        "processor_vcpus": 4,
        "processor_nproc": 4,
    }
    return {f"ansible_{name}": value for name, value in facts.items()}
