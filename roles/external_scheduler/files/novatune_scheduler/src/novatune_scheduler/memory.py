"""Admit a guest without hugepages only where ordinary memory is left for it.

Placement counts hugepages as memory. So on a host that has some, the limit is

    (memory - reserve - hugepages) x allocation ratio >= Placement's use - hugepages in use

Placement's use includes what any scheduler has claimed and no compute node has reported yet.
"""

from __future__ import annotations

import math
import random
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from nova.virt import hardware

from . import claims, process
from .base import HostState, RequestSpec
from .claims import MEMORY
from .process import LOG

NAME = "OrdinaryMemoryFilter"
_ATTEMPTS = 6
_FIRST_PAUSE = 0.1
_LOCKS = 64
_FORGET_TIME = 600.0
# Base pages are no larger on any processor.
_SMALL_KB = 64
_NO_PAGES = -math.inf
"""The floor of a host without hugepages."""


class _Need:
    """The memory that each guest of a request asks for."""

    def __init__(self, spec: RequestSpec) -> None:
        topology = spec.numa_topology if "numa_topology" in spec else None
        cells = topology.cells if topology else ()
        sizes = {cell.pagesize if "pagesize" in cell else None for cell in cells}
        self.on_hugepages = bool(sizes) and all(map(_is_huge, sizes))
        self.either = topology.obj_clone() if topology and hardware.MEMPAGES_ANY in sizes else None
        self.mb: int = spec.flavor.memory_mb

    def gets_hugepages(self, host: HostState) -> bool:
        """With the page size `any`, that depends on the node that Nova picks."""
        if not self.either:
            return self.on_hugepages
        fitted = hardware.numa_fit_instance_to_host(
            host.numa_topology, self.either.obj_clone(), None, host.limits.get("numa_topology")
        )
        return bool(fitted) and all(_is_huge(cell.pagesize) for cell in fitted.cells)


class _Request:
    """What one request knows. It hangs on the RequestSpec, which Nova neither stores nor sends."""

    summaries: Mapping[str, Any] | None = None
    hosts: Sequence[HostState] = ()
    """Those that have passed, if their claims are to be checked."""
    _need: _Need | None = None

    @classmethod
    def of(cls, spec: RequestSpec) -> _Request:
        request: _Request | None = getattr(spec, "novatune_memory", None)
        if request is None:
            request = spec.novatune_memory = cls()
        return request

    def need(self, spec: RequestSpec) -> _Need:
        """Call it before the first claim, after which Nova overwrites the request's topology."""
        self._need = self._need or _Need(spec)
        return self._need

    def summary(self, host: HostState) -> Any:
        return self.summaries.get(host.uuid) if self.summaries else None


class Guard:
    def __init__(self, shadow: bool) -> None:
        self._shadow = shadow
        self._seen: dict[str, tuple[int, object, float]] = {}
        """By host: its free memory and the time of its report, and what was then left."""
        self._floors: dict[str, float] = {}
        """By host: the free memory beyond which all is ordinary, whatever its guests are."""
        self._forget_at = 0.0
        self._turns = [process.Lock() for _ in range(_LOCKS)]

    def note_summaries(self, spec: RequestSpec, summaries: Mapping[str, Any] | None) -> None:
        """Placement's answer to this request, which Nova does not show to filters."""
        _Request.of(spec).summaries = summaries

    def run(self, hosts: list[HostState], spec: RequestSpec) -> list[HostState]:
        try:
            request = _Request.of(spec)
            full = self._full(hosts, request, spec)
        except Exception:
            process.warn(NAME, "Unexpected error, so %s passes all hosts", NAME, traceback=True)
            return hosts
        if full:
            log = LOG.info if self._shadow or len(full) == len(hosts) else LOG.debug
            log(
                "%s %s %d of %d hosts for %s, which needs %d MiB of ordinary memory: %s",
                NAME,
                "(shadow) would refuse" if self._shadow else "refuses",
                len(full),
                len(hosts),
                spec.instance_uuid if "instance_uuid" in spec else "a request",
                request.need(spec).mb,
                process.some([host.host for host in full]),
            )
        if self._shadow:
            return hosts
        if full:
            refused = set(full)
            hosts = [host for host in hosts if host not in refused]
        request.hosts = hosts
        return hosts

    def _full(
        self, hosts: list[HostState], request: _Request, spec: RequestSpec
    ) -> list[HostState]:
        """To read a host's pages takes long, so that is left out where it cannot matter.

        Should such a host have filled up meanwhile, the check of the claim says so.
        """
        if (now := process.now()) > self._forget_at:
            self._floors, self._seen, self._forget_at = {}, {}, now + _FORGET_TIME
        # Without Placement's answer, no check of the claim follows.
        floors = self._floors if request.summaries else {}
        hosts = [host for host in hosts if floors.get(host.uuid) is not _NO_PAGES]
        if not hosts or (need := request.need(spec)).on_hugepages:
            return []
        mb, full = need.mb, []
        for host in hosts:
            if host.free_ram_mb - mb >= floors.get(host.uuid, math.inf):
                continue
            try:
                if self._left_mb(host, mb, request) < mb and not need.gets_hugepages(host):
                    full.append(host)
            except Exception:
                process.warn(
                    NAME, "%s cannot judge %s, which passes", NAME, host.host, traceback=True
                )
        return full

    def _left_mb(self, host: HostState, wanted: int, request: _Request) -> float:
        free, last = host.free_ram_mb, self._seen.get(host.uuid)
        if last and last[0] == free and last[1] == host.updated and last[2] >= wanted:
            return last[2]
        paged, paged_used = _hugepages_mb(host)
        if not paged:
            self._floors[host.uuid] = _NO_PAGES
            return math.inf
        left = _unpaged_mb(host, paged, request.summary(host)) + paged_used
        self._seen[host.uuid] = (free, host.updated, left)
        self._floors[host.uuid] = free - left + paged_used
        return left

    def claim(self, spec: RequestSpec, claim: claims.Claim, make: Callable[[], bool]) -> bool:
        """Let Nova make its claim, and take it back if it has overfilled the host.

        Of two schedulers that race for the last room, the later one sees both claims. If both do,
        both step back, and try again after a pause of chance.
        """
        try:
            request = _Request.of(spec)
            host = next((host for host in request.hosts if host.uuid in claim.providers), None)
            need = request.need(spec)
            left = _room(need, request.summary(host), host, claim) if host else None
        except Exception:
            _unchecked()
            host = left = None
        if not (host and left):
            return make()
        self._seen.pop(host.uuid, None)
        self._floors.pop(host.uuid, None)
        for attempt in range(_ATTEMPTS):
            if attempt:
                time.sleep(random.uniform(0, _FIRST_PAUSE * 2**attempt))
            with self._turns[hash(host.uuid) % _LOCKS]:
                try:
                    if left() < need.mb:
                        break
                    former = claim.held()
                except Exception:
                    _unchecked()
                    return make()
                if not make():
                    return False
                try:
                    if left() >= 0:
                        return True
                    claim.restore(former)
                except Exception:
                    _unchecked()
                    # The claim may be gone or not. To make it again is right in both cases.
                    return make()
        LOG.info("%s refuses %s for %s: other guests were faster", NAME, host.host, claim.consumer)
        return False


def _unpaged_mb(host: HostState, paged: int, summary: Any) -> float:
    """Return the ordinary memory that would be left if all guests were in it."""
    free, total = host.free_ram_mb, host.total_usable_ram_mb
    if not summary:
        return float(free - paged + ((host.ram_allocation_ratio or 1) - 1) * (total - paged))
    # A summary names neither the reserve nor the ratio, which may not be the host's own. While
    # guests are on their way, this errs towards room.
    memory = summary["resources"][MEMORY]
    usable = min(free + memory["used"], total)
    return float(memory["capacity"] * (usable - paged) // usable - memory["used"])


def _room(
    need: _Need, summary: Any, host: HostState, claim: claims.Claim
) -> Callable[[], int] | None:
    """Return a way to ask Placement how much ordinary memory is left, if that matters here."""
    paged, paged_used = _hugepages_mb(host)
    if not paged or need.gets_hugepages(host):
        return None
    inventory = claim.inventory(host.uuid)
    usable = inventory["total"] - inventory["reserved"]
    limit = int((usable - paged) * inventory["allocation_ratio"])

    def left() -> int:
        used = claim.used_mb(host.uuid)
        if summary:
            # For the next guest of a multi-create.
            summary["resources"][MEMORY]["used"] = used
        # A guest that has just left Placement still counts among the hugepages in use.
        return limit - max(used, int(usable - host.free_ram_mb)) + paged_used

    return left


def _unchecked() -> None:
    process.warn("claim", "%s cannot check a claim, so it stands", NAME, traceback=True)


def _is_huge(size: int | None) -> bool:
    return size == hardware.MEMPAGES_LARGE or (size or 0) > _SMALL_KB


def _hugepages_mb(host: HostState) -> tuple[int, int]:
    """Return all of them, with those that the host keeps, and those that guests use."""
    total = used = 0
    for cell in host.numa_topology.cells if host.numa_topology else ():
        for pages in cell.mempages:
            size = pages.size_kb
            if size > _SMALL_KB and (count := pages.total):
                total += size * count
                used += size * pages.used
    return total // 1024, used // 1024
