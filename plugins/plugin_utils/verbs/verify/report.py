"""The table, verify.json and the verdict. Like hosts are shown once."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ...base.words import some
from ...live.checks import STATUSES, Check, status_of
from ...report import text

FORMAT = 1
_MOST_ROWS = 20
_MOST_OF_ONE_CHECK = 3

Results = Mapping[str, Sequence[Check]]


def summary(results: Results, skipped: Sequence[str]) -> list[str]:
    counts = Counter(map(status_of, results.values()))
    lines = ["Hosts: " + ", ".join(f"{counts[s]} {s}" for s in STATUSES if counts[s])]
    if skipped:
        lines.append(f"Skipped: {', '.join(skipped)}")

    kinds = defaultdict(list)
    for name, checks in results.items():
        differing = ", ".join(check.name for check in _differing(checks))
        kinds[status_of(checks), differing or ("-" if checks else "nothing to compare")].append(
            name
        )
    ordered = sorted(kinds.items(), key=lambda item: STATUSES.index(item[0][0]))
    rows = [(some(names, 2), *kind) for kind, names in ordered]
    lines += ["", *text.table(("Hosts", "Status", "Not in sync"), rows[:_MOST_ROWS])]
    if len(rows) > _MOST_ROWS:
        lines.append(f"and {len(rows) - _MOST_ROWS} more kinds; see verify.json")
    return [*lines, "", *_details(results)]


def document(results: Results, skipped: Sequence[str]) -> str:
    """It has no clock time: the file has one."""
    hosts = {name: _host(checks, checks) for name, checks in results.items()}
    whole = {
        "format": FORMAT,
        "status": status_of(check for checks in results.values() for check in checks),
        "skipped": skipped,
        "hosts": hosts,
    }
    return json.dumps(whole, indent=1) + "\n"


def brief(results: Results) -> dict[str, Any]:
    """What goes back to Ansible lacks the checks that are in sync."""
    return {name: _host(checks, _differing(checks)) for name, checks in results.items()}


def failures(results: Results, fail_on: Collection[str]) -> dict[str, str]:
    """Go by the checks, or a host that waits for a reboot would hide one that is unknown."""
    messages = {}
    for name, checks in results.items():
        parts = [
            f"{status}: {', '.join(names)}"
            for status in STATUSES
            if status in fail_on and (names := [c.name for c in checks if c.status == status])
        ]
        if parts:
            messages[name] = "; ".join(parts)
    return messages


def _host(checks: Sequence[Check], listed: Sequence[Check]) -> dict[str, Any]:
    return {"status": status_of(checks), "checks": [check._asdict() for check in listed]}


def _differing(checks: Sequence[Check]) -> list[Check]:
    return [check for check in checks if check.status != "in-sync"]


def _details(results: Results) -> list[str]:
    found: dict[tuple[int, str], dict[Check, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, checks in results.items():
        for check in _differing(checks):
            found[STATUSES.index(check.status), check.name][check].append(name)
    lines = []
    for (rank, name), variants in sorted(found.items(), key=lambda item: item[0][0]):
        label, listed = f"{STATUSES[rank].upper()} {name}", list(variants.items())
        for check, hosts in listed[:_MOST_OF_ONE_CHECK]:
            lines.append(f"{label}: {some(hosts, 6)}")
            lines += [f"  planned: {check.planned}", f"  live:    {check.live}"]
            if check.remedy:
                lines.append(f"  {check.remedy}")
        others = [host for _, hosts in listed[_MOST_OF_ONE_CHECK:] for host in hosts]
        if others:
            lines.append(f"{label}: also {some(others, 6)}; see verify.json")
    return lines
