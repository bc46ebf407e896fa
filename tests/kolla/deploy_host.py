"""The operator's machine: this one, with a home, an /etc/kolla and an /opt/kolla of the test's."""

import re
import shutil
import subprocess

import yaml

from tests.kolla import beside
from tests.kolla.hosts import CMP1, CTL1, HERE, RUN, VENV
from tests.support import write_tree

ETC_KOLLA = RUN / "etc-kolla"
LOG = RUN / "commands.log"
_SAMPLES = VENV / "share/kolla-ansible"
_MOUNTS = """
mount -t overlay -o lowerdir=over/etc:/etc etc /etc
mount -t overlay -o lowerdir=over/opt:/opt opt /opt
mount --bind etc-kolla /etc/kolla
# Mitogen does not look in Kolla's own folder for what Kolla's modules import inside a function.
utils=$(echo /opt/kolla/lib/*/site-packages/ansible/module_utils)
kollas=/opt/kolla/share/kolla-ansible/ansible/module_utils
mount -t overlay -o "lowerdir=$kollas:$utils" utils "$utils"
cd /etc/kolla
"""
_WITHOUT_HOSTS = (
    *("network", "storage", "cron", "memcached", "nova-metadata", "prometheus-alertmanager"),
)


def install(key):
    shutil.copytree(HERE / "etc-kolla", ETC_KOLLA)
    (RUN / "over/etc/kolla").mkdir(parents=True)
    (RUN / "over/opt").mkdir()
    (RUN / "over/opt/kolla").symlink_to(VENV)
    passwords = yaml.safe_load((_SAMPLES / "etc_examples/kolla/passwords.yml").read_text())
    files = {
        "home/.gitconfig": "[user]\nname = operator\nemail = operator@example.org\n",
        "etc-kolla/multinode": _inventory(key),
        "etc-kolla/globals.d/beside.yml": f"beside_address: {beside.NODE.address}\n",
        "etc-kolla/passwords.yml": yaml.safe_dump(passwords | beside.PASSWORDS),
    }
    write_tree(RUN, files)
    sh("kolla-genpwd")
    sh("git init --quiet; git add config multinode; git commit -m 'Describe the cloud'")


def sh(script, *, status=0, activated=True):
    """Run it under `sh -e` in /etc/kolla, and return all that it printed."""
    (strategies,) = VENV.glob("lib/*/site-packages/ansible_mitogen/plugins/strategy")
    environment = {
        "ANSIBLE_STRATEGY_PLUGINS": strategies,
        "HOME": RUN / "home",
        "LANG": "C.UTF-8",
        "PATH": f"{VENV}/bin:" * activated + "/usr/bin:/bin",
    }
    with LOG.open("a") as log:
        print(f"\n$ {script}", file=log, flush=True)
        start = log.tell()
        process = subprocess.run(
            ["unshare", "--mount", "sh", "-ec", _MOUNTS + script],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=RUN,
            env=environment,
            timeout=3600,
            check=False,
        )
    output = LOG.read_bytes()[start:].decode()
    assert process.returncode == status, f"{output[-6000:]}\nAll of it is in {LOG}."
    return output


def _inventory(key):
    """Kolla's sample, with our hosts."""
    login = f"ansible_user=root ansible_ssh_private_key_file='{key}'"
    ctl1, cmp1 = (f"{host.name} ansible_host={host.address} {login}" for host in (CTL1, CMP1))
    members = {"control": ctl1, "monitoring": "ctl1", "compute": cmp1, "kolla-toolbox": "ctl1"}
    text = (_SAMPLES / "ansible/inventory/multinode").read_text()
    for group, hosts in (members | dict.fromkeys(_WITHOUT_HOSTS, "")).items():
        section = rf"(?ms)^\[{group}(:children)?\]$.*?(?=^\[)"
        text, found = re.subn(section, f"[{group}]\n{hosts}\n\n", text)
        assert found == 1, group
    return text
