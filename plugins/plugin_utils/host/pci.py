"""The PCI devices of a saved survey."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from .saved import optional, optional_count, typed

ID = re.compile(r"[\da-f]{4}:[\da-f]{4}")
_ADDRESS = re.compile(r"[\da-f]{4,8}:[\da-f]{2}:[\da-f]{2}\.[0-7]")


class Device(NamedTuple):
    address: str
    id: str
    """VENDOR:PRODUCT"""
    pci_class: str
    type: str
    """As Nova calls it: type-PCI, type-PF or type-VF."""
    node: int | None
    group: int | None
    driver: str | None
    parent: str | None
    """The address of a virtual function's card."""
    interface: str | None


@dataclass(frozen=True)
class Pci:
    devices: dict[str, Device]
    needed: dict[str, str]
    """Why the host needs a device, by address."""
    iommu_in_firmware: bool | None
    old_specs: tuple[str | None, ...]
    """The deployed lines of passthrough_whitelist, which is what Kolla's own template writes."""

    @property
    def has_iommu(self) -> bool:
        return any(device.group is not None for device in self.devices.values())

    def mates(self, device: Device) -> list[Device]:
        """The others in its IOMMU group."""
        if device.group is None:
            return []
        others = (other for other in self.devices.values() if other.address != device.address)
        return [other for other in others if other.group == device.group]

    def why_needed(self, device: Device) -> str | None:
        """The text goes on from the device's name."""
        if device.address in self.needed:
            return self.needed[device.address]
        for mate in self.mates(device):
            if why := self.needed.get(mate.address):
                return f"shares IOMMU group {device.group} with {mate.address}, which {why}"
        return None


def load_pci(saved: dict[str, Any]) -> Pci:
    return Pci(
        {address: _device(address, line) for address, line in saved["devices"].items()},
        {address: typed(why, str) for address, why in saved["needed"].items()},
        optional(saved["iommu_in_firmware"], bool),
        tuple(optional(line, str) for line in typed(saved["passthrough_whitelist"], list)),
    )


@lru_cache(maxsize=8192)
def _device(address: str, line: str) -> Device:
    """Like hosts have like lines."""
    about = dict(word.split("=", 1) for word in line.split())
    known = about["type"] in ("PCI", "PF", "VF")
    if not (known and _ADDRESS.fullmatch(address) and ID.fullmatch(about["id"])):
        raise ValueError(f"{address!r:.40} is no PCI device")
    return Device(
        address,
        about["id"],
        about.get("class", ""),
        f"type-{about['type']}",
        optional_count(about.get("node")),
        optional_count(about.get("group")),
        about.get("driver"),
        about.get("parent"),
        about.get("interface"),
    )
