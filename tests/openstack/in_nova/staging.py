"""Both sides of staging: what we stage does go wrong, and what we accept starts.

The guests are Nova's own, and the planner sees them through the XML that Nova wrote.
"""

import json
from dataclasses import replace
from xml.etree import ElementTree

import testscenarios
from nova import exception
from nova.virt import hardware

from plugins.module_utils.boot.record import PATH as RECORD
from plugins.module_utils.guests.census import take_census
from plugins.module_utils.host import copied_host
from plugins.plugin_utils.host import guests
from plugins.plugin_utils.knobs.memory.knob import MEMORY
from tests.openstack.in_nova import stack
from tests.support import machines
from tests.support.guests import READ_AT
from tests.support.planning import HOST, OUR_FILE, plan

MACHINE = machines.Machine({0: 32, 1: 32}, 4)
MIXED = {"cpu_shared_set": "1-3,9-11", "cpu_dedicated_set": "7,15"}
WIDER = MIXED | {"cpu_dedicated_set": "5-7,13-15"}
ONE_NODE = {"cpu_shared_set": "1-2,9-10", "cpu_dedicated_set": "3,11"}
SHARED, PINNED = (2, 2048, {}), (2, 2048, {"hw:cpu_policy": "dedicated"})
NUMA = (2, 2048, {"hw:numa_nodes": "1"})
HALF_PINNED = (2, 2048, {"hw:cpu_policy": "mixed", "hw:cpu_dedicated_mask": "^0"})
PIN_SET = "[DEFAULT]\nvcpu_pin_set = 7,15\n"
LEGACY = {"overlays": {OUR_FILE: PIN_SET}}
PAGED = (2, 6144, {"hw:mem_page_size": "large"})


def pages(count):
    return MIXED | {"hugepages": [{"size": "1G", "pages": {0: count}}]}


CASES = {
    "dedicated only, unpinned guest": (MIXED, SHARED, {"dedicated_percent": 100}, True),
    "dedicated only, pinned guest": (MIXED, PINNED, {"dedicated_percent": 100}, False),
    "pins outside": (MIXED, PINNED, MIXED | {"cpu_dedicated_set": "6,14"}, True),
    "pins inside": (MIXED, PINNED, WIDER, False),
    "shared only, pinned guest": (MIXED, PINNED, {"cpu_shared_set": "1-3,9-11"}, True),
    "no sets, pinned guest": (MIXED, PINNED, {}, True),
    "no sets, unpinned guest": (MIXED, SHARED, {}, False),
    "first sets": ({}, SHARED, MIXED, True),
    "more dedicated beside a shared guest": (MIXED, SHARED, WIDER, False),
    "more dedicated beside a NUMA guest": (MIXED, NUMA, WIDER, False),
    "more dedicated beside a mixed guest": (
        ONE_NODE,
        HALF_PINNED,
        ONE_NODE | {"cpu_dedicated_set": "3,7,11,15"},
        False,
    ),
    "pins of a mixed guest outside": (
        ONE_NODE,
        HALF_PINNED,
        ONE_NODE | {"cpu_dedicated_set": "7,15"},
        True,
    ),
    "from vcpu_pin_set, pins inside": (LEGACY, PINNED, WIDER, False),
    "too few pages": (pages(8), PAGED, pages(5), True),
    "enough pages": (pages(8), PAGED, pages(6), False),
    "too few VCPUs": ({}, (9, 2048, {}), {"reserved_cpus": 14}, True),
    "enough VCPUs": ({}, (8, 2048, {}), {"reserved_cpus": 14}, False),
    "too little memory": ({}, (2, 40000, {}), {"reserved_memory_mb": 24500}, True),
    "enough memory": ({}, (2, 40000, {}), {"reserved_memory_mb": 24400}, False),
}


def booted(tuning):
    pools = {
        (n, pool.size_kb): count
        for pool in MEMORY.of(tuning).pools
        for n, count in pool.pages.items()
    }
    record = json.dumps({"args": tuning.kernel_args, "replacing": None})
    return replace(
        MACHINE, pools=pools, cmdline=" ".join(tuning.kernel_args), extra={RECORD: record}
    )


class Staging(testscenarios.WithScenarios, stack.Stack):
    scenarios = tuple((name, {"case": case}) for name, case in CASES.items())
    scheduler_conf = "[filter_scheduler]\nenabled_filters = ComputeFilter,NUMATopologyFilter\n"

    def test_nova_agrees(self):
        old, flavor, new, harmful = self.case
        first = plan(MACHINE, **old)
        machine = booted(first.tuning)
        self.flags(initial_cpu_allocation_ratio=4.0, cpu_allocation_ratio=4.0)
        self.start(machine, first.tuning.edit.after or "")
        domain = self.boot(*flavor)

        status = f"<domstatus>{ElementTree.tostring(domain, 'unicode')}</domstatus>"
        files = machines.InMemory({"/run/libvirt/qemu/guest.xml": status})
        saved = guests.dump(take_census(copied_host(files)), READ_AT)
        second = plan(machine, first.written, given={"guests": {HOST: saved}}, **new)
        assert len(second.host.census.guests) == 1
        assert second.host.staged == harmful, second.findings
        assert bool(self.harm(second.tuning, domain)) == harmful

    def harm(self, tuning, domain):
        """Restart nova-compute on the new plan, and say what is wrong then."""
        self.load(tuning.edit.new_body)
        cells = self.computes[HOST].driver._host.get_connection().host_info.numa_topology.cells
        for cell in cells:
            for pool in cell.mempages:
                if pool.size > 4:
                    pool.total = booted(tuning).pools.get((cell.id, pool.size), 0)
        try:
            self.restart_compute_service(HOST)
        except exception.NovaException as error:
            return error
        self._run_periodics()
        if "Error updating resources" in self.stdlog.logger.output:
            return "Placement is no longer updated"

        provider = f"/resource_providers/{self.compute_rp_uuids[HOST]}"
        inventories = self.placement.get(f"{provider}/inventories").body["inventories"]
        for name, used in self.placement.get(f"{provider}/usages").body["usages"].items():
            offer = inventories[name]
            if used > (offer["total"] - offer["reserved"]) * offer["allocation_ratio"]:
                return f"{name} is over capacity"
        node = self.computes[HOST].manager.rt.compute_nodes[HOST]
        topology = hardware.objects.NUMATopology.obj_from_db_obj(node.numa_topology)
        if any(p.size_kb > 4 and p.used > p.total for c in topology.cells for p in c.mempages):
            return "the guest's pages are gone"
        if not domain.findall("cputune/vcpupin") and "PCPU" in inventories:
            floats = domain.find("vcpu").get("cpuset")
            pin = self.boot(1, 512, PINNED[2]).find("cputune/vcpupin").get("cpuset")
            if floats is None or int(pin) in hardware.parse_cpu_spec(floats):
                return "a new guest is pinned under the floating one"
        return None
