"""After the install. Each test goes on from the one before.

`deploy` stands in for Kolla: it renders the overlay with the controller's variables, and notes the
volumes for the stand-in of Docker. After every step, what Kolla would deploy and what it has
deployed must both name only code that is there.
"""

import json

import pytest

from plugins.module_utils import scheduler_code
from plugins.module_utils.sysroot import Sysroot
from tests.support import write_tree
from tests.support.cloud import Cloud, recap
from tests.support.controller import OWN_VOLUME, WORK

testinfra_hosts = ["local://"]
RULES = "overlays/prometheus/novatune.rules"
CLOUD = Cloud(WORK / "cloud")
CONTROLLER = Sysroot(WORK / "ctl1")
DEPLOYED = "/etc/kolla/nova-scheduler/nova.conf"
MOUNTS = "/standins/docker-scheduler-mounts"


def what_kolla_would_deploy():
    text = (CLOUD.root / "overlays/nova/nova-scheduler.conf").read_text()
    CLOUD.write({"kolla/nova.conf.j2": text.replace(" | put_address_in_context('url')", "")})
    content = (
        "{{ [lookup('template', 'kolla/nova.conf.j2'), nova_scheduler_extra_volumes] | to_json }}"
    )
    copy = {"content": content, "dest": str(CLOUD.root / "kolla/result.json")}
    play = {
        "hosts": "ctl1",
        "gather_facts": False,
        "vars": {"internal_protocol": "http", "kolla_internal_fqdn": "vip", "prometheus_port": 1},
        "tasks": [{"ansible.builtin.copy": copy, "delegate_to": "localhost"}],
    }
    CLOUD.run([play])
    conf, volumes = json.loads(CLOUD.files()["kolla/result.json"])
    assert volumes[0] == OWN_VOLUME
    return conf, " ".join(volumes)


def check_safe():
    for conf, mounts in (what_kolla_would_deploy(), map(CONTROLLER.text, (DEPLOYED, MOUNTS))):
        mounted = scheduler_code.versions_in(mounts or "")
        assert ("novatune_scheduler." in (conf or "")) == bool(mounted)
        assert set(mounted) <= set(scheduler_code.installed(CONTROLLER))


def run(playbook):
    output = CLOUD.run(playbook)
    check_safe()
    return output


def deploy():
    write_tree(WORK / "ctl1", dict(zip((DEPLOYED, MOUNTS), what_kolla_would_deploy(), strict=True)))
    return scheduler_code.versions_in(CONTROLLER.text(MOUNTS))


@pytest.fixture(autouse=True)
def in_order(host):
    """Ties every test to the one host, so that testinfra leaves their order alone."""


def test_install(host):
    check_safe()
    (version,) = deploy()
    package = host.file(str(CONTROLLER.path(f"{scheduler_code.FOLDER}/{version}/__init__.py")))
    assert package.mode == 0o644
    assert (
        "NUMATopologyFilter,AggregateInstanceExtraSpecsFilter,ExternalFilter\n"
        in CONTROLLER.text(DEPLOYED)
    )
    assert b'cpu=~"4|5|6|7|8|9|10|11|24|' in CLOUD.files()[RULES]


def test_upgrade():
    old = scheduler_code.installed(CONTROLLER)
    CLOUD.write({"plugin.conf": "[global]\nenabled_filters = CpuLoadFilter\n"})
    CLOUD.set("group_vars/all", novatune_external_scheduler_config_file="plugin.conf")
    assert "scheduler-code-missing" in run("configure")
    assert deploy() == old

    assert "Former scheduler code stays" in run("site")
    run("tune")
    assert len(scheduler_code.installed(CONTROLLER)) == 2

    new = deploy()
    run("site")
    assert old != new == scheduler_code.installed(CONTROLLER)
    assert "CpuLoadFilter" in CONTROLLER.text(f"{scheduler_code.FOLDER}/{new[0]}/plugin.conf")


def test_removal():
    CLOUD.set("group_vars/all", novatune_external_scheduler=False)
    for playbook in ("tune", "configure", "tune"):
        run(playbook)
        assert scheduler_code.installed(CONTROLLER)
    assert RULES not in CLOUD.files()
    assert b"novatune" not in CLOUD.files()["host_vars/ctl1.yml"].replace(bytes(WORK), b"")

    assert deploy() == []
    run("site")
    assert not CONTROLLER.exists("/opt/novatune")
    assert not recap(CLOUD.run("site"), "changed")
