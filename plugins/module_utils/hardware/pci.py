"""The host's PCI devices. A server has hundreds, so each takes one line of the survey."""

from __future__ import annotations

import posixpath
from typing import Any

from ..sysroot import Sysroot
from . import deployed
from .pci_uses import find_uses

DEVICES = "/sys/bus/pci/devices"

_BRIDGE = "0604"
_ACPI = "/sys/firmware/acpi/tables"
_IOMMU_TABLES = {"DMAR", "IVRS", "IORT", "VIOT"}
# Kolla's own template writes its specs under this name.
_KOLLAS = "passthrough_whitelist"


def read_pci(files: Sysroot) -> dict[str, Any] | None:
    """None if sysfs does not show them all, as in a partial copy of a host."""
    found = {address: _read(files, f"{DEVICES}/{address}") for address in files.entries(DEVICES)}
    if not found or not all(about["id"] for about in found.values()):
        return None
    # VFIO leaves bridges to the host, whichever group they are in.
    devices = {address: about for address, about in found.items() if about["class"] != _BRIDGE}
    uses = find_uses(files, devices)
    tables = files.entries(_ACPI)
    conf = deployed.read_deployed(files, deployed.PATH, {"pci": [_KOLLAS]}) or {}
    return {
        "iommu_in_firmware": not _IOMMU_TABLES.isdisjoint(tables) if tables else None,
        _KOLLAS: conf.get("pci", {}).get(_KOLLAS, []),
        "devices": {
            address: " ".join(f"{key}={value}" for key, value in about.items() if value)
            for address, about in devices.items()
        },
        "needed": {address: uses[address] for address in devices if address in uses},
    }


def _read(files: Sysroot, folder: str) -> dict[str, str]:
    """What is unknown or absent is empty."""

    def code(name: str) -> str:
        return (files.text(f"{folder}/{name}") or "")[2:6]

    def link(name: str) -> str:
        return posixpath.basename(files.link(f"{folder}/{name}") or "")

    node, parent = files.number(f"{folder}/numa_node"), link("physfn")
    # To Nova, a card that could have virtual functions is a PF, even while it has none.
    is_physical = files.number(f"{folder}/sriov_totalvfs")
    return {
        "id": f"{code('vendor')}:{code('device')}" if code("vendor") and code("device") else "",
        "class": code("class"),
        "type": "VF" if parent else "PF" if is_physical else "PCI",
        "node": "" if node is None or node < 0 else str(node),
        "group": link("iommu_group"),
        "driver": link("driver"),
        "parent": parent,
        "interface": "".join(files.entries(f"{folder}/net")[:1]),
    }
