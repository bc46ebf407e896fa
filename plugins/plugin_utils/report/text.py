"""The plan for a terminal. Like hosts are shown once, so its length does not follow the fleet's."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta

from ..base.findings import Finding
from ..base.words import aligned, plural, some
from ..fleet.plan import FleetPlan
from ..host.outcome import HostPlan, Impact, Tuning
from ..knobs.order import KNOBS
from ..planner.impact import STEP_NAMES
from . import flavors
from .groups import group_findings, group_hosts

WIDTH = 110
_MOST_KINDS_EXPLAINED = 8
_MOST_OF_ONE_CODE = 5
_MOST_FILES = 20
_MOST_ROWS = 30
CAPACITY_HEADINGS = ("VCPU", "PCPU", "Ordinary GiB", "Hugepage GiB")
CAPACITY_UNITS = (1, 1, 1024, 1024)


def summary(plan: FleetPlan, selected: Iterable[str], now: datetime | None = None) -> list[str]:
    chosen = set(selected)
    hosts = {name: host for name, host in plan.hosts.items() if name in chosen}
    kinds = group_hosts(hosts, lambda h: (_row(h.tuning), _working(h.tuning)) if h.tuning else None)
    counts = Counter(host.status for host in hosts.values())
    held_back = f", {counts['staged']} staged" if counts["staged"] else ""

    lines = [f"Compute hosts: {counts['ok']} planned{held_back}, {counts['refused']} refused"]
    lines += [*_guests(hosts, now), ""]
    if kinds:
        rows = [{"Hosts": some(names, 2), **dict(row)} for (row, _), names in kinds.items()]
        lines += [
            *table(list(rows[0]), [list(row.values()) for row in rows]),
            "",
            *_impacts(hosts),
            "",
        ]
    explained = [(names, working) for (_, working), names in kinds.items() if working]
    for names, working in explained[:_MOST_KINDS_EXPLAINED]:
        lines += [f"{some(names)}:", *(_wrap(line) for line in working), ""]
    if len(explained) > _MOST_KINDS_EXPLAINED:
        lines += ["plan.json has the arithmetic of the other kinds.", ""]
    lines += flavors.summary(plan.flavors, hosts)
    if plan.scheduler and plan.scheduler.filters:
        lines += [f"Scheduler filters: those in force, and {', '.join(plan.scheduler.filters)}", ""]

    if plan.scheduler and plan.scheduler.version:
        hosts_with_it = [name for name, edit in plan.scheduler.volumes.items() if edit.new_body]
        lines += [f"Load-aware scheduling on: {some(hosts_with_it) or 'no scheduler yet'}", ""]

    findings = [finding for host in hosts.values() for finding in host.findings.items]
    lines += finding_lines([*findings, *plan.findings.items])
    return lines + left_out([name for name in plan.hosts if name not in chosen])


def staged(plan: FleetPlan, hosts: Iterable[str]) -> list[str]:
    findings = (finding for name in hosts for finding in plan.hosts[name].findings.items)
    return finding_lines(f for f in findings if f.code in ("host-staged", "change-waits"))


def left_out(hosts: Sequence[str]) -> list[str]:
    if not hosts:
        return []
    return [f"Left as they are, being outside this run or having failed in it: {some(hosts, 10)}"]


def files_changed(paths: Sequence[str], *, check_mode: bool) -> list[str]:
    if not paths:
        return []
    rest = [f"  and {len(paths) - _MOST_FILES} more"] if len(paths) > _MOST_FILES else []
    heading = "Would write:" if check_mode else "Wrote:"
    return [heading, *(f"  {path}" for path in paths[:_MOST_FILES]), *rest]


def diff(path: str, before: str | None, after: str | None) -> dict[str, str]:
    return {
        "before_header": path,
        "after_header": path,
        "before": before or "",
        "after": after or "",
    }


def by_message(messages: Mapping[str, str]) -> list[str]:
    hosts = defaultdict(list)
    for host, message in messages.items():
        hosts[message].append(host)
    return [f"{some(names, 10)}: {message}" for message, names in hosts.items()]


def _row(tuning: Tuning) -> tuple[tuple[str, str], ...]:
    """Each cell with its heading."""
    survey = tuning.survey
    gib = sum(node.usable_mb for node in survey.nodes.values()) // 1024
    hardware = f"{plural(len(survey.nodes), 'node')}, {len(survey.cpus)} threads, {gib} GiB"
    cells = (cell for knob in KNOBS for cell in knob.cells(knob.of(tuning)).items())
    return (("Hardware", hardware), *cells)


def _working(tuning: Tuning) -> tuple[str, ...]:
    kernel = [f"kernel: {' '.join(tuning.kernel_args)}"] if tuning.kernel_args else []
    return (*tuning.arithmetic, *kernel)


def _guests(hosts: Mapping[str, HostPlan], now: datetime | None) -> list[str]:
    times = {name: host.census.read_at for name, host in hosts.items() if host.census.read_at}
    lines = []
    if times and now:
        oldest = min(times, key=times.__getitem__)
        lines.append(
            f"Guests: {sum(len(host.census.guests) for host in hosts.values())}. The oldest list, "
            f"that of {oldest}, was read {_age(now - times[oldest])} ago."
        )
    gaps = group_hosts(hosts, lambda host: host.census.gaps[0] if host.census.gaps else None)
    for gap, names in list(gaps.items())[:_MOST_OF_ONE_CODE]:
        lines.append(f"Guests unknown on {some(names)}: {gap}.")
    return lines


def _age(age: timedelta) -> str:
    for unit, seconds in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if age.total_seconds() >= 2 * seconds:
            return f"{age.total_seconds() // seconds:.0f} {unit}"
    return f"{max(age.total_seconds(), 0):.0f} seconds"


def _impacts(hosts: Mapping[str, HostPlan]) -> list[str]:
    def row(host: HostPlan) -> tuple[str, ...] | None:
        if host.impact is None:
            return None
        figures = (b if a == b else f"{a} > {b}" for a, b in capacity_texts(host.impact))
        return (STEP_NAMES[host.impact.takes] + (" (staged)" if host.staged else ""), *figures)

    rows = [(some(names, 2), *cells) for cells, names in group_hosts(hosts, row).items()]
    return table(("Hosts", "Takes", *CAPACITY_HEADINGS), rows)


def capacity_texts(impact: Impact) -> list[tuple[str, str]]:
    """Before and after, for each of CAPACITY_HEADINGS."""
    before, after = (
        [
            "?" if value is None else f"{value / unit:.0f}"
            for value, unit in zip(capacity, CAPACITY_UNITS, strict=True)
        ]
        for capacity in (impact.before, impact.after)
    )
    return list(zip(before, after, strict=True))


def table(headings: Sequence[str], body: Sequence[Sequence[str]]) -> list[str]:
    shown, rest = body[:_MOST_ROWS], len(body) - _MOST_ROWS
    lines = aligned([headings, *shown])
    return [*lines, f"and {rest} more kinds; see report.html"] if rest > 0 else lines


def finding_lines(findings: Iterable[Finding]) -> list[str]:
    lines = []
    for group in group_findings(findings):
        label = f"{group.severity.upper()} {group.code}"
        if group.effect:
            label += f" ({group.effect})"
        for text, hosts in group.texts[:_MOST_OF_ONE_CODE]:
            lines += [f"{label}: {some(hosts, 6)}", _wrap(text, hanging=0)]
        others = [host for _, hosts in group.texts[_MOST_OF_ONE_CODE:] for host in hosts]
        if others:
            lines.append(f"{label}: also {some(list(dict.fromkeys(others)), 6)}; see report.html")
    return lines


def _wrap(text: str, hanging: int = 2) -> str:
    return textwrap.fill(
        text,
        WIDTH,
        initial_indent="  ",
        subsequent_indent=" " * (2 + hanging),
        break_long_words=False,
        break_on_hyphens=False,
    )
