"""Replay a CPU trace through Nova's handlers, and count the host-time that is overloaded."""

import argparse
import importlib
import json
import logging
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import replay, traces
from benchmarks.replay import Result
from plugins.plugin_utils.variables.fleet import FleetIntent

PLUGIN_CONF = """
[global]
enabled_filters = CpuLoadFilter
enabled_weighers = CpuLoadWeight
[cpu_load]
load = 0.85
degree = 2.0
"""
PLUGIN_OPTIONS = {
    "stock": None,
    "nova-ext-sched": (
        "enabled_filters = benchmarks.sigma:Filter\n"
        "enabled_weighers = benchmarks.sigma:Weigher\nweight_multiplier = 1"
    ),
    "config_file": "config_file = {plugin_conf}",
    "default": "",
}
# These place guests as `default` does, and then move them. Each has a module here.
MOVERS = ("rebalance", "watcher")
# By fill and policy: the most overload, as a share of stock's, and the most moves.
TARGETS = {
    (0.7, "default"): (1 / 3, 0),
    (0.7, "rebalance"): (0.02, 6),
    (0.8, "rebalance"): (0.05, 20),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trace", type=Path, help="a CSV file; by default a trace is generated")
    parser.add_argument("--fill", type=float, default=0.7, help="share of all vCPUs to request")
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--aligned", action="store_true", help="line up the guests' weekdays")
    parser.add_argument("--workers", type=int, default=1, help="scheduler processes")
    rules = FleetIntent()
    days = int(rules.prometheus_window.removesuffix("d"))
    parser.add_argument("--quantile", type=float, default=rules.prometheus_quantile)
    parser.add_argument("--window-days", type=int, default=days)
    others = [*PLUGIN_OPTIONS, *MOVERS]
    parser.add_argument(
        "--policies", nargs="*", choices=others, default=others, help="besides stock"
    )
    parser.add_argument(
        "--vary",
        nargs="+",
        default=[],
        metavar="OPTION=VALUE",
        help="a further row for each: an option of the plugin, or as in "
        "rebalance:hot_percent=80,max_moves=1 or watcher:threshold=80",
    )
    parser.add_argument("--json", action="store_true", help="print only each policy's means")
    arguments = parser.parse_args()
    if arguments.seeds < 1 or not 0 < arguments.fill <= 1:
        parser.error("give one seed or more, and a fill such as 0.7")
    return arguments


def measure(
    policy: str, trace: traces.Trace, arguments: argparse.Namespace, plugin_conf: str
) -> np.ndarray:
    """Return a Result's row for each seed."""
    name, _, varied = policy.partition(":")
    options = "" if name in MOVERS else PLUGIN_OPTIONS.get(policy, policy)
    options = options and options.replace("{plugin_conf}", plugin_conf)
    runs = []
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
        guests = replay.arrivals(trace, seed, arguments.fill, arguments.aligned)
        fleet = replay.Fleet(trace, guests, arguments.quantile, arguments.window_days * traces.DAY)
        timer = None
        if name in MOVERS:
            settings = dict(pair.partition("=")[::2] for pair in varied.split(",") if pair)
            timer = importlib.import_module(f"benchmarks.{name}").Timer(fleet, settings)
        runs.append(fleet.replay(options, arguments.workers, timer))
    return np.array(runs)


def row(policy: str, runs: np.ndarray, stock: np.ndarray) -> str:
    mean, (overload, _, moves) = Result(*runs.mean(axis=0)), runs.T
    share = "-"
    if stock.any():
        # Draw the seeds again and again, the same ones for both policies.
        draws = np.random.default_rng(0).integers(len(stock), size=(10_000, len(stock)))
        draws = draws[stock[draws].any(axis=1)]
        shares = overload[draws].sum(axis=1) / stock[draws].sum(axis=1)
        low, high = np.quantile(shares, (0.025, 0.975))
        share = f"{mean.overload / stock.mean():.1%} ({low:.1%} to {high:.1%})"
    return (
        f"| {policy} | {mean.overload:.3%} | {overload.max():.3%} | {share} "
        f"| {mean.moves:.1f} ({moves.min():.1f} to {moves.max():.1f}) | {mean.admitted:.1%} |"
    )


def meets_targets(means: dict[str, Result], fill: float) -> bool:
    all_met = True
    for policy, mean in means.items():
        if target := TARGETS.get((fill, policy)):
            share, moves = target
            is_cool = mean.overload <= share * means["stock"].overload
            met = is_cool and mean.moves <= moves and mean.admitted >= 0.99
            words = f"{share:.0%} of stock's overload, with {moves} moves and 99% admitted"
            print(f"\n{policy}: {words}: {'met' if met else 'MISSED'}")
            all_met = all_met and met
    return all_met


def main() -> int:
    arguments = parse_arguments()
    logging.getLogger("novatune_scheduler").setLevel(logging.ERROR)
    trace = traces.read(arguments.trace) if arguments.trace else traces.generate()
    trace = replay.whole_weeks(trace) if arguments.aligned else trace
    policies = list(dict.fromkeys(["stock", *arguments.policies, *arguments.vary]))
    if not replay.HAS_WATCHER:
        print("Watcher is left out, since python-watcher is not installed.", file=sys.stderr)
        policies = [policy for policy in policies if not policy.startswith("watcher")]
    if not arguments.json:
        source = arguments.trace.name if arguments.trace else "A generated trace"
        last = arguments.first_seed + arguments.seeds - 1
        print(f"{source}, filled to {arguments.fill:.0%}, seeds {arguments.first_seed} to {last}\n")
        print("| Policy | Overload | Worst seed | Of stock's (95%) | Moves (range) | Admitted |")
        print("|---|--:|--:|--:|--:|--:|")
    runs = {}
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(PLUGIN_CONF)
        file.flush()
        for policy in policies:
            runs[policy] = measure(policy, trace, arguments, file.name)
            if not arguments.json:
                print(row(policy, runs[policy], runs["stock"][:, 0]), flush=True)
    means = {policy: Result(*rows.mean(axis=0).tolist()) for policy, rows in runs.items()}
    if arguments.json:
        print(json.dumps({policy: mean._asdict() for policy, mean in means.items()}))
        return 0
    return int(not (arguments.aligned or meets_targets(means, arguments.fill)))


if __name__ == "__main__":
    sys.exit(main())
