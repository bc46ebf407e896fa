"""Read Nova's aggregates and compute hosts, each with its inventories and allocations."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

from ...module_utils.api import Get
from . import placement


def read(nova: Get, placements: Get, only: Collection[str] = ()) -> dict[str, Any]:
    """With `only`, just the hosts of those aggregates are read. `services` names all."""
    aggregates = {a["name"]: a["hosts"] for a in nova("/os-aggregates")["aggregates"]}
    members = {host for name in only for host in aggregates.get(name, ())}
    services = nova("/os-services?binary=nova-compute")["services"]
    hosts = {
        service["host"]: {
            "zone": service["zone"],
            "enabled": service["status"] == "enabled",
            "up": service["state"] == "up",
            "forced_down": service["forced_down"],
            "disabled_reason": service["disabled_reason"],
            "providers": [],
        }
        for service in services
        if "id" in service and (not only or service["host"] in members)
    }
    # Of a cell that is down, Nova lists the names alone.
    silent = [service["host"] for service in services if "id" not in service]
    nodes, bare_metal = {}, set()
    for hypervisor in _hypervisors(nova):
        host = hypervisor["service"]["host"]
        if hypervisor["hypervisor_type"] == "ironic":
            bare_metal.add(host)
        elif host in hosts:
            nodes[hypervisor["id"]] = host
    parts = ("inventories", "allocations")
    for uuid, provider in placement.read_providers(placements, nodes, parts).items():
        hosts[nodes[uuid]]["providers"].append(provider)
    return {
        "aggregates": {
            name: [host for host in listed if host not in bare_metal]
            for name, listed in aggregates.items()
        },
        "services": [service["host"] for service in services],
        "hosts": {name: host for name, host in hosts.items() if name not in bare_metal}
        | {name: {"cell_down": True} for name in silent if not only or name in members},
    }


def _hypervisors(nova: Get) -> Iterator[dict[str, Any]]:
    query = ""
    while True:
        page = nova(f"/os-hypervisors/detail{query}")
        yield from page["hypervisors"]
        if not page["hypervisors"] or not page.get("hypervisors_links"):
            return
        query = f"?marker={page['hypervisors'][-1]['id']}"
