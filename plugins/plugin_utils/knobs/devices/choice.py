"""Find the devices that an entry means, and refuse those that guests must not get."""

from collections.abc import Collection, Iterable

from ...base.findings import Findings
from ...base.words import some
from ...host.passthrough import KOLLAS_PLACE, Passthrough, offers
from ...host.pci import Device, Pci
from .variables import PCI_DEVICES, Wanted

# The drivers that leave a group to VFIO.
_YIELDING = ("vfio", "pci-stub", "pcieport")


def choose(wanted: Wanted, pci: Pci, theirs: Passthrough, findings: Findings) -> list[Device]:
    """`theirs` are the lines of the operator and of Kolla."""
    alike = [device for device in pci.devices.values() if device.id == wanted.id]
    entry = f"{wanted.name} ({wanted.id}) in {PCI_DEVICES.name}"
    for address in wanted.addresses or ():
        there = pci.devices.get(address)
        if there not in alike:
            others = f"at {some([d.address for d in alike], 8)}" if alike else "nowhere"
            findings.error(
                "pci-device-missing",
                f"{entry} has the address {address}, where the host has "
                f"{there.id if there else 'no device'}. It has {wanted.id} {others}. Mend the "
                "entry, or survey again if the hardware has changed.",
            )
    if not alike and not wanted.addresses:
        findings.warning(
            "pci-device-missing",
            f"The host has no {entry}, and so offers none. Compare the id with `lspci -nn` and "
            "survey again, or set the entry only for the hosts that have the device.",
        )
    chosen = [d for d in alike if wanted.addresses is None or d.address in wanted.addresses]
    reasons = {device: _why_not(device, pci, theirs) for device in alike}
    free = ", ".join(f'"{device.address}"' for device in alike if not reasons[device])
    for device in filter(reasons.get, chosen):
        remedy = f"Give the entry `addresses: [{free}]`" if free else "Take the entry away"
        findings.error(
            "pci-device-needed",
            f"{entry} would let a guest take {device.address}, which {reasons[device]}. {remedy}, "
            "or free the device and survey again.",
        )
    if len({device.type for device in chosen}) > 1:
        kinds = ", ".join(f"{device.address} is {device.type}" for device in chosen)
        findings.error(
            "pci-alias-differs",
            f"The devices of {entry} differ in SR-IOV ({kinds}), and one alias cannot ask for "
            "both. Set their firmware alike, or list those of one type under `addresses`.",
        )
    for device in alike if wanted.addresses else ():
        spec = None if device in chosen else theirs.spec_for(device, pci)
        is_asked_for = any(device.type == other.type for other in chosen)
        is_theirs = spec and spec.place != KOLLAS_PLACE and not spec.fields.get("physical_network")
        if spec and is_theirs and is_asked_for:
            findings.warning(
                "pci-line-wider",
                f"{entry} leaves out {device.address}, but {spec.place} offers it, so guests get "
                f"it as {wanted.name} too. Remove that line, or narrow it.",
            )
    return chosen


def _why_not(device: Device, pci: Pci, theirs: Passthrough) -> str | None:
    if why := pci.why_needed(device):
        return why
    if device.address.index(":") > 4:
        return "is behind a controller such as Intel's VMD, where Nova cannot name it"
    if device.type == "type-PF" and any(d.parent == device.address for d in pci.devices.values()):
        return "has virtual functions that would go with it"
    for spec in theirs.specs:
        if spec.fields.get("physical_network") and offers(spec.fields, device, pci):
            return f"serves Neutron's SR-IOV ports by {spec.place}"
    return None


def check_groups(
    devices: Iterable[Device], offered: Collection[Device], pci: Pci, findings: Findings
) -> None:
    """Nova ignores IOMMU groups, and VFIO gives each to one owner."""
    for device in devices:
        for mate in pci.mates(device):
            shares = f"{device.address} shares IOMMU group {device.group} with {mate.address}"
            if mate in offered and mate > device:
                findings.warning(
                    "pci-group-shared",
                    f"{shares}, and guests may get both. While one guest has either, no other "
                    "starts with the second. Offer only one, or move a card to another slot.",
                )
            elif mate not in offered and not (mate.driver or "vfio").startswith(_YIELDING):
                findings.warning(
                    "pci-group-shared",
                    f"{shares}, which the driver {mate.driver} holds, so no guest starts with it. "
                    f"Run `driverctl set-override {mate.address} vfio-pci`, and survey again.",
                )
