"""Replay a CPU trace through Nova's handlers, and count the host-time that is overloaded."""

import argparse
import logging
import random
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np

from benchmarks import traces
from benchmarks.traces import DAY, STEP, Trace
from plugins.plugin_utils.variables.fleet import FleetIntent
from tests.scheduler.support import cloud

# isort: split
from novatune_scheduler import cpu_samples, process
from novatune_scheduler.ledger import Ledger
from novatune_scheduler.prometheus import Client, Series
from novatune_scheduler.refresher import Refresher
from novatune_scheduler.runtime import SHARED

from benchmarks import sigma

HOSTS, THREADS, RATIO = 20, 64, 4
FILL_STEPS, ALL_STEPS = 20 * DAY, 30 * DAY
OVERLOAD = 0.85

PLUGIN_CONF = """
[global]
enabled_filters = CpuLoadFilter
enabled_weighers = CpuLoadWeight
[cpu_load]
load = 0.85
degree = 2.0
"""
POLICIES = {
    "stock": None,
    "nova-ext-sched": (
        "enabled_filters = benchmarks.sigma:Filter\n"
        "enabled_weighers = benchmarks.sigma:Weigher\nweight_multiplier = 1"
    ),
    "config_file": "config_file = {plugin_conf}",
    "default": "",
}


class Guest(NamedTuple):
    step: int
    row: int
    offset: int


class Fleet:
    """The hosts' load over time, and what the recording rules would make of it."""

    def __init__(self, quantile: float, window: int) -> None:
        self.hosts = [cloud.host(f"host{number}", THREADS, 0) for number in range(HOSTS)]
        self.demand = np.zeros((HOSTS, ALL_STEPS))
        self.step = 1
        self._quantile, self._window = quantile, window

    def now(self) -> float:
        return float(self.step * STEP)

    def query(self, _endpoint: object, query: str, _timeout: object) -> list[Series]:
        """Only steps that have ended are known, and no host can be more than fully busy."""
        busy = np.minimum(self.demand[:, max(self.step - self._window, 0) : self.step] / THREADS, 1)
        values = {
            cpu_samples.BUSY: lambda: busy[:, -1],
            cpu_samples.PEAK: lambda: np.quantile(busy, self._quantile, axis=1),
            cpu_samples.SAMPLED: lambda: [self.now()] * HOSTS,
            cpu_samples.IDLE_QUANTILE: lambda: np.quantile(1 - busy, 0.01, axis=1),
            cpu_samples.IDLE_DEVIATION: lambda: busy.std(axis=1),
            sigma.QUERY: lambda: np.quantile(1 - busy, 0.01, axis=1) - 2 * busy.std(axis=1),
        }[query]()
        rows = zip(self.hosts, values, strict=True)
        return [Series(host.host, host.host, float(value), self.now()) for host, value in rows]


def arrivals(trace: Trace, seed: int, fill: float) -> list[Guest]:
    rng = random.Random(seed)
    guests, vcpus = [], 0
    while vcpus < fill * HOSTS * THREADS * RATIO:
        row = rng.randrange(len(trace.vcpus))
        guests.append(Guest(rng.randrange(1, FILL_STEPS), row, rng.randrange(trace.busy.shape[1])))
        vcpus += trace.vcpus[row]
    return sorted(guests)


def replay(
    trace: Trace, guests: list[Guest], options: str | None, fleet: Fleet, workers: int
) -> tuple[float, float]:
    """Return the overloaded share of host-time, and the admitted share of vCPUs."""
    with (
        mock.patch.object(process, "now", fleet.now),
        mock.patch.object(Client, "query", fleet.query),
        mock.patch.object(Refresher, "start"),
    ):
        plugin = options is not None
        # Nothing is sent there, since the fleet answers in the client's place.
        text = f"endpoints = http://replay.invalid\n{options or ''}"
        scheduler = cloud.Scheduler(text, filter_=plugin, weigher=plugin)
        # Workers differ only in what they remember, and any of them may get a request.
        model = SHARED.runtime.cpu if plugin else None
        ledgers = [Ledger(*model.ledger.settle_times) for _ in range(workers)] if model else []
        rng = random.Random(0)
        for guest in guests:
            fleet.step = guest.step
            if model:
                model.ledger = rng.choice(ledgers)
            if plugin:
                SHARED.runtime.refresher.refresh_all()
            request = cloud.spec(trace.vcpus[guest.row])
            # Placement's part.
            fitting = [h for h in fleet.hosts if h.vcpus_used + request.vcpus <= THREADS * RATIO]
            for host in scheduler.rank(fitting, request)[:1]:
                host.consume_from_request(request)
                host.num_io_ops = 0  # The build ends before the next request.
                load = np.resize(np.roll(trace.busy[guest.row], -guest.offset), ALL_STEPS)
                fleet.demand[fleet.hosts.index(host), guest.step :] += load[: -guest.step]
        SHARED.reset()
    requested = sum(trace.vcpus[guest.row] for guest in guests)
    return (
        float((fleet.demand[:, FILL_STEPS:] > OVERLOAD * THREADS).mean()),
        sum(host.vcpus_used for host in fleet.hosts) / requested,
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trace", type=Path, help="a CSV file; by default a trace is generated")
    parser.add_argument("--fill", type=float, default=0.7, help="share of all vCPUs to request")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=1, help="scheduler processes")
    rules = FleetIntent()
    days = int(rules.prometheus_window.removesuffix("d"))
    parser.add_argument("--quantile", type=float, default=rules.prometheus_quantile)
    parser.add_argument("--window-days", type=int, default=days)
    parser.add_argument("--policies", nargs="*", choices=list(POLICIES)[1:], help="besides stock")
    parser.add_argument(
        "--vary", nargs="+", default=[], metavar="OPTION=VALUE", help="a further row for each"
    )
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    logging.getLogger("novatune_scheduler").setLevel(logging.ERROR)
    trace = traces.read(arguments.trace) if arguments.trace else traces.generate()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    names = POLICIES if arguments.policies is None else ["stock", *arguments.policies]
    policies = {name: POLICIES[name] for name in names} | {text: text for text in arguments.vary}

    source = arguments.trace.name if arguments.trace else "A generated trace"
    print(f"{source}, filled to {arguments.fill:.0%}, seeds {seeds[0]} to {seeds[-1]}\n")
    print("| Policy | Overloaded host-time | Of stock's | Worst seed | vCPUs admitted |")
    print("|---|--:|--:|--:|--:|")
    results = {}
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(PLUGIN_CONF)
        file.flush()
        for name, template in policies.items():
            options = template and template.replace("{plugin_conf}", file.name)
            runs = []
            for seed in seeds:
                fleet = Fleet(arguments.quantile, arguments.window_days * DAY)
                guests = arrivals(trace, seed, arguments.fill)
                runs.append(replay(trace, guests, options, fleet, arguments.workers))
            overload, admitted = results[name] = [*map(statistics.fmean, zip(*runs, strict=True))]
            stock = results["stock"][0]
            print(
                f"| {name} | {overload:.2%} | {f'{overload / stock:.0%}' if stock else '-'} "
                f"| {max(runs)[0]:.2%} | {admitted:.1%} |",
                flush=True,
            )
    if "default" not in results:
        return 0
    met = results["default"][0] <= results["stock"][0] / 3 and results["default"][1] >= 0.99
    print(f"\nA third of stock's overload, with 99% admitted: {'met' if met else 'MISSED'}")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
