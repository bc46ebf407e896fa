"""Our refusals and fit counts against Nova's own code, on seeded hosts, flavors and images."""

import itertools
import os
import random
import unittest
from collections import Counter

import nova.conf
from nova import exception, objects
from nova.api.validation.extra_specs import validators
from nova.scheduler.utils import ResourceRequest
from nova.virt import hardware

from plugins.plugin_utils.flavors import keys, rules
from plugins.plugin_utils.flavors.fit import fit
from tests.support.flavors import likely_flavor, random_image, random_shape, wild_flavor
from tests.support.machines import GIB

objects.register_all()
nova.conf.CONF([], project="nova", default_config_files=[], default_config_dirs=[])
validators.load_validators()

TIMES = int(os.environ.get("NOVATUNE_TEST_TIMES", "1"))
SMT = "HW_CPU_HYPERTHREADING"


def request_spec(vcpus, ram_mb, specs, properties):
    sizes = {"vcpus": vcpus, "memory_mb": ram_mb, "root_gb": 0, "ephemeral_gb": 0, "swap": 0}
    return objects.RequestSpec(
        flavor=objects.Flavor(name="flavor", extra_specs=specs, **sizes),
        image=objects.ImageMeta.from_dict({"name": "image", "properties": properties}),
    )


def novas_cells(spec):
    """Return the guest's nodes, or None if Nova rejects it or could never give it whole pages."""
    try:
        for key, value in spec.flavor.extra_specs.items():
            validators.validate(key, value)
        topology = hardware.numa_get_constraints(spec.flavor, spec.image)
        hardware.get_pci_numa_policy_constraint(spec.flavor, spec.image)
        hardware.get_pmu_constraint(spec.flavor, spec.image)
        hardware.get_vif_multiqueue_constraint(spec.flavor, spec.image)
        hardware.get_best_cpu_topology(spec.flavor, spec.image)
        hardware.get_number_of_serial_ports(spec.flavor, spec.image)
        hardware.get_secure_boot_constraint(spec.flavor, spec.image)
        hardware.get_vtpm_constraint(spec.flavor, spec.image)
    except exception.NovaException:
        return None
    cells = topology.cells if topology else []
    if any((cell.pagesize or 0) > 0 and cell.memory * 1024 % cell.pagesize for cell in cells):
        return None
    return tuple((len(cell.pcpuset), len(cell.cpuset), cell.memory) for cell in cells)


def our_request(*pair):
    try:
        return rules.request(*pair)
    except keys.UnbootableError:
        return None


def host_topology(host):
    numbers, cells = itertools.count(), []
    for index, node in enumerate(host.nodes):
        cores = [{next(numbers) for _ in range(threads)} for threads in node.dedicated_cores]
        shared = {next(numbers) for _ in range(node.shared_cpus)}
        pools = [(4, node.ordinary_mb * 256, node.ordinary_kept_mb * 256)]
        pools += [(size, dict(node.pages).get(size, 0), 0) for size in (2048, GIB)]
        cell = objects.NUMACell(
            id=index,
            socket=0,
            cpuset=shared,
            pcpuset=set().union(*cores),
            siblings=[*cores, *({cpu} for cpu in shared)],
            memory=node.memory_mb,
            cpu_usage=0,
            memory_usage=0,
            pinned_cpus=set(),
            mempages=[
                objects.NUMAPagesTopology(size_kb=size, total=total, used=0, reserved=reserved)
                for size, total, reserved in pools
            ],
        )
        cells.append(cell)
    return objects.NUMATopology(cells=cells)


def placements_count(host, spec):
    """Nova's request, held to Placement's rule for an inventory."""
    asked = ResourceRequest.from_request_spec(spec)
    group = asked.get_request_group(None)
    if SMT in (group.forbidden_traits if host.smt else group.required_traits):
        return 0
    inventory = {
        "PCPU": (host.dedicated_cpus, 0, 1),
        "VCPU": (host.shared_cpus, host.reserved_cpus, host.cpu_ratio),
        "MEMORY_MB": (sum(n.memory_mb for n in host.nodes), host.reserved_mb, host.ram_ratio),
    }
    counts = []
    for name, amount in asked.merged_resources().items():
        total, reserved, ratio = inventory[name]
        counts.append(int((total - reserved) * ratio) // amount if amount <= total else 0)
    return max(min(counts), 0)


def novas_count(host, spec):
    most, topology = placements_count(host, spec), host_topology(host)
    limits = objects.NUMATopologyLimits(
        cpu_allocation_ratio=host.cpu_ratio, ram_allocation_ratio=host.ram_ratio
    )
    for count in range(most):
        guest = hardware.numa_get_constraints(spec.flavor, spec.image)
        if guest is None:
            break
        placed = hardware.numa_fit_instance_to_host(topology, guest, {}, limits)
        if placed is None:
            return count
        topology = hardware.numa_usage_from_instance_numa(topology, placed)
    return most


class Agreement(unittest.TestCase):
    def test_refusals(self):
        rng, seen = random.Random(5), Counter()
        for _ in range(6000 * TIMES):
            pair = (*wild_flavor(rng), random_image(rng) if rng.random() < 0.5 else {})
            request, cells = our_request(*pair), novas_cells(request_spec(*pair))
            assert (request and request.cells) == cells, pair
            seen[bool(pair[3]), request is None] += 1
        assert len(seen) == 4
        assert min(seen.values()) > 200, seen

    def test_fit_counts(self):
        rng, seen, uneven = random.Random(5), Counter(), Counter()
        for _ in range(3000 * TIMES):
            host, flavor = random_shape(rng), likely_flavor(rng)
            request = our_request(*flavor)
            if request is None:
                continue
            count = fit("flavor", request, host).count
            theirs = novas_count(host, request_spec(*flavor, {}))
            # Nova's search mistakes one node of a guest for another, which shows if they differ.
            if len(set(request.cells)) > 1:
                uneven[count == theirs] += 1
            else:
                assert count == theirs, (count, theirs, flavor, host)
                seen[min(count, 2), min(len(request.cells), 2)] += 1
        print(f"{seen.total()} agree, and of uneven guests {uneven[True]} of {uneven.total()}")
        assert len(seen) == 9
        assert uneven[True] > 0.95 * uneven.total()
