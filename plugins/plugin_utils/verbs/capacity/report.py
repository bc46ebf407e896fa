"""The advice as a table, and as capacity.json."""

import json
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ...base.words import aligned, plural, some
from ...report.text import WIDTH
from .hosts import RESOURCES
from .pool import Pool
from .sizing import Advice

FORMAT = 1
_HEADINGS = ("Aggregate", "Hosts", "VCPU", "PCPU", "Memory", "Target", "Needed", "Scale")
_MOST_NAMES = 10
_MOST_REASONS = 5


def document(advice: Sequence[Advice]) -> str:
    aggregates = {entry.pool.name: _entry(entry) for entry in advice}
    return json.dumps({"format": FORMAT, "aggregates": aggregates}, indent=2) + "\n"


def table(advice: Sequence[Advice]) -> list[str]:
    if not advice:
        return ["Nova has no compute host to size, or none that --limit names."]
    lines = aligned([_HEADINGS, *map(_row, advice)])
    for entry in advice:
        if sentences := [*_steps(entry), *_notes(entry)]:
            lines += ["", f"{entry.pool.name}:", *map(_wrap, sentences)]
    return lines


def _wrap(sentence: str) -> str:
    return textwrap.fill(
        sentence, WIDTH, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False
    )


def _row(entry: Advice) -> tuple[str, ...]:
    pool = entry.before
    return (
        pool.name,
        f"{pool.count} of {len(pool.hosts)}",
        *(_percent(pool, resource) for resource in RESOURCES),
        f"{float(pool.policy.target):g}%",
        str(entry.needed),
        entry.action,
    )


def _percent(pool: Pool, resource: str) -> str:
    percent = pool.loads[resource].percent if resource in pool.loads else None
    return "-" if percent is None else f"{percent:g}%"


def _steps(entry: Advice) -> list[str]:
    enable = [host.name if host.up else f"{host.name} (power it on)" for host in entry.enable]
    drain = [host.name for host in entry.drain]
    steps = [f"Enable {some(enable, _MOST_NAMES)}."] if enable else []
    if entry.lacking:
        steps.append(
            f"Add {plural(entry.lacking, 'host')} of the usual size: no spare is left to enable."
        )
    if drain:
        order = ", one at a time and in this order" if len(drain) > 1 else ""
        steps.append(f"Drain {some(drain, _MOST_NAMES)}{order}.")
    return steps


def _notes(entry: Advice) -> list[str]:
    before, policy, notes = entry.before, entry.before.policy, []
    if entry.votes["host_failures"] == "out":
        notes.append(
            f"The guests would not fit after losing {plural(policy.host_failures, 'host')}."
        )
    if entry.votes["min"] == "out":
        notes.append(f"It is below its min of {policy.min}.")
    if entry.beyond_max:
        notes.append(f"Its max of {policy.max} leaves it {plural(entry.beyond_max, 'host')} short.")
    if policy.max is not None and entry.needed > policy.max:
        notes.append(f"It stays above its max of {policy.max}, since no more can safely go.")
    missing = defaultdict(list)
    for host in before.hosts:
        if host.missing:
            missing[host.missing].append(host.name)
    for why, names in list(missing.items())[:_MOST_REASONS]:
        notes.append(f"No scale-in while data is missing: {some(names)} {why}.")
    if not entry.drain:
        for why, names in list(entry.held.items())[:_MOST_REASONS]:
            notes.append(f"Not to be drained, since {why}: {some(names)}.")
    return notes


def _entry(entry: Advice) -> dict[str, Any]:
    before, policy = entry.before, entry.before.policy
    return {
        "action": entry.action,
        "active": before.count,
        "needed": entry.needed,
        "enable": [host.name for host in entry.enable],
        "drain": [host.name for host in entry.drain],
        "lacking": entry.lacking,
        "policy": {**vars(policy), "target": float(policy.target)},
        "resources": {
            resource: {
                "used": load.used,
                "capacity": load.capacity,
                "percent": load.percent,
                "percent_after": entry.pool.loads[resource].percent,
            }
            for resource, load in before.loads.items()
        },
        "votes": dict(entry.votes),
        "hosts": {host.name: host.state for host in before.hosts},
        "missing": {host.name: host.missing for host in before.hosts if host.missing},
        "notes": _notes(entry),
    }
