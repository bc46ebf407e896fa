"""One CPU model and both ratios for cmp1 and cmp2, with one deploy."""

import json
import re

import pytest

from plugins.module_utils.hardware import flag_names
from plugins.plugin_utils.host.cpu_models import load_cpu_models
from plugins.plugin_utils.knobs.cpu_model import cpuinfo
from tests.cloud import deploy
from tests.cloud.api import wait_for
from tests.cloud.nodes import CMP1, CMP2
from tests.cloud.repository import Repository
from tests.cloud.servers import Server, create_image

POOL = (CMP1, CMP2)
LIMIT = ("--limit", "cmp1,cmp2")
# The emulator has too few flags for anything later.
BEST = "Westmere"
RATIOS = {"VCPU": 6.0, "MEMORY_MB": 1.25}
# The question that nova-compute puts when it starts under KVM, for every model that it knows.
NOVAS_TEST = """
import json, libvirt, nova.objects
nova.objects.register_all()
from nova.virt.libvirt import config

libvirt.registerErrorHandler(lambda *_: None, None)
connection, fits = libvirt.open("qemu:///system"), {}
for name in connection.getCPUModelNames("x86_64"):
    cpu = config.LibvirtConfigGuestCPU()
    cpu.model = name
    fits[name] = connection.compareHypervisorCPU(None, None, None, None, cpu.to_xml(), 0) > 0
print(json.dumps(fits))
"""


@pytest.fixture(scope="module")
def repository(api, tmp_path_factory):
    repository = Repository.create(tmp_path_factory.mktemp("uniform"))
    for node in POOL:
        # Guests of other tests may rest on the CPU sets that are deployed.
        conf = node.path("/etc/kolla/nova-compute/nova.conf").read_text()
        sets = "".join(re.findall(r"(?m)^cpu_\w+_set = .*\n", conf))
        repository.write({f"overlays/nova/{node.name}/nova-compute.conf": f"[compute]\n{sets}"})
        repository.set(
            f"host_vars/{node.name}",
            novatune_cpu_model="auto",
            novatune_cpu_allocation_ratio=RATIOS["VCPU"],
            novatune_ram_allocation_ratio=RATIOS["MEMORY_MB"],
        )
    assert "2 planned" in repository.run("site", *LIMIT)
    for node in POOL:
        deploy.deploy(node, repository.overlays)
    return repository


def ratios(api, host):
    (provider,) = api("placement", f"/resource_providers?name={host}")["resource_providers"]
    found = api("placement", f"/resource_providers/{provider['uuid']}/inventories")["inventories"]
    return {name: found[name]["allocation_ratio"] for name in RATIOS}


def running_model(server, node):
    return re.search(
        r"<model fallback=.*>(.+)</model>", node.run("virsh", "dumpxml", server.domain)
    )[1]


def test_the_survey_agrees_with_novas_own_test_of_each_model(repository):
    saved = load_cpu_models(repository.state("survey/cmp1.json"))
    novas = json.loads(CMP1.run("python3", "-c", NOVAS_TEST).splitlines()[-1])
    ours = {name: not saved.lacking(name) for name in saved.names}
    assert ours.items() <= novas.items()
    assert (ours[BEST], ours["Skylake-Server"]) == (True, False)


def test_our_tables_of_flags_agree_with_libvirts(repository):
    text = CMP1.run("sh", "-c", "cat /usr/share/libvirt/cpu_map/x86_*.xml")
    assert all(map(flag_names.is_known, re.findall(r"<feature name='(.+?)'", text)))
    models = dict(re.findall(r"(?s)<model name='([^']+)'>(.*?)</model>", text))
    assert models.keys() >= cpuinfo.GENERATIONS.keys()
    for name, body in models.items():
        base = re.search(r"<model name='(.+?)'/>", body)
        flags = re.findall(r"<feature name='([^']+)'/>", body + (models[base[1]] if base else ""))
        assert set(cpuinfo.needed_by(name)) <= set(flags), name


def test_placement_shows_the_ratios(api, repository):
    wait_for(lambda: all(ratios(api, node.name) == RATIOS for node in POOL), "the ratios")


def test_a_guest_boots_with_the_planned_model_and_migrates(api, repository):
    assert f"cpu_models = {BEST}\n" in repository.overlay("cmp1")
    size = {"name": "uniform", "vcpus": 1, "ram": 128, "disk": 1}
    flavor = api("compute", "/flavors", {"flavor": size})["flavor"]["id"]
    server = Server(api, "uniform", create_image(api, "uniform"), flavor, host="cmp2")
    try:
        assert running_model(server.wait_until_booted(), CMP2) == BEST
        server.act("os-migrateLive", {"host": "cmp1", "block_migration": "auto"})
        moved = [("live-migration", "cmp2", "cmp1", "completed")]
        wait_for(lambda: server.moves[-1][-1] in ("completed", "error", "failed"), "the move")
        assert (server.moves, running_model(server, CMP1)) == (moved, BEST)

        assert "2 in-sync" in repository.run("verify", *LIMIT)
        checks = repository.state("verify.json")["hosts"]["cmp1"]["checks"]
        assert {"cpu-model", "nova-conf", "placement"} <= {check["name"] for check in checks}
    finally:
        api("compute", f"/servers/{server.id}", method="DELETE")
        api("compute", f"/flavors/{flavor}", method="DELETE")
