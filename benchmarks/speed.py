"""Time the built-in CPU pair and the guard against a stock Nova pass over the same hosts."""

import argparse
import contextlib
import copy
import gc
import logging
import random
import statistics
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from tests.scheduler.support import cloud
from tests.scheduler.support.server import BUSY, NOW, PEAK, SAMPLED, Server, wait_for

# isort: split
from novatune_scheduler import process
from novatune_scheduler.memory import NAME as GUARD
from novatune_scheduler.runtime import SHARED

TARGET_SHARE = 0.03
TARGET_MB = 20


class Case(NamedTuple):
    prometheus: str
    hugepages: bool = False
    """They need NUMATopologyFilter, so stock Nova then has it too."""

    def __str__(self) -> str:
        return f"{self.prometheus}, hugepages" if self.hugepages else self.prometheus


CASES = (
    # In an outage the last snapshot is used until it is too old. Both stages are timed.
    *map(Case, ("healthy", "refusing", "hanging", "hanging, no data")),
    Case("healthy", hugepages=True),
)


def fleet(size: int, server: Server, hugepages: bool = False) -> list[Any]:
    """Hosts as Kolla labels them, in two aggregates each. Half have pinned guests."""
    rng = random.Random(size)
    zones = [cloud.aggregate() for _ in range(3)]
    racks = [cloud.aggregate(cpu_load_limit=0.9, weight_multiplier=8) for _ in range(size // 20)]
    hosts = []
    server.series = {BUSY: [], PEAK: [], SAMPLED: []}
    for number in range(size):
        name, ip = f"compute{number}", f"10.0.{number // 256}.{number % 256}"
        hosts.append(
            cloud.host(
                name,
                used=rng.randrange(60, 240),
                node=f"{name}.cloud.example.org",
                ip=ip,
                pinned=rng.randrange(32) if number % 2 else None,
                aggregates=[zones[number % 3], racks[number % len(racks)]],
            )
        )
        if hugepages and number % 2:
            host = cloud.with_memory(hosts[-1], 2**19, 384)
            for cell in host.numa_topology.cells:
                cell.mempages[-1].used = pages = rng.randrange(384)
                host.free_ram_mb -= pages * 1024
        busy = rng.uniform(0.05, 0.95)
        for query, value in ((BUSY, busy), (PEAK, min(busy * 1.3, 1)), (SAMPLED, NOW - 10)):
            labels = {"__name__": query, "instance": f"{ip}:9100", "nodename": name}
            server.series[query].append((labels, value))
    return hosts


def rebuilt(host: Any) -> Any:
    """Nova makes new HostStates for each request, with new strings from the database."""
    state = copy.copy(host)
    state.host, state.nodename, state.uuid = (
        text.encode().decode() for text in (host.host, host.nodename, host.uuid)
    )
    state.aggregates = list(host.aggregates)
    return state


def summaries(hosts: list[Any]) -> dict[str, Any]:
    """As Placement answers a request."""
    return {
        host.uuid.encode().decode(): {
            "resources": {
                "MEMORY_MB": {
                    "capacity": host.total_usable_ram_mb,
                    "used": host.total_usable_ram_mb - host.free_ram_mb,
                }
            }
        }
        for host in hosts
    }


class Stopwatch:
    """Adds up the wall time inside some methods, so that any waiting counts against us."""

    def __init__(self) -> None:
        self.seconds = 0.0

    def watch(self, owner: object, name: str) -> None:
        method, clock = getattr(owner, name), time.perf_counter

        def timed(*arguments: Any) -> Any:
            start = clock()
            result = method(*arguments)
            self.seconds += clock() - start
            return result

        setattr(owner, name, timed)


def cpu_seconds(action: Callable[..., object], *arguments: Any) -> float:
    """This thread's alone, which other work on the machine cannot add to."""
    start = time.thread_time()
    action(*arguments)
    return time.thread_time() - start


@contextlib.contextmanager
def plugin_in(case: Case, size: int) -> Iterator[tuple[cloud.Scheduler, list[Any]]]:
    """Yield a scheduler whose background thread has met Prometheus in the case's state."""
    server, state = Server(), case.prometheus
    hosts = fleet(size, server, case.hugepages)
    options = "timeout = 3600\nrefresh_interval = 290\nguard_ordinary_memory = true"
    scheduler = cloud.Scheduler(f"endpoints = {server.url}\n{options}", numa=case.hugepages)
    refresher, feed = SHARED.runtime.refresher, SHARED.runtime.cpu.feed
    if state != "hanging, no data":
        refresher.refresh_all()
        assert feed.latest
    server.requests.clear()
    if state == "refusing":
        server.close()
    elif state != "healthy":
        server.hang()
    if state != "healthy":
        feed.due = 0
        refresher.start()
        wait_for(lambda: server.requests or "Refused" in feed.problem)
    try:
        yield scheduler, hosts
    finally:
        SHARED.reset()
        server.close()


def measure(case: Case, size: int, passes: int) -> tuple[float, float, float, float]:
    """Return the medians of a stock pass, our part and their ratio, and our first pass."""
    stock = cloud.Scheduler(filter_=False, weigher=False, numa=case.hugepages)
    with plugin_in(case, size) as (ours, hosts):
        stopwatch, state, guard = Stopwatch(), case.prometheus, SHARED.runtime.guard
        stopwatch.watch(guard, "note_summaries")
        stopwatch.watch(ours.filter, "filter_all")
        stopwatch.watch(ours.weigher, "weigh_objects")
        stopwatch.watch(ours.weigher, "weight_multiplier")
        rng, rows = random.Random(0), []
        for _ in range(passes):
            request = cloud.spec()
            if state == "healthy":
                SHARED.runtime.refresher.refresh_all()
            stopwatch.seconds = 0.0
            guard.note_summaries(request, summaries(hosts))
            # In turns, so that a machine whose speed drifts affects both alike.
            alone = cpu_seconds(stock.rank, [*map(rebuilt, hosts)], request)
            ours.rank([*map(rebuilt, hosts)], request)
            rows.append((alone, stopwatch.seconds, stopwatch.seconds / alone))
            # Guests come and go between requests.
            for host in rng.sample(hosts, size // 50):
                change = rng.choice((-4, 4))
                host.vcpus_used += change
                host.free_ram_mb -= change * 2048
        # The plugin survives its own errors, and would look fast.
        assert all(map(process.is_due, ("filter", "weigher", "multiplier", GUARD)))
        assert (len(ours.passing(hosts)) == size) == (state == "hanging, no data")
    alone, inside, share = map(statistics.median, zip(*rows, strict=True))
    return alone, inside, share, rows[0][1]


def memory(size: int) -> tuple[float, float, float]:
    """Return the MB of a snapshot, the MB with all else that is kept, and a refresh's CPU time."""
    server = Server()
    hosts = fleet(size, server)
    bodies = {query: server.body(query) for query in server.series}
    server.misbehave = lambda handler: handler.reply(200, bodies[handler.query])
    scheduler = cloud.Scheduler(f"endpoints = {server.url}\nrefresh_interval = 290")
    refresh = SHARED.runtime.refresher.refresh_all

    def held() -> float:
        gc.collect()
        return tracemalloc.get_traced_memory()[0] / 1e6

    tracemalloc.start()
    refresh()
    snapshot = held()
    for _ in range(2):
        scheduler.filter.filter_all(hosts, cloud.spec())
        for host in hosts:
            host.vcpus_used += 4
    everything = held()
    tracemalloc.stop()
    duration = statistics.median(cpu_seconds(refresh) for _ in range(5))
    SHARED.reset()
    server.close()
    return snapshot, everything, duration


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, nargs="+", default=[100, 1000, 10000])
    sizes = parser.parse_args().hosts
    logging.getLogger("novatune_scheduler").setLevel(logging.ERROR)

    met = True
    print("| Hosts | Case | Stock pass | Plugin | Per host | Share | First pass |")
    print("|--:|---|--:|--:|--:|--:|--:|")
    for size in sizes:
        for case in CASES:
            alone, inside, share, first = measure(case, size, max(9, 20_000 // size))
            met &= share <= TARGET_SHARE
            print(
                f"| {size:,} | {case} | {alone * 1e3:.1f} ms | {inside * 1e3:.2f} ms "
                f"| {inside / size * 1e6:.1f} µs | {share:.2%} | {first * 1e3:.1f} ms |",
                flush=True,
            )
    print("\n| Hosts | Snapshot | All that a worker keeps | Refresh |\n|--:|--:|--:|--:|")
    for size in sizes:
        snapshot, everything, duration = memory(size)
        met &= snapshot < TARGET_MB
        print(f"| {size:,} | {snapshot:.2f} MB | {everything:.2f} MB | {duration * 1e3:.0f} ms |")
    print(f"\nAt most {TARGET_SHARE:.0%}, and under {TARGET_MB} MB: {'met' if met else 'MISSED'}")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
