"""The plan for a terminal. Like hosts are shown once, so its length does not follow the fleet's."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from ...module_utils.boot.cmdline import size_text
from ...module_utils.cpuset import CpuSet
from ..findings import SEVERITIES, Finding
from ..planner.fleet import FleetPlan
from ..planner.host import Tuning
from ..planner.memory import usable_mb
from ..planner.nova_options import RESERVED_CPUS
from . import flavors
from .names import some

WIDTH = 110
_MOST_KINDS_EXPLAINED = 8
_MOST_OF_ONE_CODE = 5
_MOST_FILES = 20
_HEADINGS = ("Hosts", "Hardware", "Host", "Shared", "Dedicated", "Reserve", "Hugepages", "Nested")


def summary(plan: FleetPlan, selected: Iterable[str]) -> list[str]:
    chosen = set(selected)
    hosts = {name: host for name, host in plan.hosts.items() if name in chosen}
    kinds: dict[tuple[tuple[str, ...], tuple[str, ...]], list[str]] = defaultdict(list)
    for name, host in hosts.items():
        if host.tuning:
            kinds[_row(host.tuning), _working(host.tuning)].append(name)
    refused = [name for name, host in hosts.items() if not host.tuning]

    lines = [f"Compute hosts: {len(hosts) - len(refused)} planned, {len(refused)} refused", ""]
    if kinds:
        lines += [*_table([(some(names, 2), *row) for (row, _), names in kinds.items()]), ""]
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


def _row(tuning: Tuning) -> tuple[str, ...]:
    survey, cpus = tuning.survey, tuning.cpus
    memory_mb = sum(usable_mb(node.mem_kb or 0) for node in survey.nodes.values())
    nodes = f"{len(survey.nodes)} node{'s' * (len(survey.nodes) > 1)}"
    reserved_cpus = tuning.options.get(RESERVED_CPUS, ["-"])[0]
    return (
        f"{nodes}, {len(survey.cpus)} threads, {memory_mb // 1024} GiB",
        str(len(cpus.host)) if cpus.host else reserved_cpus,
        _count(cpus.shared),
        _count(cpus.dedicated),
        f"{tuning.memory.reserved_mb / 1024:.1f} GiB" if tuning.memory.options else "-",
        ", ".join(
            f"{sum(pool.pages.values())} x {size_text(pool.size_kb)}" for pool in tuning.pools
        )
        or "-",
        {True: "on", False: "off", None: "-"}[tuning.nested],
    )


def _count(cpus: CpuSet) -> str:
    return str(len(cpus)) if cpus else "-"


def _working(tuning: Tuning) -> tuple[str, ...]:
    kernel = [f"kernel: {' '.join(tuning.kernel_args)}"] if tuning.kernel_args else []
    return (*tuning.arithmetic, *kernel)


def _table(body: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(_HEADINGS, *body, strict=True)]
    rows = [_HEADINGS, ["-" * width for width in widths], *body]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def finding_lines(findings: Sequence[Finding]) -> list[str]:
    groups: dict[tuple[int, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for finding in findings:
        text = finding.text.replace(f"/{finding.subject}/", "/HOST/")
        groups[SEVERITIES.index(finding.severity), finding.code][text].append(finding.subject)
    lines = []
    for (severity, code), texts in sorted(groups.items()):
        label = f"{SEVERITIES[severity].upper()} {code}"
        shown = list(texts.items())
        for text, hosts in shown[:_MOST_OF_ONE_CODE]:
            named = text.replace("/HOST/", f"/{hosts[0]}/") if len(hosts) == 1 else text
            lines += [f"{label}: {some(hosts, 6)}", _wrap(named, hanging=0)]
        others = [host for _, hosts in shown[_MOST_OF_ONE_CODE:] for host in hosts]
        if others:
            lines.append(f"{label}: also {some(others, 6)}; see plan.json")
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
