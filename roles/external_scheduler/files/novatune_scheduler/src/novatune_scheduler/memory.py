"""Admit a guest without hugepages only where ordinary memory is left for it.

Placement counts hugepages as memory. So on a host that has some, the limit is

    (memory - reserve - hugepages) x allocation ratio >= Placement's use - hugepages in use

Placement's use includes what any scheduler has claimed and no compute node has reported yet.
"""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from . import claims, process
from .base import HostState, RequestSpec
from .claims import MEMORY
from .pages import Need, Pages
from .process import LOG

NAME = "OrdinaryMemoryFilter"
_ATTEMPTS = 6
_FIRST_PAUSE = 0.1
_LOCKS = 64
_FORGET_TIME = 600.0
_Check = Callable[..., bool]


class _Reading(NamedTuple):
    pages: Pages
    report: object
    """Stands for the host's report. The pages in use hold only for that one."""


_NO_PAGES = _Reading(Pages(0, 0), None)


class _Request:
    """What one request knows. It hangs on the RequestSpec, which Nova neither stores nor sends."""

    summaries: Mapping[str, Any] = MappingProxyType({})
    hosts: Sequence[HostState] = ()
    """Those that have passed, if their claims are to be checked."""
    _need: Need | None = None

    @classmethod
    def of(cls, spec: RequestSpec) -> _Request:
        request: _Request | None = getattr(spec, "novatune_memory", None)
        if request is None:
            request = spec.novatune_memory = cls()
        return request

    def need(self, spec: RequestSpec) -> Need:
        """Call it before the first claim, after which Nova overwrites the request's topology."""
        self._need = self._need or Need(spec)
        return self._need


class Guard:
    def __init__(self, shadow: bool) -> None:
        self._shadow = shadow
        self._readings: dict[str, _Reading] = {}
        self._forget_at = 0.0
        self._turns = [process.Lock() for _ in range(_LOCKS)]

    def note_summaries(self, spec: RequestSpec, summaries: Mapping[str, Any] | None) -> None:
        """Placement's answer to this request, which Nova does not show to filters."""
        _Request.of(spec).summaries = summaries or {}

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
        """To read a host's pages takes long, so the last reading serves where it shows room.

        Should the host have got more pages meanwhile, the check of the claim says so.
        """
        # Without Placement's answer, no check of the claim follows.
        if (now := process.now()) > self._forget_at or not request.summaries:
            self._readings, self._forget_at = {}, now + _FORGET_TIME
        readings, full = self._readings, []
        hosts = [host for host in hosts if readings.get(host.uuid) is not _NO_PAGES]
        if not hosts or (need := request.need(spec)).on_hugepages:
            return []
        for host in hosts:
            try:
                if not self._has_room(host, need, request.summaries.get(host.uuid)):
                    full.append(host)
            except Exception:
                process.warn(
                    NAME, "%s cannot judge %s, which passes", NAME, host.host, traceback=True
                )
        return full

    def _has_room(self, host: HostState, need: Need, summary: Any) -> bool:
        if last := self._readings.get(host.uuid):
            short = need.mb - _unpaged_mb(host, last.pages.total, summary)
            if short <= 0 or (short <= last.pages.used and last.report == _report(host)):
                return True
        pages = need.pages_of(host)
        self._readings[host.uuid] = _Reading(pages, _report(host)) if pages.total else _NO_PAGES
        return (
            not pages.total
            or need.mb <= _unpaged_mb(host, pages.total, summary) + pages.used
            or need.gets_hugepages(host)
        )

    def claim(self, spec: RequestSpec, claim: claims.Claim, make: Callable[[], bool]) -> bool:
        """Let Nova make its claim, and take it back if it has overfilled the host."""
        try:
            request = _Request.of(spec)
            host = next((host for host in request.hosts if host.uuid in claim.providers), None)
            need = request.need(spec)
            fits = _check(need, request.summaries, host, claim) if host else None
        except Exception:
            _unchecked()
            host = fits = None
        if not (host and fits):
            return make()
        self._readings.pop(host.uuid, None)
        if not self._claim_in_turn(host, claim, make, fits):
            return False
        try:
            need.place(host)
        except Exception:
            _unchecked()
        return True

    def _claim_in_turn(
        self, host: HostState, claim: claims.Claim, make: Callable[[], bool], fits: _Check
    ) -> bool:
        """Of two schedulers that race for the last room, the later one sees both claims.

        If both do, both step back, and try again after a pause of chance.
        """
        for attempt in range(_ATTEMPTS):
            if attempt:
                time.sleep(random.uniform(0, _FIRST_PAUSE * 2**attempt))
            with self._turns[hash(host.uuid) % _LOCKS]:
                try:
                    if not fits(claimed=False):
                        break
                    former = claim.held()
                except Exception:
                    _unchecked()
                    return make()
                if not make():
                    return False
                try:
                    if fits(claimed=True):
                        return True
                except Exception:
                    _unchecked()
                    return True
                try:
                    claim.restore(former)
                except Exception:
                    _unchecked()
                    # The claim may be gone or not. To make it again is right in both cases.
                    return make()
        LOG.info("%s refuses %s for %s: other guests were faster", NAME, host.host, claim.consumer)
        return False


def _report(host: HostState) -> object:
    return host.free_ram_mb, host.updated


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


def _check(
    need: Need, summaries: Mapping[str, Any], host: HostState, claim: claims.Claim
) -> _Check | None:
    """Return a way to ask Placement whether the guest fits, if that matters here."""
    pages = need.pages_of(host)
    if not pages.total or need.on_hugepages:
        return None
    inventory = claim.inventory(host.uuid)
    usable = inventory["total"] - inventory["reserved"]
    limit = int((usable - pages.total) * inventory["allocation_ratio"])
    reported = int(usable - host.free_ram_mb)

    def fits(*, claimed: bool) -> bool:
        used = claim.used_mb(host.uuid)
        if summary := summaries.get(host.uuid):
            # For the next guest of a multi-create.
            summary["resources"][MEMORY]["used"] = used
        # A guest that has just left Placement still counts among the hugepages in use.
        unreported = max(used - (need.mb if claimed else 0) - reported, 0)
        left = limit - (reported + unreported - pages.used)
        return need.mb <= left or need.gets_hugepages(host, unreported)

    return fits


def _unchecked() -> None:
    process.warn("claim", "%s cannot check a claim, so it stands", NAME, traceback=True)
