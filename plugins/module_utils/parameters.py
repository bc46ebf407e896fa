"""The table of parameters: nova-compute's options and the kernel's arguments that we know.

A knob can set only these. The survey saves them, and the impact, the audit, `verify` and the report
go through them. Our block in an overlay has its options in this order.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

KERNEL = "kernel"
"""The section of the kernel's arguments."""

Step = Literal["nothing", "restart", "drain", "reboot"]
STEPS: tuple[Step, ...] = ("nothing", "restart", "drain", "reboot")
"""Each includes the one before. `drain` is a restart of Nova on a host without guests."""


@dataclass(frozen=True, eq=False)
class Parameter:
    section: str
    name: str
    kind: Literal["text", "names", "switch", "count", "ratio", "cpus", "pages", "json", "topology"]
    """How its values are read and compared. `topology` changes what hardware the kernel finds."""
    takes: Step
    """The least that a change of it takes."""
    default: str = ""
    choices: tuple[str, ...] = ()
    by_kolla: tuple[str, ...] = ()
    """The values that Kolla's own template may write where no overlay sets it."""
    has_namesakes: bool = False
    """Whether other sections have options of this name, which are then not misplaced."""


_CPU_MODES = ("host-model", "host-passthrough", "custom", "none")
_BACKENDS = ("raw", "flat", "qcow2", "lvm", "rbd", "ploop", "default")

RESERVED_MEMORY = Parameter("DEFAULT", "reserved_host_memory_mb", "count", "restart", "512")
RESERVED_CPUS = Parameter("DEFAULT", "reserved_host_cpus", "count", "restart", "0")
PIN_SET = Parameter("DEFAULT", "vcpu_pin_set", "cpus", "restart")
RESERVED_PAGES = Parameter("DEFAULT", "reserved_huge_pages", "pages", "restart")
CPU_RATIO = Parameter("DEFAULT", "cpu_allocation_ratio", "ratio", "restart")
RAM_RATIO = Parameter("DEFAULT", "ram_allocation_ratio", "ratio", "restart")
INITIAL_CPU_RATIO = Parameter("DEFAULT", "initial_cpu_allocation_ratio", "ratio", "restart", "4.0")
INITIAL_RAM_RATIO = Parameter("DEFAULT", "initial_ram_allocation_ratio", "ratio", "restart", "1.0")
SHARED_SET = Parameter("compute", "cpu_shared_set", "cpus", "restart")
DEDICATED_SET = Parameter("compute", "cpu_dedicated_set", "cpus", "restart")
RBD_DOWNLOAD = Parameter("glance", "enable_rbd_download", "switch", "restart", "false")
RBD_USER = Parameter("glance", "rbd_user", "text", "restart", has_namesakes=True)
RBD_POOL = Parameter("glance", "rbd_pool", "text", "restart", has_namesakes=True)
RBD_CEPH_CONF = Parameter("glance", "rbd_ceph_conf", "text", "restart", has_namesakes=True)
CPU_MODE = Parameter(
    "libvirt", "cpu_mode", "text", "restart", choices=_CPU_MODES, by_kolla=_CPU_MODES
)
CPU_MODELS = Parameter("libvirt", "cpu_models", "names", "restart")
CPU_FLAGS = Parameter("libvirt", "cpu_model_extra_flags", "names", "restart")
POWER_MANAGEMENT = Parameter("libvirt", "cpu_power_management", "switch", "restart", "false")
POWER_STRATEGY = Parameter(
    "libvirt",
    "cpu_power_management_strategy",
    "text",
    "restart",
    "cpu_state",
    choices=("cpu_state", "governor"),
)
IMAGES_TYPE = Parameter(
    "libvirt", "images_type", "text", "drain", "default", choices=_BACKENDS, by_kolla=("rbd",)
)
DEVICE_SPEC = Parameter("pci", "device_spec", "json", "restart")
ALIAS = Parameter("pci", "alias", "json", "restart", has_namesakes=True)

DEFAULT_PAGE_SIZE = Parameter(KERNEL, "default_hugepagesz", "pages", "reboot")
PAGE_SIZE = Parameter(KERNEL, "hugepagesz", "pages", "reboot")
PAGE_COUNT = Parameter(KERNEL, "hugepages", "pages", "reboot")
TRANSPARENT_HUGEPAGE = Parameter(KERNEL, "transparent_hugepage", "text", "reboot")
ISOLCPUS = Parameter(KERNEL, "isolcpus", "cpus", "reboot")
NOHZ_FULL = Parameter(KERNEL, "nohz_full", "cpus", "reboot")
RCU_NOCBS = Parameter(KERNEL, "rcu_nocbs", "cpus", "reboot")
IRQAFFINITY = Parameter(KERNEL, "irqaffinity", "cpus", "reboot")
INTEL_IOMMU = Parameter(KERNEL, "intel_iommu", "names", "reboot")
IOMMU = Parameter(KERNEL, "iommu", "names", "reboot")
IOMMU_PASSTHROUGH = Parameter(KERNEL, "iommu.passthrough", "count", "reboot")
MAXCPUS = Parameter(KERNEL, "maxcpus", "topology", "reboot")
MEM = Parameter(KERNEL, "mem", "topology", "reboot")
NOSMP = Parameter(KERNEL, "nosmp", "topology", "reboot")
NR_CPUS = Parameter(KERNEL, "nr_cpus", "topology", "reboot")
NUMA = Parameter(KERNEL, "numa", "topology", "reboot")
POSSIBLE_CPUS = Parameter(KERNEL, "possible_cpus", "topology", "reboot")

TABLE = tuple(row for row in list(globals().values()) if isinstance(row, Parameter))
OPTIONS = tuple(row for row in TABLE if row.section != KERNEL)

# What a survey without `looked_for` has looked for. It never changes, so add no row here.
FIRST_LOOKED_FOR = {
    "DEFAULT": "cpu_allocation_ratio initial_cpu_allocation_ratio initial_ram_allocation_ratio "
    "ram_allocation_ratio reserved_host_cpus reserved_host_memory_mb reserved_huge_pages "
    "vcpu_pin_set",
    "compute": "cpu_dedicated_set cpu_shared_set",
    "libvirt": "cpu_mode cpu_model_extra_flags cpu_models cpu_power_management "
    "cpu_power_management_strategy images_type",
    KERNEL: "default_hugepagesz hugepages hugepagesz irqaffinity isolcpus maxcpus mem nohz_full "
    "nosmp nr_cpus numa possible_cpus rcu_nocbs transparent_hugepage",
}


def names(section: str, kind: str | None = None) -> frozenset[str]:
    return frozenset(
        row.name for row in TABLE if row.section == section and kind in (None, row.kind)
    )
