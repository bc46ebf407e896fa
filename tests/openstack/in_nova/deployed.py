"""Real Nova on the tuning options of the nova.conf that real Kolla generated."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path

from nova.virt import hardware

from tests.openstack.in_nova.stack import Stack, generated
from tests.support.machines import EXAMPLE, GIB

PLAN = json.loads(Path(os.environ["PLAN_JSON"]).read_text())["hosts"]
PINNED = {"hw:cpu_policy": "dedicated", "hw:mem_page_size": "large"}


def planned(host, name):
    return hardware.parse_cpu_spec(PLAN[host]["cpus"][name])


def rebooted(host):
    """The host with the pages that its planned kernel arguments ask for."""
    (counts,) = (arg for arg in PLAN[host]["kernel_args"] if arg.startswith("hugepages="))
    pools = {(int(node), GIB): int(count) for node, count in re.findall(r"(\d+):(\d+)", counts)}
    return replace(EXAMPLE[host], pools=pools)


def cpus_of(domain, element):
    pins = domain.findall(f"cputune/{element}")
    return set().union(*(hardware.parse_cpu_spec(pin.get("cpuset")) for pin in pins))


class Deployed(Stack):
    scheduler_conf = generated("ctl3", "nova-scheduler")

    def test_a_pinned_hugepage_server_gets_cpus_and_pages_from_the_plan(self):
        machine = rebooted("pin3")
        self.start(machine, generated("pin3", "nova-compute"))
        dedicated, shared = planned("pin3", "dedicated"), planned("pin3", "shared")
        assert (self.inventory()["PCPU"], self.inventory()["VCPU"]) == (len(dedicated), len(shared))

        domain = self.boot(4, 8192, PINNED | {"hw:emulator_threads_policy": "share"})
        node = int(domain.find("numatune/memnode").get("nodeset"))
        pins = cpus_of(domain, "vcpupin")
        assert len(pins) == 4
        assert pins <= dedicated & machine.node_cpus(node)
        assert cpus_of(domain, "emulatorpin") == shared
        assert domain.find("memoryBacking/hugepages/page").get("size") == str(GIB)

    def test_guests_get_every_planned_page_but_the_hosts(self):
        self.start(rebooted("pin3"), generated("pin3", "nova-compute"))
        (pool,) = PLAN["pin3"]["hugepages"]
        for node, pages in pool["pages"].items():
            self.boot(2, (pages - pool["host_pages"][node]) * 1024, PINNED)
        # Without NUMATopologyFilter the scheduler would pass the host, and fail on it.
        assert "No valid host" in self.boot(2, 1024, PINNED, state="ERROR")["message"]

    def test_a_deploy_before_the_reboot_does_no_harm(self):
        self.start(EXAMPLE["pin3"], generated("pin3", "nova-compute"))
        assert "No valid host" in self.boot(2, 1024, PINNED, state="ERROR")["message"]
        assert self.boot(2, 1024, {}).find("vcpu") is not None

    def test_a_mixed_host_keeps_shared_guests_off_the_other_cpus(self):
        self.start(EXAMPLE["hci1"], generated("hci1", "nova-compute"))
        floating = self.boot(4, 4096, {}).find("vcpu").get("cpuset")
        assert hardware.parse_cpu_spec(floating) == planned("hci1", "shared")
        pins = cpus_of(self.boot(4, 4096, {"hw:cpu_policy": "dedicated"}), "vcpupin")
        assert len(pins & planned("hci1", "dedicated")) == 4

    def test_a_plain_host_keeps_its_reserves(self):
        machine = EXAMPLE["plain1"]
        self.start(machine, generated("plain1", "nova-compute"))
        total_mb = sum(map(machine.mem_kb, machine.node_gib)) // 1024
        assert self.inventory()["VCPU"] == 60
        assert self.inventory()["MEMORY_MB"] == total_mb - PLAN["plain1"]["memory"]["reserved_mb"]
