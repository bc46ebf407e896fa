"""The kernel's arguments without which no guest can have a device."""

from ....module_utils.boot import cmdline
from ....module_utils.parameters import INTEL_IOMMU, IOMMU, IOMMU_PASSTHROUGH
from ...host.context import Context
from ...host.pci import Pci
from ..kernel_args.knob import EXTRA
from .variables import PCI_DEVICES

_NEEDS = f"{PCI_DEVICES.name} needs the IOMMU"


def plan_iommu(host: Context, pci: Pci) -> None:
    """Only Intel's may need switching on. A host whose IOMMU works gets no reason to reboot."""
    kernel, is_intel = host.survey.kernel, host.survey.processor.vendor == "GenuineIntel"
    running, others = kernel.running_args or (), (*kernel.foreign_boot_args, *host.intent[EXTRA])
    switches = (IOMMU.name, INTEL_IOMMU.name if is_intel else "amd_iommu")
    for arg in cmdline.saying("off", others, *switches):
        where = EXTRA.name if arg in host.intent[EXTRA] else "the boot entry"
        host.findings.refuse(
            "iommu-off", f"{_NEEDS}, and {where} has {arg}. Remove that, and survey again."
        )
    switched_on = cmdline.saying("on", running, INTEL_IOMMU.name)
    should_work = (switched_on or not is_intel) and not cmdline.saying("off", running, *switches)
    if not pci.has_iommu and (should_work or pci.iommu_in_firmware is False):
        host.findings.refuse(
            "iommu-off",
            f"{_NEEDS}, and the kernel finds none. Switch VT-d, AMD-Vi or the SMMU on in the "
            "firmware's settings, and survey again.",
        )
    is_ours = cmdline.saying("on", kernel.own_boot_args, INTEL_IOMMU.name)
    by_default = pci.has_iommu and not switched_on and not is_ours
    if not is_intel or by_default or cmdline.saying("on", others, INTEL_IOMMU.name):
        return
    for arg in cmdline.clashes([INTEL_IOMMU.name], others):
        host.findings.refuse(
            "iommu-off", f"{_NEEDS}, and {arg} does not switch it on. Write {arg},on there."
        )
    host.set(INTEL_IOMMU, "on")
    # With this, the host's own disks and network cards go on working without translation.
    is_open = not cmdline.clashes([IOMMU.name, IOMMU_PASSTHROUGH.name], others)
    if is_open and (kernel.has_written(f"{IOMMU.name}=pt") or not is_ours):
        host.set(IOMMU, "pt")
