"""report.html: one file that needs nothing else. Every text in it is escaped."""

import base64
import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from jinja2 import DictLoader, Environment, StrictUndefined

from ...module_utils.cpuset import to_text
from ..fleet.plan import FleetPlan
from ..host.guests import time_text
from ..host.outcome import HostPlan
from ..knobs.cpus.knob import CPUS
from ..knobs.devices.knob import PCI_PASSTHROUGH
from ..planner.impact import STEP_NAMES
from . import drawing, flavors, migration
from .groups import group_findings, group_hosts, without_host
from .settings import Line, effective_lines
from .text import CAPACITY_HEADINGS, CAPACITY_UNITS, capacity_texts


class _Kind(NamedTuple):
    model: str
    state: str
    nodes: tuple[drawing.Node, ...]
    kernel_args: tuple[str, ...]
    settings: tuple[Line, ...]


def report_html(plan: FleetPlan, templates: Mapping[str, str]) -> str:
    """`templates` are the texts in that folder, by name. The same plan gives the same page."""
    environment = Environment(
        loader=DictLoader(dict(templates)),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    hosts = plan.hosts
    findings = [item for host in hosts.values() for item in host.findings.items]
    script = templates["page.js"]
    return environment.get_template("page.html").render(
        hosts=hosts,
        statuses=Counter(host.status for host in hosts.values()),
        guests=_guests(hosts),
        findings=group_findings([*findings, *plan.findings.items]),
        kinds=[_describe(kind, names, hosts) for kind, names in _largest_first(hosts, _kind)],
        capacity_headings=CAPACITY_HEADINGS,
        impacts=_largest_first(hosts, _impact),
        totals=_totals(hosts),
        migration=migration.describe_page(plan),
        flavors=flavors.describe_page(plan.flavors),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _largest_first(hosts: Mapping[str, HostPlan], key: Any) -> list[tuple[Any, list[str]]]:
    return sorted(group_hosts(hosts, key).items(), key=lambda group: -len(group[1]))


def _guests(hosts: Mapping[str, HostPlan]) -> dict[str, Any]:
    times = [host.census.read_at for host in hosts.values() if host.census.read_at]
    return {
        "count": sum(len(host.census.guests) for host in hosts.values()),
        "oldest": time_text(min(times)) if times else None,
        "gaps": group_hosts(hosts, lambda host: next(iter(host.census.gaps), None)),
    }


def _kind(host: HostPlan) -> _Kind | None:
    state = host.planned or host.written
    if state is None:
        return None
    name, (family, _, model, _) = host.findings.subject, state.survey.processor
    return _Kind(
        f"Arm part {model}" if family == "arm" else model or "Unknown processor",
        "as planned" if host.planned else "as it is, since its plan is refused",
        drawing.nodes_of(
            state, PCI_PASSTHROUGH.of(host.tuning).devices, CPUS.of(host.tuning).switch
        )
        if host.tuning
        else drawing.nodes_of(state),
        host.tuning.kernel_args if host.tuning else (),
        tuple(
            line._replace(file=without_host(line.file, name))
            for line in effective_lines(state.merged)
        ),
    )


def _describe(kind: _Kind, names: Sequence[str], hosts: Mapping[str, HostPlan]) -> dict[str, Any]:
    threads = [thread for node in kind.nodes for core in node.cores for thread in core]
    uses = {
        use: [cpu for cpu, its in threads if its == use]
        for use in ("host", "shared", "dedicated", "polling", "unknown")
    }
    addresses = defaultdict(list)
    for device in (device for node in kind.nodes for device in node.devices):
        addresses[device.aliases].append(device.address)
    tuning = hosts[names[0]].tuning
    return kind._asdict() | {
        "names": names,
        "staged": [name for name in names if hosts[name].staged],
        "drawing": drawing.draw(kind.nodes),
        "sets": [(use, len(cpus), to_text(cpus)) for use, cpus in uses.items() if cpus],
        "devices": sorted(addresses.items()),
        "arithmetic": tuning.arithmetic if tuning else (),
    }


def _impact(host: HostPlan) -> tuple[object, ...] | None:
    impact = host.impact
    if impact is None:
        return None
    return STEP_NAMES[impact.takes], host.staged, tuple(capacity_texts(impact)), impact.changes


def _totals(hosts: Mapping[str, HostPlan]) -> list[tuple[str, str]]:
    """Summed over the hosts for which both figures are known."""
    impacts = [host.impact for host in hosts.values() if host.impact]
    totals = []
    for index, unit in enumerate(CAPACITY_UNITS):
        pairs = [(impact.before[index], impact.after[index]) for impact in impacts]
        known = [(a, b) for a, b in pairs if a is not None and b is not None]
        before, after = (f"{sum(pair[side] for pair in known) / unit:,.0f}" for side in (0, 1))
        totals.append((before, after))
    return totals
