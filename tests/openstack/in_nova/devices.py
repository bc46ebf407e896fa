"""Our lines for PCI devices, and our counts of guests that ask for them, against Nova's code."""

import json
import random
import unittest
from collections import Counter
from dataclasses import replace
from unittest import mock

import nova.conf
from nova import objects
from nova.pci import request as pci_request
from nova.pci import stats, utils, whitelist
from nova.virt import hardware

from plugins.plugin_utils.flavors.fit import fit
from plugins.plugin_utils.host import passthrough, surveys
from tests.openstack.in_nova.flavor_rules import (
    TIMES,
    host_topology,
    placements_count,
    request_spec,
)
from tests.support.machines import CPU, Machine
from tests.support.pci import A100, NIC, Card
from tests.support.planning import HOST, plan

CONF = nova.conf.CONF
POLICIES = [None, "required", "legacy", "socket", "preferred"]
IDS = {"a100": A100, "fpga": "10ee:5004", "vf": "8086:1889"}
CARD = "0000:18:00.0"


def random_host(rng):
    nodes, sriov = rng.choice([1, 2, 2, 4]), rng.random() < 0.5
    names = [rng.choice(["a100", "a100", "fpga", "vf"]) for _ in range(rng.randint(1, 9))]
    cards = tuple(
        Card(
            f"0000:{0x3B + number:02x}:00.0",
            IDS[name],
            node=rng.choice([-1, *range(nodes), *range(nodes)]),
            sriov=sriov and name == "a100",
            parent=CARD if name == "vf" else None,
        )
        for number, name in enumerate(names)
    )
    machine = Machine({node: rng.choice([16, 32]) for node in range(nodes)}, 4, cards=cards)
    # Two nodes to a socket, on half of the hosts.
    halved = {
        f"{CPU}/cpu{cpu}/topology/physical_package_id": node // 2
        for node in range(nodes)
        for cpu in machine.node_cpus(node)
    }
    entries = []
    for name in sorted(set(names)):
        own = [card.address for card in cards if card.id == IDS[name]]
        addresses = rng.choice([None, None, rng.sample(own, rng.randint(1, len(own)))])
        entry = {"name": name, "id": IDS[name]} | ({"addresses": addresses} if addresses else {})
        entries.append(entry | {"numa_policy": rng.choice(POLICIES)})
    return replace(machine, extra=rng.choice([{}, halved])), entries


def random_flavor(rng, name, aliases):
    asked = rng.sample(aliases, rng.randint(1, min(len(aliases), 2)))
    flavor = {"name": name, "vcpus": rng.choice([2, 2, 4]), "ram": rng.choice([2048, 8192])}
    flavor |= rng.choice([{}, {"numa_nodes": 1}, {"cpu_policy": "dedicated"}, {"numa_nodes": 2}])
    if policy := rng.choice([None] * 8 + POLICIES):
        flavor["extra_specs"] = {"hw:pci_numa_affinity_policy": policy}
    return flavor | {"devices": {alias: rng.choice([1, 1, 1, 2, 3]) for alias in asked}}


def as_libvirt_reports(device):
    vendor, product = device.id.split(":")
    return {
        "address": device.address,
        "vendor_id": vendor,
        "product_id": product,
        "dev_type": device.type,
        "numa_node": device.node,
        "parent_addr": device.parent,
    }


def assignable(lines, pci):
    """Nova reads from sysfs whether an address or an interface is a card with functions."""

    def is_card(*parts):
        address = "{}:{}:{}.{}".format(*parts)
        return any(device.parent == address for device in pci.devices.values())

    def by_name(name):
        found = next((d.address for d in pci.devices.values() if d.interface == name), None)
        return found, any(device.parent == found for device in pci.devices.values())

    with mock.patch.multiple(utils, is_physical_function=is_card, get_function_by_ifname=by_name):
        specs = whitelist.Whitelist(lines)
        devices = map(as_libvirt_reports, pci.devices.values())
        return specs, [device for device in devices if specs.device_assignable(device)]


def novas_count(shape, spec, specs, devices):
    topology = host_topology(shape)
    for cell, socket in zip(topology.cells, shape.sockets, strict=True):
        cell.socket = socket
    free = stats.PciDeviceStats(topology, dev_filter=specs)
    for device in devices:
        free.add_device(objects.PciDevice(**device, status="available", extra_info={}))
    policy = hardware.get_pci_numa_policy_constraint(spec.flavor, spec.image)
    asked = pci_request.get_pci_requests_from_flavor(spec.flavor, affinity_policy=policy).requests
    limits = objects.NUMATopologyLimits(
        cpu_allocation_ratio=shape.cpu_ratio, ram_allocation_ratio=shape.ram_ratio
    )
    most = placements_count(shape, spec)
    for count in range(most):
        cells = None
        if guest := hardware.numa_get_constraints(spec.flavor, spec.image):
            placed = hardware.numa_fit_instance_to_host(topology, guest, {}, limits, asked, free)
            if placed is None:
                return count
            topology, cells = hardware.numa_usage_from_instance_numa(topology, placed), placed.cells
        elif not free.support_requests(asked, {}):
            return count
        free.consume_requests(asked, cells)
    return most


def use_aliases(lines):
    CONF.set_override("alias", lines, group="pci")
    # Newer releases parse them once.
    getattr(pci_request.get_alias_from_config, "cache_clear", lambda: None)()


class Devices(unittest.TestCase):
    def test_nova_takes_our_lines_and_fits_as_many_guests(self):
        rng, seen = random.Random(16), Counter()
        for _ in range(80 * TIMES):
            machine, entries = random_host(rng)
            aliases = [entry["name"] for entry in entries]
            flavors = [random_flavor(rng, f"f{number}", aliases) for number in range(5)]
            planned = plan(
                machine,
                pci_devices=entries,
                dedicated_percent=50,
                flavors=flavors,
                aggregates=False,
            )
            specs, devices = assignable(planned.option("device_spec"), planned.tuning.survey.pci)
            found = planned.document["pci_devices"].values()
            assert {d["address"] for d in devices} == {d["address"] for ds in found for d in ds}
            apis = [entry.value for entry in planned.fleet.api.merged.get("pci", "alias").entries]
            assert apis == planned.option("alias")
            use_aliases(apis)

            ours = planned.fleet.flavors
            shape = ours.members[HOST].shape
            assert len(ours.requests) == len(flavors)
            for flavor, request in ours.requests.items():
                spec = request_spec(flavor.vcpus, flavor.ram, flavor.specs, {})
                result, theirs = fit("", request, shape), novas_count(shape, spec, specs, devices)
                assert result.count == theirs, (result, theirs, flavor, shape)
                seen.update(
                    w for w in ("devices per", "nodes with", "no choice") if w in result.reason
                )
                seen[min(theirs, 2), bool(request.cells)] += 1
        print(seen)
        assert len(seen) == 9, seen

    def test_a_spec_by_hand_offers_what_nova_finds(self):
        rng, seen = random.Random(16), Counter()
        addresses = [
            *(CARD, "18:00.0", "*:3b:*.*", "3c:00", ":3d:", ".0", "0000:3B:0.0", "0"),
            *({"bus": "3[b-d]"}, {"bus": "1", "function": "0"}),
            {"domain": "0000", "bus": "18", "slot": "00", "function": "0"},
        ]
        places = [
            {},
            {"devname": "eno1"},
            {"devname": "eno9"},
            *({"address": a} for a in addresses),
        ]
        ids = [{}, {"vendor_id": "10DE"}, {"vendor_id": NIC[:4]}, {"product_id": "1889"}]
        for _ in range(10 * TIMES):
            pci = surveys.from_document(random_host(rng)[0].survey()).pci
            for spec in (place | pair for place in places for pair in ids):
                theirs = [d["address"] for d in assignable([json.dumps(spec)], pci)[1]]
                ours = [a for a, d in pci.devices.items() if passthrough.offers(spec, d, pci)]
                assert ours == theirs, spec
                seen[bool(ours)] += 1
        assert min(seen[True], seen[False]) > 100
