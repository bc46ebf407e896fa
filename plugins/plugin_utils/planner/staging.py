"""Hold back a change that would hurt a host's guests, since anyone may deploy or boot it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from ...module_utils.boot.cmdline import size_text
from ...module_utils.cpuset import to_text
from ...module_utils.parameters import OPTIONS
from ..base.findings import Findings
from ..base.words import some
from ..host.demand import FLOATS, Demand, Need
from ..host.guests import Census, named
from ..host.outcome import HostPlan, Tuning
from ..host.state import HostState, running_state
from ..knobs.order import KNOBS

_AMOUNTS = ("vcpus", "memory", "unreserved")


def is_staged(
    tuning: Tuning,
    census: Census,
    running: HostState,
    written: HostState,
    planned: HostState,
    findings: Findings,
) -> bool:
    if census.empty:
        return False
    disruptions = list(_disruptions(tuning, running, written, planned))
    planned, written = (state.filled(running, written.unknown) for state in (planned, written))
    demand = Demand([running, written], census.guests)
    if census.gaps:
        demand.add_unseen()

    def harms_of(now: HostState, pending: HostState, then: HostState) -> list[str]:
        was, will_be, would_be = map(demand.shortfall, (now, pending, then))
        # What the repository or the boot entry does to them already is not this change's doing.
        caused = [
            need
            for need, short in would_be.items()
            if short != will_be[need] and short > min(was[need], will_be[need])
        ]
        return _describe(caused, demand, then, census)

    harms = harms_of(running, written, planned) or [
        f"{order}, {harm}"
        for order, states in _half_changes(running, written, planned)
        for harm in harms_of(*states)
    ]
    harms = harms or list(demand.above_ratios(planned))
    harms = [*dict.fromkeys(harms), *(text + named(census.guests) for text in disruptions)]
    if not harms:
        return False
    remedy = "Run novatune.compute.rollout, or drain the host yourself, survey it and run again."
    if census.gaps:
        remedy = (
            f"Its guests are unknown: {census.gaps[0]}. Survey the host again, and mend what the "
            "survey cannot read. If it has guests, run novatune.compute.rollout, or drain the "
            "host first."
        )
    findings.warning(
        "host-staged", f"Nothing is written for this host, because {'; '.join(harms)}. {remedy}"
    )
    return True


def _half_changes(*states: HostState) -> Iterator[tuple[str, list[HostState]]]:
    """Take one half through these states, while the other stays at one of the earlier ones."""
    boots = [(state.isolated, state.pages, state.lost) for state in states]
    confs = [state.values for state in states]
    if boots.count(boots[0]) == len(states) or confs.count(confs[0]) == len(states):
        return
    for old in states[:-1]:
        yield "if Nova is deployed before the reboot", [old.with_conf_of(s) for s in states]
        yield "if it reboots before Nova is deployed", [s.with_conf_of(old) for s in states]


def _disruptions(
    tuning: Tuning, running: HostState, written: HostState, planned: HostState
) -> Iterator[str]:
    """Word those parts of the change that would hurt any guest."""
    for knob in KNOBS:
        yield from knob.disruptions(knob.of(tuning))
    for arg in sorted(planned.reshaping - written.reshaping):
        yield f"{arg} would change the host's CPUs or memory"
    judged = {option for knob in KNOBS for option in knob.stages}
    for option in (row for row in OPTIONS if row not in judged):
        if option in planned.unknown:
            if option not in written.unknown and option not in tuning.options:
                yield f"a {option.name} that cannot be read here takes over"
        elif option.takes in ("drain", "reboot"):
            was = (state.values[option] for state in (running, written))
            if planned.values[option] not in was:
                yield f"{option.name} would change under its guests"


def lasting_harms(host: HostPlan) -> list[str]:
    """Word what a deploy or a boot does to the known guests, after this run."""
    state, guests = host.effective, host.census.guests
    if not state or not guests:
        return []
    running = running_state(state.survey, state.merged)
    demand = Demand([running, state], guests)

    def harms_of(then: HostState, known: Collection[Need] = ()) -> list[str]:
        # Placement may hold a ratio of its own, and overcommitted memory has another finding.
        needs = (need for need in demand.shortfall(then) if need.kind not in _AMOUNTS)
        return _describe((n for n in needs if n not in known), demand, then, Census(guests))

    harms = harms_of(state) or [
        f"{order}, {harm}"
        for order, (now, then) in _half_changes(running, state)
        for harm in harms_of(then, demand.shortfall(now))
    ]
    return [*harms, *(text for knob in KNOBS for text in knob.hazards(host))]


def hurts_newcomers(host: HostPlan) -> bool:
    """Whether Nova could still place a guest here that the next deploy or boot would hurt."""
    tuning, written, then = host.tuning, host.written, host.effective
    if not (tuning and written and then) or host.staged:
        return False
    is_finished = host.impact and host.impact.takes == "nothing"
    if is_finished and tuning.edit.after == tuning.edit.before:
        return False
    # Such a host has no Nova yet.
    if tuning.survey.deployed is None and host.census.empty:
        return False
    running = running_state(tuning.survey, written.merged)
    steps = (step for k in KNOBS for step in k.changes(k.of(tuning), tuning.survey).values())
    if "drain" in steps or any(_disruptions(tuning, running, running, then)):
        return True
    written, then = (state.filled(running, written.unknown) for state in (written, then))
    # What was written before may have been deployed since the survey.
    for now in (running, written):
        demand = Demand([now], ())
        demand.add_unseen()
        short = demand.shortfall(now)
        for later in (then, now.with_conf_of(then), then.with_conf_of(now)):
            # A host that is over capacity in Placement loses no guest by that.
            if (demand.shortfall(later) - short).keys() - {Need("vcpus"), Need("memory")}:
                return True
    return False


def _describe(needs: Iterable[Need], demand: Demand, state: HostState, census: Census) -> list[str]:
    by_kind: dict[tuple[str, int], list[Need]] = defaultdict(list)
    for need in needs:
        by_kind["float" if need.kind in FLOATS else need.kind, need.size_kb].append(need)
    if ("unpinned", 0) in by_kind:
        by_kind.pop(("vcpus", 0), None)
    return [
        _harm(alike, demand, state, bool(census.gaps)) + named(demand.guests_with(alike))
        for _, alike in sorted(by_kind.items(), key=lambda item: item[0], reverse=True)
    ]


def _harm(needs: Sequence[Need], demand: Demand, state: HostState, unseen: bool) -> str:
    kind, places = needs[0].kind, [need.at for need in needs if need.at is not None]
    if kind == "unpinned":
        return "the host would take pinned guests only, and Nova does not start under unpinned ones"
    if kind == "device":
        verb = (
            "may have"
            if unseen or any(g.devices is None for g in demand.guests_with(needs))
            else "have"
        )
        if gone := sorted({need.address for need in needs if not need.alias}):
            if state.loses_iommu:
                return f"guests {verb} {some(gone)}, and the next boot would lack intel_iommu=on"
            return f"the host would no longer offer {some(gone)}, which guests {verb}"
        aliases = sorted({need.alias for need in needs})
        return f"the alias {some(aliases)} would no longer name a device that guests {verb}"
    if kind == "pin":
        return (
            f"guests {'may be' if unseen else 'are'} pinned to CPUs {to_text(places)}, which would "
            f"not be in the dedicated set ({to_text(state.dedicated) or 'none'})"
        )
    if kind in FLOATS:
        return f"CPUs {to_text(set(places))} would be dedicated or isolated under unpinned guests"
    unit = {
        "vcpus": f"VCPUs at {state.cpu_ratio:g} to 1",
        "memory": "MiB of ordinary memory",
        "unreserved": "MiB of ordinary memory beside its share of the reserve",
    }.get(kind) or f"pages of {size_text(needs[0].size_kb)}"
    return " and ".join(
        f"{'the host' if need.at is None else f'node {need.at}'} would have "
        f"{demand.offer(state, need)} {unit} where guests {'may use' if unseen else 'use'} "
        f"{demand.amounts[need]}"
        for need in sorted(needs, key=lambda need: need.at or 0)
        if need.at is not None or not places or kind == "memory"
    )
