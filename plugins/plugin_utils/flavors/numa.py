"""Fill a host's NUMA nodes with like guests, choosing for each as Nova does by default."""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

from ..host.pools import SMALL_KB
from .devices import Stock
from .keys import PageSize
from .rules import Cell, Request
from .shape import HostShape, NodeShape


class Shortage(NamedTuple):
    """What one node lacks for one node of a guest."""

    resource: str
    needed: int
    available: int
    size_kb: int = 0
    """Of the pages, where those are the resource."""

    def nearness(self) -> tuple[bool, bool, float]:
        """CPUs are looked at first, so a node that lacks memory has those."""
        return "CPU" not in self.resource, "shared" in self.resource, self.available / self.needed


@dataclass
class _Node:
    shape: NodeShape
    free_threads: list[int]
    """By core."""
    free_kb: dict[int, int]
    """By page size, the largest first."""
    used_vcpus: int
    used_mb: int

    def left(self) -> NodeShape:
        shape = self.shape
        return replace(
            shape,
            dedicated_cores=tuple(filter(None, self.free_threads)),
            pages=tuple((size, self.free_kb.get(size, 0) // size) for size, _ in shape.pages),
            ordinary_kept_mb=shape.ordinary_mb - self.free_kb[SMALL_KB] // 1024,
            used_vcpus=self.used_vcpus,
            used_mb=self.used_mb,
        )


@dataclass
class Filling:
    host: HostShape
    request: Request
    shortages: list[list[Shortage | None]] = field(default_factory=list)
    """After a guest was turned away: by node of the guest, what each node of the host lacks."""
    lacking_alias: str | None = None
    """After a guest was turned away by nodes that have all but this device."""

    def __post_init__(self) -> None:
        self._nodes = [
            _Node(
                node,
                list(node.dedicated_cores),
                {size: size * count for size, count in sorted(node.pages, reverse=True) if count}
                | {SMALL_KB: (node.ordinary_mb - node.ordinary_kept_mb) * 1024},
                node.used_vcpus,
                node.used_mb,
            )
            for node in self.host.nodes
        ]
        self._sizes: list[PageSize | None] = []
        self._stock = Stock(self.host, self.request)

    @property
    def page_size(self) -> PageSize | None:
        """What the last guest got."""
        return self._sizes[0]

    def left(self) -> HostShape:
        devices = self.host.devices and tuple(self._stock.free)
        return replace(self.host, nodes=tuple(node.left() for node in self._nodes), devices=devices)

    def add_guest(self) -> bool:
        cells, places = self.request.cells, self._in_order_of_choice()
        nodes, self.lacking_alias = [self._nodes[place] for place in places], None
        self._sizes = [self.request.page_size] * len(cells)

        @cache
        def shortage(cell: int, node: int) -> Shortage | None:
            return self._shortage(cell, nodes[node])

        @cache
        def assign(taken: frozenset[int]) -> tuple[int, ...] | None:
            if len(taken) == len(cells):
                if self.request.devices and (
                    alias := self._stock.lacks([places[n] for n in taken])
                ):
                    self.lacking_alias = alias
                    return None
                return ()
            for node in range(len(nodes)):
                if node not in taken and not shortage(len(taken), node):
                    rest = assign(taken | {node})
                    if rest is not None:
                        return (node, *rest)
            return None

        chosen = assign(frozenset())
        if chosen is None:
            self.shortages = [
                [shortage(cell, node) for node in range(len(nodes))] for cell in range(len(cells))
            ]
            return False
        for index, node in enumerate(chosen):
            self._place(index, nodes[node])
        self._stock.take([places[node] for node in chosen])
        return True

    def short_beside(self, alias: str) -> list[Shortage]:
        """After a guest was turned away: what the nodes lack that have such a device free."""
        return [
            shortage
            for by_node in self.shortages
            for place, shortage in zip(self._in_order_of_choice(), by_node, strict=True)
            if shortage and self._stock.on(place, alias)
        ]

    def _in_order_of_choice(self) -> list[int]:
        """Nodes with devices are kept for the guests that ask for one. Then the least used."""

        def rank(place: int) -> tuple[int, int, int]:
            node, devices = self._nodes[place], self._stock.on(place) if self._stock.free else 0
            return (
                -devices if self.request.devices else devices,
                -sum(node.free_threads) if self.request.pcpus else node.used_vcpus,
                node.used_mb - node.shape.memory_mb,
            )

        places = list(range(len(self._nodes)))
        return places if len(places) <= len(self.request.cells) else sorted(places, key=rank)

    def _shortage(self, index: int, node: _Node) -> Shortage | None:
        cell = self.request.cells[index]
        lacks_pages = self._choose_pages(index, node)
        return self._lacks_dedicated(index, node) or self._lacks_shared(cell, node) or lacks_pages

    def _choose_pages(self, index: int, node: _Node) -> Shortage | None:
        """Nova keeps to the first size that it finds, even if that node then lacks the CPUs."""
        memory_mb, asked = self.request.cells[index].memory_mb, self._sizes[index]
        if asked in (None, "small", SMALL_KB):
            overcommits = asked is None and not self.request.pcpus
            free_mb = node.shape.ordinary_mb if overcommits else node.free_kb[SMALL_KB] // 1024
            return _short("MiB of ordinary memory", memory_mb, free_mb)
        sizes = [size for size in node.free_kb if size > SMALL_KB or asked == "any"]
        whole = [size for size in sizes if memory_mb * 1024 % size == 0]
        candidates = [asked] if isinstance(asked, int) else whole
        for size in candidates:
            if node.free_kb.get(size, 0) >= memory_mb * 1024:
                self._sizes[index] = size
                return None
        if not candidates:
            return Shortage("MiB of hugepages", memory_mb, 0)
        size = max(candidates, key=lambda size: node.free_kb.get(size, 0))
        return Shortage("pages", memory_mb * 1024 // size, node.free_kb.get(size, 0) // size, size)

    def _lacks_dedicated(self, index: int, node: _Node) -> Shortage | None:
        pinned, policy = self.request.cells[index].pinned, self.request.thread_policy
        emulator = self.request.emulator_cpu and index == 0
        if not pinned and (emulator or policy == "isolate"):
            return Shortage("pinned vCPU of the guest", 1, 0)
        lacking = _short("dedicated CPUs", pinned + emulator, sum(node.free_threads))
        if policy == "require" and not lacking:
            paired = _capacities(node.free_threads, least=2).values()
            return _short("dedicated CPUs with siblings", max(pinned, 1), max(paired, default=0))
        return lacking

    def _lacks_shared(self, cell: Cell, node: _Node) -> Shortage | None:
        if not self.request.vcpus:
            return None
        shape, host = node.shape, self.host
        free_vcpus = int(shape.shared_cpus * host.cpu_ratio) - node.used_vcpus
        free_mb = int(shape.memory_mb * host.ram_ratio) - node.used_mb
        # A guest is never overcommitted against itself.
        lacking = _short("shared CPUs", cell.floating, min(shape.shared_cpus, free_vcpus))
        return lacking or _short("MiB of memory", cell.memory_mb, free_mb)

    def _place(self, index: int, node: _Node) -> None:
        cell, size = self.request.cells[index], self._sizes[index]
        size_kb = size if isinstance(size, int) else SMALL_KB
        node.free_kb[size_kb] -= cell.memory_mb * 1024
        node.used_mb += cell.memory_mb
        node.used_vcpus += cell.floating
        free = node.free_threads
        # As many threads of each core as there are enough such cores for, or else any threads.
        enough = [threads for threads, most in _capacities(free).items() if most >= cell.pinned]
        _take(free, cell.pinned, max(enough, default=None))
        _take(free, int(self.request.emulator_cpu and index == 0), None)


def _short(resource: str, needed: int, available: int) -> Shortage | None:
    return Shortage(resource, needed, max(available, 0)) if needed > max(available, 0) else None


def _capacities(free: list[int], least: int = 1) -> dict[int, int]:
    """How many vCPUs can be pinned, by the number of threads taken from each core."""
    return {
        threads: threads * sum(left >= threads for left in free)
        for threads in range(least, max(free, default=0) + 1)
    }


def _take(free: list[int], count: int, per_core: int | None) -> None:
    for core, left in enumerate(free):
        if count and left >= (per_core or 1):
            taken = min(count, per_core or left)
            free[core] -= taken
            count -= taken
