"""A host as Nova sees it. Like hosts are equal, so work is done once for them all."""

from collections.abc import Callable
from dataclasses import dataclass, field

DEFAULT_CPU_RATIO = 4.0
DEFAULT_RAM_RATIO = 1.0

DeviceShape = tuple[int | None, tuple[tuple[str, str], ...]]
"""A PCI device's place among the nodes, and its aliases with their NUMA policies."""


@dataclass(frozen=True)
class NodeShape:
    memory_mb: int
    """With the hugepages."""
    ordinary_mb: int
    """Without them."""
    dedicated_cores: tuple[int, ...] = ()
    """How many dedicated threads each core has, of those that have any."""
    shared_cpus: int = 0
    pages: tuple[tuple[int, int], ...] = ()
    """The size in KiB, and how many guests may have."""
    ordinary_kept_mb: int = 0
    """What reserved_huge_pages keeps of the small pages, and guests have of them."""
    used_vcpus: int = 0
    used_mb: int = 0


@dataclass(frozen=True)
class HostShape:
    nodes: tuple[NodeShape, ...]
    smt: bool
    reserved_cpus: int = 0
    reserved_mb: int = 0
    cpu_ratio: float = DEFAULT_CPU_RATIO
    ram_ratio: float = DEFAULT_RAM_RATIO
    local_storage: bool = False
    shared_set: bool = True
    """Whether cpu_shared_set is given. Guests float without it too."""
    file_backed_mb: int = 0
    """If not 0, Placement has this in place of the nodes' memory."""
    used_vcpus: int = 0
    used_mb: int = 0
    """What guests hold in Placement, with or without a NUMA topology."""
    used_ordinary_mb: int = 0
    guarded: bool = False
    """Whether the scheduler holds guests without hugepages to the ordinary memory."""
    devices: tuple[DeviceShape, ...] | None = None
    """Those that are free. None is unknown, and then they are not counted."""
    sockets: tuple[int | None, ...] = ()
    """By node, on a host that has devices."""

    @property
    def dedicated_cpus(self) -> int:
        return sum(sum(node.dedicated_cores) for node in self.nodes)

    @property
    def shared_cpus(self) -> int:
        return sum(node.shared_cpus for node in self.nodes)

    @property
    def has_hugepages(self) -> bool:
        return any(count for node in self.nodes for _, count in node.pages)


@dataclass(frozen=True)
class Member:
    """A compute host of the inventory."""

    shape: HostShape | None
    """As planned. None where it is not known, as for a refused host."""
    names: tuple[str, ...] = ()
    """What Nova may call it, the likeliest first."""
    held: bool = False
    """Whether it stays in the aggregates that it is in, whatever its shape."""
    meanwhile: HostShape | None = None
    """What it is instead while its plan waits, for a drain or a mount."""
    room_now: Callable[[], HostShape | None] = field(default=lambda: None, compare=False)
    """What its guests leave of it as it runs. Only a report asks, so it is worked out late."""

    @property
    def present(self) -> HostShape | None:
        return self.meanwhile or self.shape

    @property
    def has_local_disks(self) -> bool:
        """Now or as planned."""
        return any(shape and shape.local_storage for shape in (self.shape, self.meanwhile))
