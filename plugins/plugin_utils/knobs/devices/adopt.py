"""The entries that say what hand-made lines of device_spec and alias say."""

from collections.abc import Iterator

from ...host.today import LeftOut, Offer, Today
from ...variables.flavor_model import DEVICE_NAME
from .variables import PCI_DEVICES

_PLAIN = {"name", "vendor_id", "product_id", "device_type", "numa_policy", "capability_type"}


def adopt_devices(host: Today) -> Iterator[Offer | LeftOut]:
    lines, pci = host.written.passthrough, host.survey.pci
    if not pci:
        if lines.specs:
            yield LeftOut("the PCI devices", "The survey does not show them. Survey the live host.")
        return
    entries = []
    for name, aliases in lines.by_name.items():
        devices = [device for device, names in host.written.offered.items() if name in names]
        # Hosts without the device often share the overlay.
        if not devices:
            continue
        fields, ids = aliases[0].fields, {device.id for device in devices}
        if (
            len(aliases) > 1
            or len(ids) > 1
            or fields.keys() - _PLAIN
            or not DEVICE_NAME.fullmatch(name)
        ):
            yield LeftOut(
                f"the PCI alias {name}",
                f"{aliases[0].place} has more than a name, one id and a NUMA policy, which is all "
                "that novatune_pci_devices can express. Your line stays in force.",
            )
            continue
        entry: dict[str, object] = {"name": name, "id": devices[0].id}
        if sum(device.id in ids for device in pci.devices.values()) > len(devices):
            entry["addresses"] = [device.address for device in devices]
        if "numa_policy" in fields:
            entry["numa_policy"] = fields["numa_policy"]
        entries.append(entry)
    if entries:
        yield Offer("the PCI devices", {PCI_DEVICES: entries})
