"""Tell the operator what was adopted, what was left out, and which lines can then go."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from ....module_utils.boot import cmdline
from ....module_utils.parameters import OPTIONS, Parameter
from ...base.words import plural, some
from ...host.nova_options import DEFAULTS, parse_reserved_pages
from ...host.outcome import HostPlan
from ...knobs.memory.variables import HUGEPAGES
from ...kolla import block
from ...kolla.ini import Entry
from ...kolla.overlays import Merged, OverlayTree, compute_files
from ...planner.inputs import InventoryHost
from .fleet import FleetAdoption

_PLAIN = " and run novatune.compute.site"
_UNDER_OSISM = ", push them, and run `osism sync inventory` and `osism apply novatune-site`"


def summary(
    adoption: FleetAdoption,
    computes: Iterable[InventoryHost],
    tree: OverlayTree,
    *,
    dry: bool,
    osism: bool,
) -> Iterator[str]:
    hosts, plans = adoption.hosts, adoption.after.hosts
    adopted = [name for name, host in hosts.items() if host.values]
    if adopted:
        yield (
            f"{'Would adopt' if dry else 'Adopted'} {len(adopted)} of {plural(len(hosts), 'host')}"
            f", with nothing to restart: {some(adopted, 10)}"
        )
    else:
        yield "There is nothing more that can be adopted."
    for edit in adoption.edits[:10]:
        yield f"  {edit.file}"
        yield from (f"    {line}" for line in edit.new_body.splitlines()[1:])
    if more := adoption.edits[10:]:
        yield f"  and {plural(len(more), 'more file')}, which --diff shows"

    left_out = ((n, f"{what}. {why}") for n, host in hosts.items() for what, why in host.left_out)
    yield from _section("Left out:", left_out)
    kept = ((name, ", ".join(_unmanaged(plans[name]))) for name in adopted)
    yield from _section("Your own files go on setting these:", kept)
    if filters := _new_filters(adoption):
        yield ""
        yield (
            f"The schedulers lack {filters}, without which Nova does not keep pinned guests and "
            "hugepages apart. site adds that to their overlay, and Kolla's next deploy applies it."
        )
    if adoption.unseen:
        yield ""
        yield (
            f"The files have variables for {some(adoption.unseen)} that this inventory lacks. "
            "Under OSISM, run `osism sync inventory`. Otherwise check novatune_inventory_dir."
        )
    if not adopted:
        return
    yield ""
    yield f"Next, commit these files{_UNDER_OSISM if osism else _PLAIN}. That restarts nothing."
    overlays = {
        host.name: tree.merge(compute_files(host.name), host.variables) for host in computes
    }
    if lines := _needless_lines(overlays, plans, tree):
        yield "After that run, and not before, these lines of yours can go:"
        yield from (f"  {entry.place}: {entry.key}" for entry in lines)
    if any(_hand_written(plans[name]) for name in adopted):
        yield "Leave your kernel arguments until then too. site names those that can go, by file."


def _section(heading: str, texts: Iterable[tuple[str, str]]) -> Iterator[str]:
    hosts = defaultdict(list)
    for host, text in texts:
        if text:
            hosts[text].append(host)
    if hosts:
        yield from ("", heading)
        yield from (f"  {some(names, 10)}: {text}" for text, names in hosts.items())


def _unmanaged(plan: HostPlan) -> Iterator[str]:
    state, tuning = plan.planned, plan.tuning
    if state and tuning:
        for row in OPTIONS:
            is_set = row in state.unknown or state.values[row] != DEFAULTS[row]
            if is_set and row not in tuning.options:
                yield row.name
        theirs = tuning.survey.kernel.foreign_boot_args
        yield from cmdline.without(theirs, cmdline.clashes(tuning.kernel_args, theirs))


def _hand_written(plan: HostPlan) -> list[str]:
    tuning = plan.tuning
    theirs = tuning.survey.kernel.foreign_boot_args if tuning else ()
    return cmdline.replaced(tuning.kernel_args if tuning else (), theirs)


def _new_filters(adoption: FleetAdoption) -> str:
    before, after = adoption.before.scheduler, adoption.after.scheduler
    if not before or not after or before.edit.after == after.edit.after:
        return ""
    return " and ".join(name for name in after.filters if name not in before.filters)


def _needless_lines(
    overlays: Mapping[str, Merged], plans: Mapping[str, HostPlan], tree: OverlayTree
) -> list[Entry]:
    """Return the lines that our block replaces on every compute host that reads them."""
    lines: dict[tuple[str, int], Entry] = {}
    needed = set()
    for name, merged in overlays.items():
        plan = plans[name]
        for row in OPTIONS:
            for entry in merged.of(row).entries:
                lines[entry.file, entry.line] = entry
                if not (entry.key and _is_replaced(entry, row, plan)):
                    needed.add((entry.file, entry.line))
    return [lines[at] for at in sorted(lines.keys() - needed) if not _is_ours(*at, tree)]


def _is_replaced(entry: Entry, row: Parameter, plan: HostPlan) -> bool:
    if not plan.approved or row not in plan.approved.options:
        return False
    if row.kind != "pages":
        return True
    # Our block copies the reservations in other sizes than its own from the operator's lines.
    _, size, _ = parse_reserved_pages(entry) or (0, 0, 0)
    return any(asked.size_kb == size and asked.host_pages for asked in plan.intent[HUGEPAGES])


def _is_ours(file: str, line: int, tree: OverlayTree) -> bool:
    """Only for files that a plan has read, and so whose markers are sound."""
    return line in block.split(tree.text(file) or "").lines
