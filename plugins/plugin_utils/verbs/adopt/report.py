"""Tell the operator what was adopted, what was left out, and which lines can then go."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ....module_utils.boot import cmdline
from ....module_utils.parameters import OPTIONS
from ...base.words import plural, some
from ...host.nova_options import DEFAULTS
from ...host.outcome import HostPlan
from ...kolla.ini import Entry
from .fleet import FleetAdoption
from .host import WHOLE_HOST

_MOST, _ALL = 10, 10**9
_PLAIN = " and run novatune.compute.site"
_UNDER_OSISM = ", push them, and run `osism sync inventory` and `osism apply novatune-site`"


def summary(adoption: FleetAdoption, *, dry: bool, osism: bool, verbose: bool) -> Iterator[str]:
    hosts, plans = adoption.hosts, adoption.after.hosts
    most = _ALL if verbose else _MOST
    adopted = [name for name, host in hosts.items() if host.values]
    if adopted:
        yield (
            f"{'Would adopt' if dry else 'Adopted'} {len(adopted)} of {plural(len(hosts), 'host')}"
            f", with nothing to restart: {some(adopted, most)}"
        )
    elif hosts and all(WHOLE_HOST in dict(host.left_out) for host in hosts.values()):
        yield "No host could be adopted."
    else:
        yield "There is nothing more that can be adopted."
    for edit in adoption.edits[:most]:
        yield f"  {edit.file}"
        yield from (f"    {line}" for line in edit.new_body.splitlines()[1:])
    if more := adoption.edits[most:]:
        yield f"  and {plural(len(more), 'more file')}"

    left_out = ((n, f"{what}. {why}") for n, host in hosts.items() for what, why in host.left_out)
    kept = ((name, ", ".join(_unmanaged(plans[name]))) for name in adopted)
    yield from _section("Left out:", _grouped(left_out, most))
    yield from _section("Your own files go on setting these:", _grouped(kept, most))
    for text in _beyond_the_hosts(adoption):
        yield from ("", text)
    if adoption.unseen:
        yield ""
        yield (
            f"The files have variables for {some(adoption.unseen)} that this inventory lacks. "
            + ("Run `osism sync inventory`." if osism else "Check novatune_inventory_dir.")
        )
    if adopted and not dry:
        yield ""
        yield f"Next, commit these files{_UNDER_OSISM if osism else _PLAIN}. That restarts nothing."
    heading = "Once site has run, and not before, these lines in your overlays can go:"
    yield from _section(heading, _lines(adoption.needless, most))
    if any(_hand_written(plans[name]) for name in adopted):
        yield "Leave your kernel arguments for now. site names those that can go, by file."
    if len(adoption.hosts) > most:
        yield from ("", "With -v, all hosts and files are named.")


def _section(heading: str, lines: Iterable[str]) -> list[str]:
    lines = [f"  {line}" for line in lines]
    return ["", heading, *lines] if lines else []


def _grouped(texts: Iterable[tuple[str, str]], most: int) -> Iterator[str]:
    owners = defaultdict(list)
    for owner, text in texts:
        if text:
            owners[text].append(owner)
    for text, names in list(owners.items())[:most]:
        yield f"{some(names, most)}: {text}"
    if len(owners) > most:
        yield f"and {len(owners) - most} more, which -v shows"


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


def _beyond_the_hosts(adoption: FleetAdoption) -> Iterator[str]:
    before, after = adoption.before, adoption.after
    old, new = before.scheduler, after.scheduler
    if old and new and old.edit.after != new.edit.after:
        filters = " and ".join(name for name in new.filters if name not in old.filters)
        yield (
            f"The schedulers lack {filters}, which guests need on such hosts. site adds that to "
            "their overlay, and Kolla's next deploy applies it."
        )
    if before.api and after.api and before.api.edit.after != after.api.edit.after:
        yield (
            "nova-api lacks PCI aliases that these hosts have. site adds them to its overlay, and "
            "Kolla's next deploy applies that."
        )


def _lines(entries: Iterable[Entry], most: int) -> Iterator[str]:
    """Files with the same lines are named together, as those of like hosts are."""
    by_file = defaultdict(list)
    for entry in entries:
        by_file[entry.file].append(f"{entry.key} (line {entry.line})")
    return _grouped(((file, ", ".join(lines)) for file, lines in by_file.items()), most)
