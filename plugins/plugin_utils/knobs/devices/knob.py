"""PCI devices that guests may have. libvirt takes each from its driver when a guest starts."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ....module_utils.parameters import ALIAS, DEVICE_SPEC, INTEL_IOMMU
from ...base.filters import PCI
from ...base.words import some
from ...host import mediated, passthrough
from ...host.audit import Audited
from ...host.context import Context
from ...host.pci import Device
from ...host.state import HostState
from ...host.today import LeftOut, Offer, Today
from ...kolla.lists import ListWriter
from ...kolla.overlays import compute_file
from ...live import boot
from ...live.checks import REBOOT, Check, drift, judged, unknown
from ...live.subject import Subject
from ...variables.model import Intent
from ..knob import Knob
from ..storage.variables import DEVICES as SSD_DEVICES
from .adopt import adopt_devices
from .audit import audit_devices
from .choice import check_groups, choose
from .iommu import plan_iommu
from .lines import alias_line, missing_aliases, spec_line
from .variables import PCI_DEVICES

_CHECK = "pci-devices"
_STORAGE_CLASS = "01"


@dataclass(frozen=True)
class DevicePlan:
    found: Mapping[str, list[Device]] = field(default_factory=dict)
    """By name, for the entries whose device the host has."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """The line for each of those names, which nova-api needs too."""
    waits: bool = False
    """Whether they are kept from guests until a survey shows the IOMMU."""
    leaves_unseen: bool = False

    @property
    def devices(self) -> list[Device]:
        return sorted({device for alike in self.found.values() for device in alike})


class Devices(Knob[DevicePlan]):
    variables = (PCI_DEVICES,)
    checks = (_CHECK,)

    def concerns_nova(self, intent: Intent) -> bool:
        return bool(intent[PCI_DEVICES])

    def plan(self, host: Context) -> DevicePlan:
        if host.intent[PCI_DEVICES]:
            return _plan(host)
        return DevicePlan(leaves_unseen=not host.survey.pci and "[pci]" in host.old_block)

    def disruptions(self, plan: DevicePlan) -> Iterator[str]:
        """With a survey that shows the devices, staging knows which guests have them."""
        if plan.leaves_unseen:
            yield "PCI devices that the survey does not show would be taken from its guests"

    def audit(self, host: Audited) -> None:
        audit_devices(host)

    def adopt(self, host: Today) -> Iterator[Offer | LeftOut]:
        return adopt_devices(host)

    def verify(self, plan: DevicePlan, host: Subject) -> Iterator[Check]:
        if plan.found:
            yield _verify(plan, host)

    def describe(self, plan: DevicePlan) -> dict[str, Any]:
        keys = ("address", "id", "type", "node")
        found = {
            name: [{key: getattr(device, key) for key in keys} for device in alike]
            for name, alike in plan.found.items()
        }
        return {"pci_devices": found} if found else {}

    def cells(self, plan: DevicePlan) -> dict[str, str]:
        return {"Devices": _counted(plan)} if plan.found else {}

    def found_cells(self, state: HostState) -> dict[str, str]:
        lines, pci = state.passthrough, state.survey.pci
        if not lines.known or (lines.specs and pci is None):
            return {"Devices": "?"}
        offered = Counter(min(names, default="unnamed") for names in lines.offered(pci).values())
        return {"Devices": ", ".join(f"{n} x {name}" for name, n in offered.items()) or "none"}


def _plan(host: Context) -> DevicePlan:
    pci, findings = host.survey.pci, host.findings
    if pci is None:
        findings.refuse(
            "pci-unknown",
            f"{PCI_DEVICES.name} is set, and the survey does not show the host's PCI devices. Run "
            "novatune.compute.survey on the live host.",
        )
    theirs, pci = passthrough.read(host.operators), mediated.with_vgpus(pci, host.operators)
    found, aliases = {}, {}
    for wanted in host.intent[PCI_DEVICES]:
        if devices := choose(wanted, pci, passthrough.with_kollas(theirs, pci), findings):
            found[wanted.name], aliases[wanted.name] = devices, alias_line(wanted, devices[0])
    findings.stop_if_refused()
    if not found:
        return DevicePlan()
    plan = DevicePlan(found, aliases, waits=not pci.has_iommu)
    plan_iommu(host, pci)
    check_groups(plan.devices, plan.devices, pci, findings)
    if plan.waits:
        findings.warning(
            "iommu-pending",
            f"Guests cannot get {' or '.join(found)} yet, because the host runs without an IOMMU, "
            "whose groups tell which devices are safe to give away. Run rollout. Or run tune, "
            "reboot the host and run site.",
        )

    host.scheduler_filters.append(PCI)
    ready = [] if plan.waits else _beside_storage(host, plan.devices)
    new = [device for device in ready if not theirs.spec_for(device, pci)]
    writer = ListWriter(host.tree, host.operators, compute_file(host.name), findings)
    for option, lines in (
        (DEVICE_SPEC, list(map(spec_line, new))),
        (ALIAS, missing_aliases(aliases.values(), theirs, findings)),
    ):
        if lines:
            host.set(option, *writer.displaced_json(option, host.variables), *lines)
    return plan


def _beside_storage(host: Context, devices: list[Device]) -> list[Device]:
    """A disk that `tune` has yet to take for local storage looks free."""
    disks = [device for device in devices if device.pci_class.startswith(_STORAGE_CLASS)]
    if not disks or not host.intent[SSD_DEVICES] or host.survey.storage.filesystem:
        return devices
    host.findings.warning(
        "storage-not-mounted",
        f"Guests cannot get {some([disk.address for disk in disks])} yet, because one of those "
        f"disks may be among {SSD_DEVICES.name}. Run novatune.compute.site on this host.",
    )
    return [device for device in devices if device not in disks]


def _counted(plan: DevicePlan) -> str:
    return ", ".join(f"{len(alike)} x {name}" for name, alike in plan.found.items())


def _verify(plan: DevicePlan, host: Subject) -> Check:
    pci, planned = host.live.survey.pci, _counted(plan)
    if pci is None:
        return unknown(_CHECK, planned, "sysfs does not show the PCI devices")
    for device in plan.devices:
        live = pci.devices.get(device.address)
        if not live or (live.id, live.type) != (device.id, device.type):
            there = f"{live.id} of {live.type}" if live else "no device"
            cause = drift("The hardware has changed. Look at `lspci -nn` there, and run site.")
            return judged(_CHECK, planned, f"{device.address} has {there}", cause)
        if why := pci.why_needed(live):
            cause = drift("Free the device, or leave it out with `addresses` and run site.")
            return judged(_CHECK, planned, f"{device.address} {why}", cause)
    if not pci.has_iommu:
        lost = REBOOT if plan.waits and not host.tuning.kernel_args else None
        cause = boot.pending(host, INTEL_IOMMU.name) or lost or drift("Check the firmware.")
        return judged(_CHECK, planned, "there is no IOMMU", cause)
    if plan.waits:
        cause = drift("The host was surveyed before its IOMMU was on. Run site, and deploy Nova.")
        return judged(_CHECK, planned, "the plan does not offer them yet", cause)
    return judged(_CHECK, planned, planned, None)


PCI_PASSTHROUGH = Devices()
