"""Write device_spec and alias, so that the operator's own lines stay in force."""

import json
from collections.abc import Iterable

from ...base.findings import Findings
from ...host.passthrough import Line, Passthrough, meaning, spelt
from ...host.pci import Device
from .variables import PCI_DEVICES, Wanted


def spec_line(device: Device) -> str:
    """By address, so that no later card is offered unseen, and by ID, since addresses can shift."""
    return json.dumps(_ids(device.id) | {"address": device.address})


def alias_line(wanted: Wanted, device: Device) -> str:
    policy = {"numa_policy": wanted.numa_policy} if wanted.numa_policy else {}
    return json.dumps({"name": wanted.name, **_ids(wanted.id), "device_type": device.type} | policy)


def _ids(pair: str) -> dict[str, str]:
    return dict(zip(("vendor_id", "product_id"), pair.split(":"), strict=True))


def missing_aliases(ours: Iterable[str], theirs: Passthrough, findings: Findings) -> list[str]:
    """Nova joins the lines of one name, or stops at them, so none is written a second time."""
    missing = []
    for text in ours:
        alias = Line("", json.loads(text))
        namesakes = theirs.by_name.get(alias.name)
        if not namesakes:
            missing.append(text)
        elif meaning(namesakes) != meaning([alias]):
            findings.error(
                "pci-alias-differs",
                f"{namesakes[0].place} has the alias {spelt(namesakes[0].fields)}, and "
                f"{PCI_DEVICES.name} gives {spelt(alias.fields)}. Remove that line, or give the "
                "entry another name.",
            )
    return missing
