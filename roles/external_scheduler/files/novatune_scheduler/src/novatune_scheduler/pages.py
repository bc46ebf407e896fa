"""A host's hugepages, and whether a request's guests will get them."""

from __future__ import annotations

from typing import Any, NamedTuple

from nova.virt import hardware

from .base import HostState, RequestSpec

# Base pages are no larger on any processor.
_SMALL_KB = 64


class Pages(NamedTuple):
    """In MiB."""

    total: int
    """With those that the host keeps."""
    used: int


class Need:
    """The memory that each guest of a request asks for."""

    def __init__(self, spec: RequestSpec) -> None:
        topology = spec.numa_topology if "numa_topology" in spec else None
        cells = topology.cells if topology else ()
        sizes = {cell.pagesize if "pagesize" in cell else None for cell in cells}
        self.on_hugepages = bool(sizes) and all(map(_is_huge, sizes))
        self.mb: int = spec.flavor.memory_mb
        self._either = topology.obj_clone() if topology and hardware.MEMPAGES_ANY in sizes else None
        self._devices = spec.pci_requests if self._either and "pci_requests" in spec else None
        self._filled: dict[str, Any] = {}
        """By host, its nodes with this request's guests of the page size `any`."""

    def pages_of(self, host: HostState) -> Pages:
        nodes = self._nodes(host)
        total = used = 0
        for cell in nodes.cells if nodes else ():
            for pages in cell.mempages:
                size = pages.size_kb
                if size > _SMALL_KB and (count := pages.total):
                    total += size * count
                    used += size * pages.used
        return Pages(total // 1024, used // 1024)

    def gets_hugepages(self, host: HostState, unreported_mb: int = 0) -> bool:
        """With the page size `any`, that depends on the node that Nova picks."""
        fitted = self._fit(host)
        if not fitted:
            return self.on_hugepages
        if not all(_is_huge(cell.pagesize) for cell in fitted.cells):
            return False
        # Guests on their way may take the pages first, and change which node Nova picks.
        return unreported_mb <= 0 or all(
            _free_mb(node, cell.pagesize) >= cell.memory + unreported_mb
            for node in self._nodes(host).cells
            for cell in fitted.cells
        )

    def place(self, host: HostState) -> None:
        """Nova's scheduler gives all guests the first one's page size. A compute node does not."""
        if fitted := self._fit(host):
            nodes = hardware.numa_usage_from_instance_numa(self._nodes(host), fitted)
            self._filled[host.uuid] = nodes

    def _nodes(self, host: HostState) -> Any:
        return self._filled.get(host.uuid, host.numa_topology)

    def _fit(self, host: HostState) -> Any:
        if not self._either or not host.numa_topology:
            return None
        candidates = host.allocation_candidates
        return hardware.numa_fit_instance_to_host(
            self._nodes(host),
            self._either.obj_clone(),
            provider_mapping=candidates[0].get("mappings") if candidates else None,
            limits=host.limits.get("numa_topology"),
            pci_requests=self._devices.requests if self._devices else None,
            pci_stats=host.pci_stats,
        )


def _free_mb(node: Any, size_kb: int) -> int:
    return sum(int(pages.free_kb) for pages in node.mempages if pages.size_kb == size_kb) // 1024


def _is_huge(size: int | None) -> bool:
    return size == hardware.MEMPAGES_LARGE or (size or 0) > _SMALL_KB
