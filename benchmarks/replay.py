"""A cloud that Nova's own handlers fill with the guests of a CPU trace."""

import importlib.util
import os
import random
from collections.abc import Callable
from typing import NamedTuple
from unittest import mock

import numpy as np

from benchmarks.traces import DAY, STEP, Trace

HAS_WATCHER = bool(importlib.util.find_spec("watcher"))
if HAS_WATCHER:
    # Watcher imports eventlet, which Nova forbids where it runs on threads.
    os.environ["OS_NOVA_DISABLE_EVENTLET_PATCHING"] = "false"

from tests.scheduler.support import cloud

# isort: split
from novatune_scheduler import cpu_samples, process
from novatune_scheduler.forecast import Forecasts
from novatune_scheduler.prometheus import Client, Series
from novatune_scheduler.refresher import Refresher
from novatune_scheduler.runtime import SHARED

from benchmarks import sigma

HOSTS, THREADS, RATIO = 20, 64, 4
WEEK = 7 * DAY
FILL_STEPS, ALL_STEPS = 20 * DAY, 30 * DAY
TIMER_STEPS = 15 * 60 // STEP
OVERLOAD = 0.85


class Guest(NamedTuple):
    step: int
    row: int
    offset: int
    """Where in its row it is when it arrives."""


class Result(NamedTuple):
    overload: float
    """The share of host-time."""
    admitted: float
    """The share of vCPUs."""
    moves: float
    """For each 100 guests a week."""


def whole_weeks(trace: Trace) -> Trace:
    """A row starts again at its end, which must not shift its weekdays."""
    steps = trace.busy.shape[1]
    return Trace(trace.vcpus, trace.busy[:, : steps // WEEK * WEEK or steps // DAY * DAY or steps])


def arrivals(trace: Trace, seed: int, fill: float, aligned: bool) -> list[Guest]:
    rng = random.Random(seed)
    guests, vcpus = [], 0
    while vcpus < fill * HOSTS * THREADS * RATIO:
        row, step = rng.randrange(len(trace.vcpus)), rng.randrange(1, FILL_STEPS)
        offset = rng.randrange(trace.busy.shape[1])
        guests.append(Guest(step, row, offset // WEEK * WEEK + step if aligned else offset))
        vcpus += trace.vcpus[row]
    return sorted(guests)


def _tells_hosts_apart(handler: object) -> bool:
    """Nova's other filters and weighers decide nothing here, and would take most of the time."""
    names = ("CPUWeigher", "RAMWeigher", "DiskWeigher", "ExternalFilter", "ExternalWeigher")
    return type(handler).__name__ in names


class Fleet:
    """Hosts and guests go by their numbers. Only steps that have ended can be measured."""

    def __init__(self, trace: Trace, guests: list[Guest], quantile: float, window: int) -> None:
        self.hosts = [cloud.host(f"host{number}", THREADS, 0) for number in range(HOSTS)]
        self.vcpus = [trace.vcpus[guest.row] for guest in guests]
        self.host_of: dict[int, int] = {}
        self.step = 1
        self._trace, self._guests = trace, guests
        self._rows = np.array([guest.row for guest in guests])
        self._shifts = np.array([guest.offset - guest.step for guest in guests])
        self._arrived = np.array([guest.step for guest in guests])
        self._demand = np.zeros((HOSTS, ALL_STEPS))
        self._quantile, self._window = quantile, window
        self._workers: list[Forecasts] = []
        self._rng = random.Random(0)
        self._moves = 0

    def host_loads(self, steps: int) -> list[float]:
        """The busy share of each host, over the last steps."""
        return self._busy(steps).mean(axis=1).tolist()

    def guest_loads(self, steps: int) -> dict[int, float]:
        """The busy CPUs of each guest. On a full host, all get less than they want."""
        times, placed = np.arange(max(self.step - steps, 0), self.step), list(self.host_of)
        columns = (times + self._shifts[placed, None]) % self._trace.busy.shape[1]
        wanted = self._trace.busy[self._rows[placed, None], columns]
        wanted[times < self._arrived[placed, None]] = 0
        crowding = np.maximum(self._demand[:, times] / THREADS, 1)[list(self.host_of.values())]
        return dict(zip(placed, (wanted / crowding).mean(axis=1).tolist(), strict=True))

    def move(self, guest: int, host: int) -> bool:
        """Return False if Placement or the scheduler refuses the host."""
        source, request = self.host_of[guest], cloud.spec(self.vcpus[guest])
        if not self._schedule(guest, [self.hosts[host]]):
            return False
        self._demand[source, self.step :] -= self._future(guest)
        state = self.hosts[source]
        state.vcpus_used -= request.vcpus
        state.free_ram_mb += request.memory_mb
        state.free_disk_mb += request.root_gb * 1024
        state.num_instances -= 1
        if self.step >= FILL_STEPS:
            self._moves += 1
        return True

    def replay(self, options: str | None, workers: int, timer: Callable[[], None] | None) -> Result:
        """`options` are the plugin's, and None is Nova without it."""
        with (
            mock.patch.object(process, "now", self._now),
            mock.patch.object(Client, "query", self._query),
            mock.patch.object(Refresher, "start"),
        ):
            plugin = options is not None
            # Nothing is sent there, since the fleet answers in the client's place.
            text = f"endpoints = http://replay.invalid\n{options or ''}"
            self._scheduler = cloud.Scheduler(text, filter_=plugin, weigher=plugin)
            hosts = self._scheduler.hosts
            hosts.enabled_filters = list(filter(_tells_hosts_apart, hosts.enabled_filters))
            hosts.weighers = list(filter(_tells_hosts_apart, hosts.weighers))
            self._runtime = SHARED.runtime if plugin else None
            if self._runtime and (model := self._runtime.cpu):
                self._workers = [Forecasts(model.forecasts.settings) for _ in range(workers)]
            waiting = list(reversed(range(len(self._guests))))
            for step in range(1, ALL_STEPS):
                self.step = step
                if timer and not step % TIMER_STEPS:
                    timer()
                while waiting and self._guests[waiting[-1]].step == step:
                    self._schedule(waiting.pop(), self.hosts)
            SHARED.reset()
        return Result(
            float((self._demand[:, FILL_STEPS:] > OVERLOAD * THREADS).mean()),
            sum(host.vcpus_used for host in self.hosts) / sum(self.vcpus),
            self._moves / (len(self.host_of) / 100) / ((ALL_STEPS - FILL_STEPS) / WEEK),
        )

    def _schedule(self, guest: int, hosts: list) -> bool:
        # Placement's part.
        fitting = [h for h in hosts if h.vcpus_used + self.vcpus[guest] <= THREADS * RATIO]
        if not fitting:
            return False
        # Workers differ only in what they remember, and any of them may get a request.
        if self._workers:
            self._runtime.cpu.forecasts = self._rng.choice(self._workers)
        if self._runtime:
            self._runtime.refresher.refresh_all()
        request = cloud.spec(self.vcpus[guest])
        for host in self._scheduler.rank(fitting, request):
            host.consume_from_request(request)
            host.num_io_ops = 0  # The build ends before the next request.
            self.host_of[guest] = self.hosts.index(host)
            self._demand[self.host_of[guest], self.step :] += self._future(guest)
            return True
        return False

    def _future(self, guest: int) -> np.ndarray:
        times = np.arange(self.step, ALL_STEPS) + self._shifts[guest]
        return self._trace.busy[self._rows[guest]].take(times, mode="wrap")

    def _busy(self, steps: int) -> np.ndarray:
        return np.minimum(self._demand[:, max(self.step - steps, 0) : self.step] / THREADS, 1)

    def _now(self) -> float:
        return float(self.step * STEP)

    def _query(self, _endpoint: object, query: str, _timeout: object) -> list[Series]:
        """What the recording rules would give."""
        busy = self._busy(self._window)
        values = {
            cpu_samples.BUSY: lambda: busy[:, -1],
            cpu_samples.PEAK: lambda: np.quantile(busy, self._quantile, axis=1),
            cpu_samples.SAMPLED: lambda: [self._now()] * HOSTS,
            cpu_samples.IDLE_QUANTILE: lambda: np.quantile(1 - busy, 0.01, axis=1),
            cpu_samples.IDLE_DEVIATION: lambda: busy.std(axis=1),
            sigma.QUERY: lambda: np.quantile(1 - busy, 0.01, axis=1) - 2 * busy.std(axis=1),
        }[query]()
        rows = zip(self.hosts, values, strict=True)
        return [Series(host.host, host.host, float(value), self._now()) for host, value in rows]
