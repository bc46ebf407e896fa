"""The fit of the flavors, for plan.json and for a terminal."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ..flavors import aggregates
from ..flavors.aggregates import AGGREGATES
from ..flavors.fit import Fit
from ..flavors.plan import FlavorPlan
from .groups import some

_MOST_KINDS = 5


def describe_host(plan: FlavorPlan, host: str) -> dict[str, Any]:
    if host not in plan.members:
        return {}
    homes = plan.aggregates_of(host)
    asked_for = {name for flavor in plan.flavors for name in aggregates.asked_for(flavor.specs)}
    used = [name for name in homes or () if name in asked_for or not AGGREGATES[name].on_demand]
    return {
        "aggregates": None if homes is None else used,
        "flavors": [dict(vars(fit)) for fit in plan.fits.get(host, ())],
    }


def describe_flavors(plan: FlavorPlan) -> list[dict[str, Any]]:
    return [
        {"name": flavor.name, "vcpus": flavor.vcpus, "ram": flavor.ram, "extra_specs": flavor.specs}
        for flavor in plan.flavors
    ]


def summary(plan: FlavorPlan, selected: Iterable[str]) -> list[str]:
    """A column for each kind of host, the commonest first."""
    by_counts: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for host in sorted(selected):
        if plan.fits.get(host):
            by_counts[tuple(map(_count, plan.fits[host]))].append(host)
    if not by_counts:
        return []
    kinds = sorted(by_counts.items(), key=lambda kind: -len(kind[1]))
    fits = plan.fits[kinds[0][1][0]]
    columns = [["Guests on an empty host", *(fit.flavor for fit in fits)]]
    columns += [[_heading(hosts), *counts] for counts, hosts in kinds[:_MOST_KINDS]]
    widths = [max(map(len, column)) for column in columns]
    head, *body = zip(*columns, strict=True)
    rows = [head, ["-" * width for width in widths], *body]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]

    if any("(" in count for counts, _ in kinds[:_MOST_KINDS] for count in counts):
        lines.append("In brackets: how many the ordinary memory holds, where Nova admits more.")
    if len(kinds) > _MOST_KINDS:
        lines.append(f"plan.json has the other {len(kinds) - _MOST_KINDS} kinds of host.")
    return [*lines, "", *_reasons(plan, [hosts[0] for _, hosts in kinds[:_MOST_KINDS]])]


def _count(fit: Fit) -> str:
    return str(fit.count) if fit.ordinary_count is None else f"{fit.count} ({fit.ordinary_count})"


def _heading(hosts: list[str]) -> str:
    return hosts[0] if len(hosts) == 1 else f"{hosts[0]} +{len(hosts) - 1}"


def _reasons(plan: FlavorPlan, hosts: list[str]) -> list[str]:
    """The warning of a flavor that fits nowhere has its reasons already."""
    turned_away: dict[tuple[str, str], list[str]] = defaultdict(list)
    for host in hosts:
        flavors = defaultdict(list)
        for fit in plan.fits[host]:
            if not fit.count and fit.flavor not in plan.homeless:
                flavors[fit.reason].append(fit.flavor)
        for reason, names in flavors.items():
            turned_away[some(names), reason].append(host)
    lines = [f"No {names} on {some(on)}: {why}" for (names, why), on in turned_away.items()]
    return [*lines, ""] if lines else []
