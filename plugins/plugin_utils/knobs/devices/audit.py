"""What is wrong with the devices that one host offers, whoever has written the lines."""

import difflib

from ...host import mediated
from ...host.audit import Audited
from ...host.passthrough import KOLLAS_PLACE
from .choice import check_groups

_KEYS = ("vendor_id", "product_id", "address", "devname", "physical_network")


def audit_devices(host: Audited) -> None:
    lines, pci, remarks = host.state.passthrough, host.state.survey.pci, host.remarks
    for spec in lines.specs:
        for key in sorted(spec.fields.keys() - _KEYS):
            for meant in difflib.get_close_matches(key.lower(), _KEYS, 1, 0.75):
                remarks.warning(
                    "option-unknown",
                    f"{spec.place} has the key {key}, which Nova takes for a tag, so the line may "
                    f"offer more devices than you mean. Did you mean {meant}?",
                )
    if not lines.specs or not pci:
        return
    pci = mediated.with_vgpus(pci, host.state.merged)
    # A line for Neutron matches the card beside its functions, and ports ask for a function.
    offered = {
        device: line
        for device, aliases in host.state.offered.items()
        if (line := lines.spec_for(device, pci))
        and line.place != KOLLAS_PLACE
        and (aliases or not line.fields.get("physical_network"))
    }
    for device, spec in offered.items():
        if why := pci.why_needed(device):
            remarks.warning(
                "pci-device-needed",
                f"{spec.place} offers {device.address}, which {why}. Name the other "
                "devices by their addresses in that line, or use novatune_pci_devices.",
            )
    if pci.has_iommu:
        asked_for = [device for device in offered if host.state.offered[device]]
        check_groups(asked_for, asked_for, pci, remarks)
    elif offered and not any("iommu=on" in arg for arg in host.state.own_args):
        remarks.warning(
            "iommu-off",
            f"{next(iter(offered.values())).place} offers devices, and the host runs without an "
            "IOMMU, so no guest starts with one. Switch it on in the firmware, and on Intel boot "
            "with intel_iommu=on.",
        )
