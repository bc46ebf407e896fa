"""Find the lines in the operator's overlays that our blocks make needless."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ....module_utils.parameters import OPTIONS, Parameter
from ...host.outcome import HostPlan
from ...kolla import block
from ...kolla.ini import Entry
from ...kolla.overlays import OverlayTree, compute_files
from ...planner.host import plan_host
from ...planner.inputs import InventoryHost, Repository

Place = tuple[str, int]
# nova-api reads the lines of JSON too.
_ROWS = tuple(row for row in OPTIONS if row.kind != "json")


def needless_lines(
    computes: Sequence[InventoryHost], plans: Mapping[str, HostPlan], repository: Repository
) -> list[Entry]:
    """Return those without which every host that reads them has the same plan."""
    tree = repository.tree
    read: dict[str, list[tuple[Parameter, Entry]]] = {}
    for host in computes:
        merged = tree.merge(compute_files(host.name), host.variables)
        read[host.name] = [(row, entry) for row in _ROWS for entry in merged.of(row).entries]
    lines = {_place(entry): entry for found in read.values() for _, entry in found}
    for name, found in read.items():
        tuning = plans[name].approved
        for row, entry in found:
            if not (entry.key and tuning and row in tuning.options and _is_theirs(entry, tree)):
                lines.pop(_place(entry), None)

    # A block may rest on the lines that it replaces, as where it adds to a list.
    while True:
        without = replace(repository, tree=tree.without_lines(lines))
        needed: set[Place] = set()
        for host in computes:
            if own := [(row, entry) for row, entry in read[host.name] if _place(entry) in lines]:
                same = _same_options(plans[host.name], plan_host(host, without))
                upset = [entry for row, entry in own if row not in same]
                if len(same) < len(OPTIONS):
                    needed.update(map(_place, upset or (entry for _, entry in own)))
        if not needed:
            return [lines[place] for place in sorted(lines)]
        lines = {place: entry for place, entry in lines.items() if place not in needed}


def _place(entry: Entry) -> Place:
    return entry.file, entry.line


def _is_theirs(entry: Entry, tree: OverlayTree) -> bool:
    text = tree.text(entry.file)
    try:
        return text is not None and entry.line not in block.split(text).lines
    except block.DamagedBlockError:
        return False


def _same_options(plan: HostPlan, other: HostPlan) -> set[Parameter]:
    first, second = plan.planned, other.planned
    if not first or not second:
        return set()
    return {row for row in OPTIONS if first.spelt(row) == second.spelt(row)}
