"""The plan for a terminal. Like hosts are shown once, so its length does not follow the fleet's."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from ...module_utils.parameters import STEPS
from ..base.findings import Finding
from ..base.words import aligned, plural, some
from ..fleet.plan import FleetPlan
from ..host.outcome import HostPlan, Impact, Tuning
from ..host.state import running_state
from ..knobs.knob import Knob
from ..knobs.order import KNOBS
from ..planner.impact import STEP_NAMES
from . import flavors
from .groups import FindingGroup, as_example, group_findings, group_hosts
from .room import ERROR_LINES, Need, Part, fit

WIDTH = 110
_MOST_KINDS_EXPLAINED = 8
_MOST_OF_ONE_CODE = 5
_MOST_FILES = 20
_MOST_ROWS = 30
_FEWEST_ROWS = 4
CAPACITY_HEADINGS = ("VCPU", "PCPU", "Ordinary GiB", "Hugepage GiB")
CAPACITY_UNITS = (1, 1, 1024, 1024)


def summary(
    plan: FleetPlan,
    selected: Iterable[str],
    now: datetime | None = None,
    *,
    room: int | None = None,
    failures: Sequence[Finding] = (),
    closing: Sequence[Part] = (),
) -> list[str]:
    """The errors, what changes and what that takes, and then the other findings.

    `room` is the number of lines that it may take. `failures` are errors in writing the plan.
    """
    chosen = set(selected)
    hosts = {name: host for name, host in plan.hosts.items() if name in chosen}
    found = [finding for host in hosts.values() for finding in host.findings.items]
    found += [*plan.findings.items, *failures]
    wrong = [finding for finding in found if finding.severity == "error"]
    others = group_findings(finding for finding in found if finding.severity != "error")
    headings = _headings(hosts)
    kinds = group_hosts(hosts, lambda host: _row(host, headings))
    rows = [(some(names, 2), *row) for row, names in kinds.items()]
    fits = flavors.summary(plan.flavors, hosts)
    parts: list[Part] = [
        {Need.ALWAYS: errors(wrong), Need.VERBOSE: finding_lines(wrong)},
        {Need.ALWAYS: [_counts(hosts)]},
        _guests(hosts, now),
        {Need.ALWAYS: [""]},
        _table_part(("Hosts", "Hardware", *headings), rows, Need.FIRST_SETTINGS, Need.SETTINGS),
        _impacts(hosts),
        {Need.VERBOSE: _arithmetic(hosts)},
        {Need.FLAVORS: fits[: fits.index("") + 1] if fits else [], Need.DETAILS: fits},
        {Need.FLAVORS: _scheduler(plan)},
        *map(_finding_part, others),
        {Need.ALWAYS: left_out([name for name in plan.hosts if name not in chosen])},
        *closing,
    ]
    return fit(parts, room)


def errors(findings: Iterable[Finding]) -> list[str]:
    """Say as much as fits at the top of the output. The run's last task has each in full."""
    groups = group_findings(findings)
    shapes = [(_label(g, hosts), text) for g in groups for text, hosts in g.shapes()]
    wrapped = [line for label, text in shapes for line in (label, *_wrap(text, hanging=0))]
    if len(wrapped) <= ERROR_LINES:
        return wrapped
    lines = [f"{label}: {text}" for label, text in shapes]
    if len(lines) > ERROR_LINES:
        lines = [f"{_label(group, group.subjects)}: {_example(group)}" for group in groups]
    if len(lines) > ERROR_LINES:
        last = ERROR_LINES - 1
        lines[last:] = [f"ERROR {', '.join(group.code for group in groups[last:])}"]
    return lines


def staged(plan: FleetPlan, hosts: Iterable[str]) -> list[str]:
    findings = (finding for name in hosts for finding in plan.hosts[name].findings.items)
    groups = group_findings(f for f in findings if f.code in ("host-staged", "change-waits"))
    return [line for group in groups for line in _by_shape(group)]


def left_out(hosts: Sequence[str]) -> list[str]:
    if not hosts:
        return []
    return [f"Not changed, since they are outside this run or have failed in it: {some(hosts, 10)}"]


def files_changed(paths: Sequence[str], *, check_mode: bool, most: int = _MOST_FILES) -> list[str]:
    if not paths:
        return []
    rest = [f"  and {len(paths) - most} more"] if len(paths) > most else []
    heading = "Would write:" if check_mode else "Wrote:"
    return [heading, *(f"  {path}" for path in paths[:most]), *rest]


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


def _counts(hosts: Mapping[str, HostPlan]) -> str:
    counts = Counter(host.status for host in hosts.values())
    held_back = f", {counts['staged']} staged" if counts["staged"] else ""
    return f"Compute hosts: {counts['ok']} planned{held_back}, {counts['refused']} refused"


def _headings(hosts: Mapping[str, HostPlan]) -> dict[str, Knob[Any]]:
    """Each with its knob. Some knobs have a column only where a host asks for them."""
    tunings = [host.tuning for host in hosts.values() if host.tuning]
    return {heading: knob for knob in KNOBS for t in tunings for heading in knob.cells(knob.of(t))}


def _row(host: HostPlan, headings: Mapping[str, Knob[Any]]) -> tuple[str, ...] | None:
    """What no variable sets is shown as the host has it."""
    tuning, state = host.tuning, host.planned
    if not tuning or not state:
        return None
    survey = tuning.survey
    if not (tuning.options or tuning.edit.old_body or tuning.kernel_args):
        state = running_state(survey, state.merged)
    gib = sum(node.usable_mb for node in survey.nodes.values()) // 1024
    cells = [f"{plural(len(survey.nodes), 'node')}, {len(survey.cpus)} threads, {gib} GiB"]
    for heading, knob in headings.items():
        cell = knob.cells(knob.of(tuning)).get(heading, "-")
        cells.append(knob.found_cells(state).get(heading, cell) if cell == "-" else cell)
    return tuple(cells)


def _arithmetic(hosts: Mapping[str, HostPlan]) -> list[str]:
    kinds = group_hosts(
        hosts, lambda host: (_working(host.tuning) or None) if host.tuning else None
    )
    lines = []
    for working, names in list(kinds.items())[:_MOST_KINDS_EXPLAINED]:
        lines += [f"{some(names)}:", *(line for text in working for line in _wrap(text)), ""]
    if len(kinds) > _MOST_KINDS_EXPLAINED:
        lines += ["plan.json has the arithmetic of the other kinds.", ""]
    return lines


def _working(tuning: Tuning) -> tuple[str, ...]:
    kernel = [f"kernel: {' '.join(tuning.kernel_args)}"] if tuning.kernel_args else []
    return (*tuning.arithmetic, *kernel)


def _scheduler(plan: FleetPlan) -> list[str]:
    lines = []
    if plan.scheduler and plan.scheduler.filters:
        lines.append(f"Scheduler filters: those in force, and {', '.join(plan.scheduler.filters)}")
    if plan.scheduler and plan.scheduler.version:
        hosts_with_it = [name for name, edit in plan.scheduler.volumes.items() if edit.new_body]
        where = some(hosts_with_it) or "no scheduler yet"
        if plan.scheduler.load_aware:
            lines.append(f"Load-aware scheduling on: {where}")
        if plan.scheduler.guards:
            lines.append(f"Guard of ordinary memory on: {where}")
    return [*lines, ""] if lines else []


def _guests(hosts: Mapping[str, HostPlan], now: datetime | None) -> Part:
    times = {name: host.census.read_at for name, host in hosts.items() if host.census.read_at}
    known = []
    if times and now:
        oldest = min(times, key=times.__getitem__)
        known.append(
            f"Guests: {sum(len(host.census.guests) for host in hosts.values())}. The oldest list, "
            f"that of {oldest}, was read {_age(now - times[oldest])} ago."
        )
    gaps = group_hosts(hosts, lambda host: host.census.gaps[0] if host.census.gaps else None)
    unknown = [f"Guests unknown on {some(names)}: {gap}." for gap, names in gaps.items()]
    return {
        Need.ALWAYS: [*known, *unknown[:1]],
        Need.IMPACTS: [*known, *unknown[:_MOST_OF_ONE_CODE]],
    }


def _age(age: timedelta) -> str:
    for unit, seconds in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if age.total_seconds() >= 2 * seconds:
            return f"{age.total_seconds() // seconds:.0f} {unit}"
    return f"{max(age.total_seconds(), 0):.0f} seconds"


def _impacts(hosts: Mapping[str, HostPlan]) -> Part:
    def row(host: HostPlan) -> tuple[str, ...] | None:
        if host.impact is None:
            return None
        figures = (b if a == b else f"{a} > {b}" for a, b in capacity_texts(host.impact))
        return (STEP_NAMES[host.impact.takes] + (" (staged)" if host.staged else ""), *figures)

    def cost(kind: tuple[object, list[str]]) -> int:
        impact = hosts[kind[1][0]].impact
        return STEPS.index(impact.takes) if impact else 0

    # The costliest come first, in case there is no room for all.
    kinds = sorted(group_hosts(hosts, row).items(), key=cost, reverse=True)
    rows = [(some(names, 2), *cells) for cells, names in kinds]
    return _table_part(("Hosts", "Takes", *CAPACITY_HEADINGS), rows, Need.ALWAYS, Need.IMPACTS)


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


def table(
    headings: Sequence[str], body: Sequence[Sequence[str]], most: int = _MOST_ROWS
) -> list[str]:
    shown, rest = body[:most], len(body) - most
    lines = aligned([headings, *shown])
    return [*lines, f"and {plural(rest, 'more kind')}; see report.html"] if rest > 0 else lines


def _table_part(
    headings: Sequence[str], body: Sequence[Sequence[str]], few: Need, ten: Need
) -> Part:
    most = {few: _FEWEST_ROWS, ten: 10, Need.DETAILS: _MOST_ROWS}
    return {need: [*table(headings, body, rows), ""] for need, rows in most.items() if body}


def _finding_part(group: FindingGroup) -> Part:
    name = [_label(group, group.subjects)]
    example = [*name, *_wrap(_example(group), hanging=0)]
    forms = {Need.DETAILS: _by_shape(group), Need.VERBOSE: _by_wording(group, group.texts)}
    if group.severity == "note":
        return {Need.NOTE_NAMES: name, **forms}
    return {Need.WARNING_NAMES: name, Need.WARNING_TEXTS: example, **forms}


def finding_lines(findings: Iterable[Finding]) -> list[str]:
    return [line for group in group_findings(findings) for line in _by_wording(group, group.texts)]


def _by_wording(group: FindingGroup, texts: Sequence[tuple[str, list[str]]]) -> list[str]:
    lines = []
    for text, hosts in texts[:_MOST_OF_ONE_CODE]:
        lines += [_label(group, hosts), *_wrap(text, hanging=0)]
    others = list(dict.fromkeys(host for _, hosts in texts[_MOST_OF_ONE_CODE:] for host in hosts))
    return [*lines, f"{_label(group, others, 'also ')}; see report.html"] if others else lines


def _by_shape(group: FindingGroup) -> list[str]:
    return _by_wording(group, group.shapes())


def _label(group: FindingGroup, hosts: Sequence[str], lead: str = "") -> str:
    effect = f" ({group.effect})" if group.effect else ""
    return f"{group.severity.upper()} {group.code}{effect}: {lead}{some(hosts, 10)}"


def _example(group: FindingGroup) -> str:
    text, hosts = group.texts[0]
    return as_example(text, hosts) if len(hosts) < len(group.subjects) else text


def _wrap(text: str, hanging: int = 2) -> list[str]:
    return textwrap.wrap(
        text,
        WIDTH,
        initial_indent="  ",
        subsequent_indent=" " * (2 + hanging),
        break_long_words=False,
        break_on_hyphens=False,
    )
