"""Run the real `kolla-ansible genconfig` on a cloud, with no container engine and no network."""

import grp
import os
import pwd
import shutil
import subprocess
from pathlib import Path

import yaml

from tests.support import CHECKOUT, tool, write_tree

RELEASES = ("kolla18", "kolla22")
"""The environments of the oldest and the newest supported Kolla-Ansible."""


def genconfig(release, cloud, work, controllers, computes, settings):
    """Return the folder that then holds HOST/SERVICE/, and HOST/volumes.json for its Nova."""
    share = CHECKOUT / ".venv" / release / "share/kolla-ansible"
    hosts = [*controllers, *computes]
    child_groups = (
        "[common:children]"
        + (share / "ansible/inventory/multinode").read_text().partition("[common:children]")[2]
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
    facts = [_set_facts(host, number) for number, host in enumerate(hosts, 10)]
    write_tree(
        work,
        {
            "inventory/hosts": inventory + child_groups,
            "etc/globals.yml": yaml.safe_dump(_globals(release, cloud, work) | settings),
            "playbook/config.yml": yaml.safe_dump([*facts, *plays]),
        },
    )
    shutil.copytree(cloud.root / "host_vars", work / "inventory/host_vars")
    # Kolla's roles, plugins and variables are found beside the playbook.
    for part in (share / "ansible").iterdir():
        (work / "playbook" / part.name).symlink_to(part)
    passwords = work / "etc/passwords.yml"
    shutil.copy(share / "etc_examples/kolla/passwords.yml", passwords)
    # Kolla's passwords beat its globals, and kolla-genpwd fills in only those that are empty.
    known = yaml.safe_load(passwords.read_text())
    passwords.write_text(yaml.safe_dump(known | {k: v for k, v in settings.items() if k in known}))
    passwords.chmod(0o600)

    environment = {
        **os.environ,
        "PATH": os.pathsep.join([tool(release, ""), os.environ["PATH"]]),
        "VIRTUAL_ENV": str(share.parents[1]),
        "ANSIBLE_ACTION_PLUGINS": str(Path(__file__).parent / "kolla/action_plugins"),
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


def _globals(release, cloud, work):
    absent = ("haproxy", "proxysql", "loadbalancer", "openstack_core", "nova_ssh", "fluentd")
    exporters = ("mysqld", "memcached", "libvirt", "openstack", "blackbox", "node")
    return {
        "node_custom_config": str(cloud.root / "overlays"),
        "node_config_directory": f"{work}/out/{{{{ inventory_hostname }}}}",
        "config_owner_user": pwd.getpwuid(os.getuid()).pw_name,
        "config_owner_group": grp.getgrgid(os.getgid()).gr_name,
        "ansible_connection": "local",
        "ansible_become": False,
        "ansible_python_interpreter": tool(release, "python"),
        "kolla_base_distro": "ubuntu",
        "network_interface": "test0",
        "nova_console": "none",
        "enable_nova": True,
        "enable_prometheus": True,
        "enable_prometheus_cadvisor": False,
        **{f"enable_prometheus_{name}_exporter": False for name in exporters},
        **{f"enable_{service}": False for service in absent},
    }


def _set_facts(host, number):
    """A play, since the format of the fact cache differs between releases of ansible-core."""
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
    values = {f"ansible_{name}": value for name, value in facts.items()} | {"cacheable": True}
    return {"hosts": host, "gather_facts": False, "tasks": [{"ansible.builtin.set_fact": values}]}
