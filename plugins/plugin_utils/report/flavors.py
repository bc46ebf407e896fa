"""The fit of the flavors, for plan.json, report.html and a terminal."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

from ..base.words import aligned, plural, some
from ..flavors import aggregates
from ..flavors.aggregates import AGGREGATES
from ..flavors.fit import Fit
from ..flavors.plan import FlavorPlan
from ..variables.flavor_model import DEVICES_KEY, Flavor

_MOST_KINDS = 5
_MOST_PRINTED = 6


class Column(NamedTuple):
    """Hosts that are alike to the flavors."""

    fits: tuple[Fit, ...]
    aggregates: tuple[str, ...] | None
    waits: bool


def describe_host(plan: FlavorPlan, host: str) -> dict[str, Any]:
    if host not in plan.members:
        return {}
    fits = plan.fits.get(host, ())
    now = plan.counts_now(host) if fits else None
    return {
        "aggregates": _aggregates(plan, host, _in_use(plan)),
        "flavors": [vars(fit) | {"count_now": now and now[row]} for row, fit in enumerate(fits)],
    }


def _in_use(plan: FlavorPlan) -> set[str]:
    asked_for = {name for flavor in plan.flavors for name in aggregates.asked_for(flavor.specs)}
    return asked_for | {name for name, about in AGGREGATES.items() if not about.on_demand}


def _aggregates(plan: FlavorPlan, host: str, in_use: set[str]) -> list[str] | None:
    homes = plan.aggregates_of(host)
    return None if homes is None else [name for name in homes if name in in_use]


def describe_page(plan: FlavorPlan) -> dict[str, Any] | None:
    """None if there is nothing to count."""
    hosts: dict[Column, list[str]] = defaultdict(list)
    in_use = _in_use(plan)
    for host, fits in sorted(plan.fits.items()):
        homes, member = _aggregates(plan, host, in_use), plan.members[host]
        waits = member.held or member.meanwhile is not None
        hosts[Column(fits, None if homes is None else tuple(homes), waits)].append(host)
    columns = sorted(hosts.items(), key=lambda column: -len(column[1]))
    if not columns or not columns[0][0].fits:
        return None
    by_name = {flavor.name: flavor for flavor in plan.flavors}
    return {
        "rows": [(fit.flavor, _about(by_name[fit.flavor])) for fit in columns[0][0].fits],
        "tables": [columns[n : n + _MOST_KINDS] for n in range(0, len(columns), _MOST_KINDS)],
        "now": partial(_now, plan),
        "uncounted": sorted(plan.members.keys() - plan.fits.keys()),
    }


def _about(flavor: Flavor) -> str:
    specs = flavor.specs
    words = [plural(flavor.vcpus, "vCPU"), f"{flavor.ram / 1024:g} GiB"]
    words += filter(None, [specs.get("hw:cpu_policy")])
    words += [f"{size} pages" for size in filter(None, [specs.get("hw:mem_page_size")])]
    words += filter(None, [specs.get(DEVICES_KEY)])
    return ", ".join(words)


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
    columns = [["Guests on an empty host / now", *(fit.flavor for fit in fits)]]
    for counts, hosts in kinds[:_MOST_PRINTED]:
        cells = (f"{count} / {_now(plan, hosts, row, '?')}" for row, count in enumerate(counts))
        columns.append([_heading(hosts), *cells])
    lines = aligned(list(zip(*columns, strict=True)))

    unknown = any(plan.counts_now(h) is None for _, hosts in kinds[:_MOST_PRINTED] for h in hosts)
    lines.append(
        "Each cell: guests that fit on an empty host as planned / on the host as it runs now."
        + (" ? is unknown until a survey." if unknown else "")
    )
    if any("(" in count for counts, _ in kinds[:_MOST_PRINTED] for count in counts):
        lines.append("In brackets: how many the ordinary memory holds, where Nova admits more.")
    if len(kinds) > _MOST_PRINTED:
        lines.append(f"plan.json has the other {len(kinds) - _MOST_PRINTED} kinds of host.")
    return [*lines, "", *_reasons(plan, [hosts[0] for _, hosts in kinds[:_MOST_PRINTED]])]


def _now(plan: FlavorPlan, hosts: list[str], row: int, unknown: str = "unknown") -> str:
    """From the fullest of these hosts to the emptiest."""
    counts = [plan.counts_now(host) for host in hosts]
    known = sorted({count[row] for count in counts if count})
    ends = "-".join(map(str, dict.fromkeys(known[:1] + known[-1:])))
    return " or ".join(filter(None, [ends, unknown if None in counts else ""]))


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
