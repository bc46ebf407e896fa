import re

import pytest

from plugins.module_utils.hardware.deployed import PATH
from plugins.plugin_utils.base.findings import Finding
from plugins.plugin_utils.fleet import work
from plugins.plugin_utils.fleet.plan import plan_fleet
from plugins.plugin_utils.host.surveys import dump
from plugins.plugin_utils.kolla.overlays import OverlayTree
from plugins.plugin_utils.planner.inputs import InventoryHost, Repository
from plugins.plugin_utils.report import text
from tests.support.advice import Cloud
from tests.support.machines import Machine
from tests.support.pci import A100, GPUS
from tests.support.planning import HOST, plan


def fleet(size):
    names = [f"cmp{number:03}" for number in range(size)]
    intents = [
        {"novatune_dedicated_percent": 50, "novatune_hugepages": [{"size": "1G", "pages": "auto"}]},
        {"novatune_nested": True},
        {"novatune_nestd": True},
    ]
    hosts = [InventoryHost(name, intents[index % 3]) for index, name in enumerate(names)]
    surveys = dict.fromkeys(names, dump(Machine().survey()))
    guests = dict.fromkeys(names, Machine().saved_guests())
    return plan_fleet(hosts, [], Repository(surveys, OverlayTree({}), guests=guests)), names


def test_like_hosts_are_shown_once():
    few, many = text.summary(*fleet(9)), text.summary(*fleet(150))
    assert len(few) == len(many)
    assert many[2] == "Compute hosts: 100 planned, 50 refused"
    assert many[6].startswith("cmp000, cmp003 and 48 more  2 nodes, 64 threads, 250 GiB  4 ")
    labels = [line.split()[0] for line in many if line.startswith(("ERROR", "WARNING", "NOTE"))]
    assert labels == ["ERROR", "WARNING"]


def test_like_hosts_share_a_job_and_refused_ones_have_none():
    jobs = work.host_jobs(*fleet(6))
    assert jobs["job_of"] == {"cmp000": 0, "cmp001": 1, "cmp003": 0, "cmp004": 1}
    assert jobs["jobs"][0]["node_memory_mb"] == {"0": 128000, "1": 128000}
    assert jobs["jobs"][1] == {
        "nested": True,
        "kernel_args": [],
        "node_memory_mb": {},
        "surveyed_args": [],
        "surveyed_empty": True,
    }


def cells(planned):
    lines = text.summary(planned.fleet, [HOST])
    top = next(n for n, line in enumerate(lines) if "Hardware" in line)
    return dict(zip(*(re.split(r"  +", lines[top + n]) for n in (0, 2)), strict=True))


def test_the_table_shows_what_an_unmanaged_host_has():
    theirs = "[DEFAULT]\nreserved_host_memory_mb = 8192\n[compute]\ncpu_dedicated_set = 8-63\n"
    pools = {(0, 1 << 20): 10, (1, 1 << 20): 12}
    machine = Machine(pools=pools, extra={PATH: theirs + "cpu_shared_set = 2-7"})
    found = cells(plan(machine, {"nova.conf": theirs}))
    wanted = {"Host": "2", "Shared": "6", "Dedicated": "56", "Reserve": "8.0 GiB"}
    assert found.items() >= (wanted | {"Hugepages": "22 x 1G"}).items()
    assert "-" not in found.values()
    unread = {"nova.conf": "[DEFAULT]\nreserved_host_memory_mb = {{ kollas }}\n"}
    assert cells(plan(None, unread))["Reserve"] == "?"


def test_beside_a_pin_set_the_shared_set_is_not_where_guests_run():
    theirs = "[DEFAULT]\nvcpu_pin_set = 4-63\n[compute]\ncpu_shared_set = 2-3\n"
    planned = plan(None, {"nova.conf": theirs}, hugepages=[{"size": "1G", "pages": 48}])
    assert cells(planned).items() >= {"Host": "4", "Shared": "60", "Dedicated": "0"}.items()
    assert "hugepages-mismatch" not in planned.codes("warning")


def test_errors_that_differ_only_in_numbers_are_one():
    found = [Finding("error", "cpu-missing", f"cmp{n}", f"CPUs {n}-99 lack.") for n in range(3)]
    assert text.errors(found) == [
        "ERROR cpu-missing (stops Nova): cmp0, cmp1, cmp2",
        "  For example, cmp0: CPUs 0-99 lack.",
    ]


@pytest.mark.parametrize("codes", [4, 9, 30])
def test_however_many_errors_there_are_each_is_named_at_the_top(codes):
    names = [f"code-{n:02}" for n in range(codes)]
    found = [Finding("error", code, host, f"{host} " * 80) for code in names for host in "ab"]
    lines = text.errors(found)
    assert len(lines) <= 9
    assert all(code in " ".join(lines) for code in names)


def test_a_column_that_one_host_asks_for_shows_what_the_others_have():
    cloud = Cloud()
    cloud.machine(cards=GPUS)
    cloud.machines["cmp2"] = cloud.machines[HOST]
    cloud.own_intent[HOST] = {
        "pci_devices": [{"name": "a100", "id": A100}],
        "cpu_model": "host-passthrough",
    }
    cloud.write("libvirt", "cpu_mode = host-model", file="nova/cmp2/nova.conf")
    spec = 'device_spec = {"vendor_id": "10de", "product_id": "20b5"}'
    cloud.add("pci", spec, file="nova/cmp2/nova.conf")
    lines = text.summary(cloud.plan().fleet, list(cloud.machines))
    ours, theirs = (line for line in lines if " threads, " in line and line.startswith("cmp"))
    count = re.search(r"(\d+) x a100", ours)[1]
    assert {"host-model", f"{count} x unnamed"} <= set(re.split(r"  +", theirs))
