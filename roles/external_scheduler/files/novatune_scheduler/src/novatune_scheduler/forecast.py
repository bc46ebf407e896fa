"""Each host's room for shared vCPUs, worked out before a request needs it.

The background thread renews all forecasts after a refresh. A pass reviews only the hosts that
have changed since the last one.
"""

from __future__ import annotations

import math
from typing import Any

from . import process
from .aggregates import KEEP_TIME, PerAggregate
from .base import HostState, RequestSpec
from .cpu_samples import Snapshot
from .ledger import Account, shared_vcpus
from .options import LIMIT, Settings

OCCUPIED = 0.999
"""The highest weight of a host with shared guests. Only an empty one reaches 1."""

FORGET_TIME = 7 * 86400.0

# A forecast's `aggregates`, `unit` and `limit`.
_Terms = tuple[list[Any], float, float]


class Forecast(Account):
    """Loads are shares of the host's shared CPUs."""

    __slots__ = (
        "aggregates",
        "best",
        "edition",
        "for_total",
        "for_used",
        "idle",
        "limit",
        "room",
        "row",
        "unit",
    )

    def __init__(self, host: HostState, now: float, settings: Settings) -> None:
        super().__init__(host, now, settings)
        self.for_used: int | None = None
        self.for_total = 0
        self.aggregates: list[Any] | None = None
        """It holds for a host with these three. None asks for a review."""
        self.limit = 0.0
        self.edition: object = None
        self.row = -1
        """The host's row in that edition of the directory."""
        self.unit = 0.0
        """The load of one new vCPU."""
        self.room = math.inf
        """The load that may still come before the present load passes the limit."""
        self.idle = math.inf
        """What stays idle at the host's peak."""
        self.best: float | None = None
        """The highest weight that the host can get, or None where it has no weight."""

    def renew(self, snapshot: Snapshot, too_old: float) -> None:
        row = self.row
        sampled = snapshot.sampled[row]
        if self.empty or sampled < too_old or not self.for_total:
            self.room = self.idle = math.inf
            self.best = 1.0 if self.empty and self.for_total else None
            return
        recent, unpeaked = self.recent.missing_from(sampled), self.unpeaked.missing_from(sampled)
        # The margin keeps rounding from refusing a guest that fits exactly.
        self.room = self.limit + 1e-9 - snapshot.busy[row] - recent * self.unit
        self.idle = 1.0 - snapshot.peak[row] - unpeaked * self.unit
        self.best = OCCUPIED


class Forecasts:
    def __init__(self, settings: Settings) -> None:
        self.lock = process.Lock()
        """Hold it around `current` and `review`, and while using what they return."""
        self.settings = settings
        self._limits = PerAggregate("cpu_load_limit", settings.cpu_load_limit, parse=LIMIT)
        self._by_uuid: dict[str, Forecast] = {}
        self._terms: dict[tuple[Any, ...], _Terms] = {}
        self._snapshot: Snapshot | None = None
        self._too_old = self._oldest = -math.inf
        """The forecasts hold until the oldest sample that they use is too old."""
        self._swept = self._terms_since = process.now()

    def current(self, snapshot: Snapshot, now: float) -> dict[str, Forecast]:
        """By the compute node's UUID. Where one is missing or does not hold, call `review`."""
        too_old = now - self.settings.max_age
        if snapshot is not self._snapshot or self._oldest < too_old:
            self._forget(now)
            edition = snapshot.directory.edition
            for forecast in self._by_uuid.values():
                if forecast.for_used is not None and forecast.edition is edition:
                    forecast.renew(snapshot, too_old)
                else:
                    forecast.for_used = None
            self._snapshot, self._too_old = snapshot, too_old
            self._oldest = min((t for t in snapshot.sampled if t >= too_old), default=math.inf)
        return self._by_uuid

    def review(self, host: HostState, snapshot: Snapshot, now: float) -> Forecast:
        forecast = self._observe(host, now)
        directory = snapshot.directory
        if forecast.edition is not directory.edition:
            forecast.edition, forecast.row = directory.edition, directory.row(host)
        if forecast.aggregates != host.aggregates or forecast.for_total != host.vcpus_total:
            forecast.aggregates, forecast.unit, forecast.limit = self._terms_of(host, now)
            forecast.for_total = host.vcpus_total
        forecast.renew(snapshot, self._too_old)
        # These change without a sign in `vcpus_used`: a placement of ours is given up in time, and
        # a shared guest may take the place of a pinned one.
        unsteady = forecast.held or (forecast.empty and host.num_instances)
        forecast.for_used = None if unsteady else host.vcpus_used
        return forecast

    def place(self, host: HostState, spec: RequestSpec) -> None:
        """Call this before Nova adds the guest to the HostState."""
        if vcpus := shared_vcpus(spec):
            now = process.now()
            with self.lock:
                self._observe(host, now).place(now, vcpus)

    def _observe(self, host: HostState, now: float) -> Forecast:
        forecast = self._by_uuid.get(host.uuid)
        if forecast:
            forecast.update(host, now)
        else:
            forecast = self._by_uuid[host.uuid] = Forecast(host, now, self.settings)
        forecast.for_used = None
        return forecast

    def _terms_of(self, host: HostState, now: float) -> _Terms:
        """Hosts of a kind share them, which leaves a pass less memory to read."""
        total = host.vcpus_total
        key = (total, *host.aggregates)
        if key not in self._terms:
            if now - self._terms_since > KEEP_TIME:
                self._terms, self._terms_since = {}, now
                for forecast in self._by_uuid.values():
                    forecast.aggregates = None
            unit = self.settings.new_vcpu_load / total if total else 0.0
            self._terms[key] = (list(host.aggregates), unit, self._limits.of(host))
        return self._terms[key]

    def _forget(self, now: float) -> None:
        if now - self._swept > FORGET_TIME:
            seen = {k: f for k, f in self._by_uuid.items() if f.seen > self._swept}
            # Without any pass, nothing says that a host has gone.
            self._by_uuid, self._swept = seen or self._by_uuid, now
