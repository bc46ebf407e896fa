"""What the operator asks of one host. None means not managed."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import timedelta
from fractions import Fraction
from typing import Literal

from ...module_utils.boot import cmdline
from ...module_utils.cpuset import CpuSet
from .flavor_model import Flavor, Image

Auto = Literal["auto"]
PerNode = dict[int, int]


@dataclass(frozen=True)
class PageRequest:
    size_kb: int
    pages: Auto | int | PerNode
    host_pages: PerNode


@dataclass(frozen=True)
class Intent:
    """Each field is the variable `novatune_FIELD`."""

    reserved_cpus: Auto | int | None = None
    reserved_spread: bool = True
    reserved_memory_mb: Auto | int | None = None
    typical_guest_memory_mb: int = 4096
    ceph_osds: int | None = None
    dedicated_percent: Fraction | None = None
    cpu_dedicated_set: CpuSet | None = None
    cpu_shared_set: CpuSet | None = None
    isolate_cpus: bool = False
    hugepages: tuple[PageRequest, ...] = ()
    transparent_hugepages: str | None = None
    kernel_args: tuple[str, ...] = ()
    nested: bool | None = None
    local_storage: bool | None = None
    ssd_devices: tuple[str, ...] = ()
    ssd_wipe: tuple[str, ...] = ()
    ssd_filesystem: str = "xfs"
    ssd_raid_level: int | None = None
    scheduler_filters: tuple[str, ...] = ()
    guests_max_age: timedelta = timedelta(hours=1)
    """Zero is no limit."""

    @property
    def wants_cpu_sets(self) -> bool:
        asked = (self.dedicated_percent, self.cpu_dedicated_set, self.cpu_shared_set)
        return any(value is not None for value in asked)

    @property
    def concerns_nova(self) -> bool:
        """Whether the plan changes, or rests on, what nova-compute is told."""
        return (
            self.wants_cpu_sets
            or self.isolate_cpus
            or bool(self.hugepages)
            or bool(self.local_storage or self.ssd_devices)
            or self.reserved_cpus is not None
            or self.reserved_memory_mb is not None
            or any(
                cmdline.key(arg) == "isolcpus" or cmdline.changes_topology(arg)
                for arg in self.kernel_args
            )
        )


@dataclass(frozen=True)
class FleetIntent:
    """What holds for the cloud as a whole, on whichever hosts its variables are set."""

    external_scheduler: bool = False
    external_scheduler_shadow: bool | None = None
    external_scheduler_config_file: str | None = None
    external_scheduler_plugins: tuple[str, ...] = ()
    prometheus_window: str = "3d"
    prometheus_quantile: float = 0.99
    prometheus_overload_percent: Fraction = Fraction(85)
    cloud: str | None = None
    flavors: tuple[Flavor, ...] = ()
    images: tuple[Image, ...] = ()
    aggregates: bool | None = None
    tag_existing_flavors: bool = False
