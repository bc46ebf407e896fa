"""The changes that `configure` holds back, and its record of them in the state folder.

A clone has no guest lists, so there a change that nobody has configured looks like one that
`configure` saw and staged. The record is committed, and tells them apart.
"""

import difflib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ..kolla.editor import Edit
from ..planner.locations import Locations
from . import writes
from .plan import FleetPlan

FOLDER = "staged/"
_HEAD = "# Held back by novatune.compute.configure, which removes this file once that is over."

HeldBack = Mapping[str, Sequence[Edit]]
"""By host. One that is staged for its boot entry alone has no edit."""


def held_back(plan: FleetPlan, where: Locations, computes: Iterable[str]) -> HeldBack:
    hosts = {
        name: replace(host, staged=False, waits=None)
        for name in computes
        if (host := plan.hosts[name]).tuning and not host.approved_for("configure")
    }
    edits = defaultdict(list)
    released = replace(plan, hosts=plan.hosts | hosts)
    for batch in writes.batches(writes.COMPUTE, released, where, hosts):
        for name, (_, edit) in batch.items():
            edits[name].append(edit)
    return {name: edits[name] for name in hosts}


def diff_lines(edits: Iterable[Edit]) -> list[str]:
    """Of our blocks alone, since the operator's lines around them may hold secrets."""
    lines = []
    for edit in edits:
        old, new = edit.old_body.splitlines(), edit.new_body.splitlines()
        lines += [f"--- {edit.file}", f"+++ {edit.file} (staged, not written)"]
        lines += list(difflib.unified_diff(old, new, lineterm=""))[2:]
    return lines


def record_file(host: str) -> str:
    return f"{FOLDER}{host}.diff"


def outdated_records(
    plan: FleetPlan, held: HeldBack, saved: Mapping[str, str], computes: Iterable[str]
) -> dict[str, str | None]:
    """Return the text that each such file should have. `saved` are the texts in FOLDER."""
    kept = plan.hosts.keys() - {name for name in computes if plan.hosts[name].tuning}
    over = saved.keys() - map(record_file, (*kept, *held))
    outdated: dict[str, str | None] = {
        file: None for file in sorted(over) if file.endswith(".diff")
    }
    for host, edits in held.items():
        lines = [_HEAD, *diff_lines(edits)]
        if _words(saved.get(record_file(host), "").splitlines()) != _words(lines):
            outdated[record_file(host)] = "".join(f"{line}\n" for line in lines)
    return outdated


def _words(lines: Iterable[str]) -> list[str]:
    """Git and editors may change the white space."""
    return " ".join(lines).removeprefix("\ufeff").split()
