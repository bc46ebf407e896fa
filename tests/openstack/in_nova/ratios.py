"""Allocation ratios in real Placement, and the counts of what fits beside Nova's own guests."""

from dataclasses import replace
from xml.etree import ElementTree

from plugins.module_utils.hardware.deployed import PATH
from plugins.plugin_utils.report.flavors import describe_host
from tests.openstack.in_nova import stack
from tests.support.machines import GIB, Machine
from tests.support.planning import HOST, OUR_FILE, plan

MACHINE = Machine({0: 32, 1: 32}, 4)
SETS = {"cpu_shared_set": "1,9", "cpu_dedicated_set": "2-7,10-15"}
FLAVORS = {
    "shared": (2, 1024, {}),
    "large": (1, 18432, {}),
    "paged": (2, 4096, {"hw:cpu_policy": "dedicated", "hw:mem_page_size": "1GB"}),
    "pinned": (3, 1024, {"hw:cpu_policy": "dedicated", "hw:mem_page_size": "small"}),
}


def deployed(planned, machine=MACHINE, **files):
    return replace(machine, extra={PATH: planned.written[OUR_FILE] or "[DEFAULT]", **files})


class Ratios(stack.Stack):
    scheduler_conf = "[filter_scheduler]\nenabled_filters = ComputeFilter,NUMATopologyFilter\n"

    def ratios(self):
        url = f"/resource_providers/{self.compute_rp_uuids[HOST]}/inventories"
        found = self.placement.get(url).body["inventories"]
        return [found[name]["allocation_ratio"] for name in ("VCPU", "MEMORY_MB")]

    def restarted_with(self, conf):
        self.load(conf or "")
        self.restart_compute_service(HOST)
        return self.ratios()

    def test_a_ratio_that_is_taken_away_leaves_placement(self):
        first = plan(MACHINE, cpu_allocation_ratio=8, ram_allocation_ratio=1.5)
        self.start(MACHINE, first.written[OUR_FILE])
        assert self.ratios() == [8, 1.5]
        assert self.restarted_with("") == [8, 1.5], "Placement no longer keeps an unset ratio"

        second = plan(deployed(first), first.written)
        assert self.restarted_with(second.written[OUR_FILE]) == [4, 1]
        third = plan(deployed(second), second.written)
        assert third.written[OUR_FILE] is None
        assert self.restarted_with("") == [4, 1]

    def test_as_many_fit_now_as_the_plan_says(self):
        self.flags(instances=-1, group="quota")
        machine = replace(MACHINE, pools={(0, GIB): 4, (1, GIB): 4})
        declared = [
            {"name": name, "vcpus": vcpus, "ram": ram, "extra_specs": specs}
            for name, (vcpus, ram, specs) in FLAVORS.items()
        ]
        intent = SETS | {"cpu_allocation_ratio": 3, "ram_allocation_ratio": 0.9}
        first = plan(machine, **intent)
        self.start(machine, first.written[OUR_FILE])
        files = {}

        def counts():
            planned = plan(
                deployed(first, machine, **files).survey(),
                first.written,
                given={"guests": {HOST: replace(machine, extra=files).saved_guests()}},
                flavors=declared,
                aggregates=False,
                **intent,
            )
            fits = describe_host(planned.fleet.flavors, HOST)["flavors"]
            return {fit["flavor"]: fit["count_now"] for fit in fits}

        def boot(name):
            xml = ElementTree.tostring(self.boot(*FLAVORS[name]), "unicode")
            files[f"/run/libvirt/qemu/{len(files)}.xml"] = f"<domstatus>{xml}</domstatus>"

        for name in ("shared", "paged", "pinned"):
            boot(name)
        seen = []
        for name in ("large", "shared", "paged", "pinned"):
            seen.append(counts()[name])
            for _ in range(seen[-1]):
                boot(name)
            assert "No valid host" in self.boot(*FLAVORS[name], "ERROR")["message"], name
            assert counts()[name] == 0
        assert all(seen), seen
