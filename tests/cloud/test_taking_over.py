"""A busy host that was tuned by hand comes under management, and nothing on it restarts."""

import pytest
import yaml

from tests.cloud import deploy
from tests.cloud.api import wait_for
from tests.cloud.nodes import CMP1
from tests.cloud.repository import Repository
from tests.cloud.servers import Server, create_image
from tests.cloud.test_job import VCPU, inventories, statuses

CONF = "/etc/kolla/nova-compute/nova.conf"
THEIR_FILE = "overlays/nova/cmp1/nova-compute.conf"
# These sets suit the guests that other tests leave here.
BY_HAND = """\
[DEFAULT]
reserved_host_memory_mb = 640
[compute]
cpu_shared_set = 0
cpu_dedicated_set = 1
"""


def reserve(api):
    return inventories(api, "cmp1")["MEMORY_MB"]["reserved"]


@pytest.fixture
def repository(api, tmp_path):
    repository = Repository.create(tmp_path)
    former, former_reserve = CMP1.path(CONF).read_text(), reserve(api)
    repository.write({THEIR_FILE: BY_HAND})
    deploy.deploy(CMP1, repository.overlays)
    wait_for(lambda: reserve(api) == 640, "the reserve by hand")
    yield repository
    CMP1.path(CONF).write_text(former)
    for verb in ("stop", "start"):
        CMP1.run(verb, "nova-compute")
    wait_for(lambda: reserve(api) == former_reserve, "the former reserve")


@pytest.fixture
def guest(api, repository):
    small = {"name": "by-hand", "vcpus": 1, "ram": 128, "disk": 1}
    flavor = api("compute", "/flavors", {"flavor": small})["flavor"]["id"]
    server = Server(api, "old", create_image(api, "by-hand"), flavor, host="cmp1")
    yield server.wait_until_booted()
    api("compute", f"/servers/{server.id}", None, "DELETE")
    wait_for(lambda: not api("compute", "/servers?name=^old$")["servers"], "the guest to go")
    api("compute", f"/flavors/{flavor}", None, "DELETE")


def test_a_busy_host_is_adopted_and_verified(repository, guest):
    def processes():
        names = ("nova-compute.service", "libvirtd.service", f"libvirt/qemu/{guest.domain}.pid")
        return [CMP1.path(f"/run/{name}").read_text() for name in names]

    before = processes()
    repository.run("survey", "--limit", "cmp1")
    output = repository.run("adopt", "--limit", "cmp1")
    assert "cpu_dedicated_set (line 5)" in output
    adopted = yaml.safe_load((repository.root / "host_vars/cmp1.yml").read_text())
    assert {
        "novatune_cpu_dedicated_set": "1",
        "novatune_cpu_shared_set": "0",
        "novatune_reserved_memory_mb": 640,
    }.items() <= adopted.items()

    assert "PENDING" not in repository.run("site", "--limit", "cmp1")
    planned = repository.plan["hosts"]["cmp1"]
    assert (planned["status"], planned["impact"]["takes"]) == ("ok", "nothing")
    repository.write({THEIR_FILE: repository.overlay("cmp1").removeprefix(BY_HAND)})

    repository.run("verify", "--limit", "cmp1")
    found = statuses(repository, "cmp1")
    assert {"nova-conf", "libvirt", "guests", "placement"} <= found.keys()
    assert set(found.values()) == {"in-sync"}
    assert (processes(), guest.threads()[VCPU]) == (before, {"0"})
