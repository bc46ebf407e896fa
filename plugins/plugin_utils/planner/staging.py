"""Hold back a change that would hurt a host's guests, since anyone may deploy or boot it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ...module_utils.boot.cmdline import size_text
from ...module_utils.cpuset import to_text
from ..base.findings import Findings
from ..host.demand import FLOATS, Demand, Need
from ..host.guests import Census, Guest
from ..host.state import HostState

_MOST_NAMED = 8


def is_staged(
    census: Census,
    running: HostState,
    written: HostState,
    planned: HostState,
    disruptions: Sequence[str],
    findings: Findings,
) -> bool:
    """`disruptions` are those parts of the change that would hurt any guest."""
    if census.empty:
        return False
    uncovered = sorted(planned.unknown - written.unknown)
    planned, written = (state.filled(running, written.unknown) for state in (planned, written))
    demand = Demand([running, written], census.guests)
    if census.gaps:
        demand.add_unseen()

    now, pending, then = map(demand.shortfall, (running, written, planned))
    # What the repository or the boot entry does to them already is not this change's doing.
    caused = [n for n in then if then[n] != pending[n] and then[n] > min(now[n], pending[n])]
    # To lose nesting is what was asked for, often against an exploit. The audit names the guests.
    caused = [need for need in caused if need.kind != "nesting"]
    reshaping = [
        f"{arg} would change the host's CPUs or memory"
        for arg in sorted(planned.reshaping - written.reshaping)
    ]
    harms = [
        *_describe(caused, demand, planned, census),
        *(f"{text}{_named(census.guests)}" for text in (*disruptions, *reshaping)),
        *(
            f"a {key} that cannot be read here takes over{_named(census.guests)}"
            for key in uncovered
        ),
    ]
    if not harms:
        return False
    remedy = "Drain the host, survey it and run again."
    if census.gaps:
        remedy = f"Its guests are unknown: {census.gaps[0]}. Mend that or drain it, and survey."
    findings.warning(
        "host-staged", f"Nothing is written for this host, because {'; '.join(harms)}. {remedy}"
    )
    return True


def lasting_harms(census: Census, running: HostState, state: HostState) -> list[str]:
    """Word what a deploy or a boot of this state does to the known guests."""
    demand = Demand([running, state], census.guests)
    # Placement may hold a ratio of its own, and overcommitted memory has another finding.
    needs = [need for need in demand.shortfall(state) if need.kind not in ("vcpus", "memory")]
    return _describe(needs, demand, state, Census(census.guests))


def _describe(needs: Iterable[Need], demand: Demand, state: HostState, census: Census) -> list[str]:
    by_kind: dict[tuple[str, int], list[Need]] = defaultdict(list)
    for need in needs:
        by_kind["float" if need.kind in FLOATS else need.kind, need.size_kb].append(need)
    if ("unpinned", 0) in by_kind:
        by_kind.pop(("vcpus", 0), None)
    return [
        _harm(alike, demand, state, bool(census.gaps)) + _named(demand.guests_with(alike))
        for _, alike in sorted(by_kind.items(), key=lambda item: item[0], reverse=True)
    ]


def _harm(needs: Sequence[Need], demand: Demand, state: HostState, unseen: bool) -> str:
    kind, places = needs[0].kind, [need.at for need in needs if need.at is not None]
    if kind == "unpinned":
        return "the host would take pinned guests only, and Nova does not start under unpinned ones"
    if kind == "nesting":
        return "the next boot would take nested virtualisation from guests that may use it"
    if kind == "pin":
        return (
            f"guests {'may be' if unseen else 'are'} pinned to CPUs {to_text(places)}, which would "
            f"not be in the dedicated set ({to_text(state.dedicated) or 'none'})"
        )
    if kind in FLOATS:
        return f"CPUs {to_text(set(places))} would be dedicated or isolated under floating guests"
    unit = {"vcpus": f"VCPUs at {state.cpu_ratio:g} to 1", "memory": "MiB of ordinary memory"}.get(
        kind
    ) or f"pages of {size_text(needs[0].size_kb)}"
    return " and ".join(
        f"{'the host' if need.at is None else f'node {need.at}'} would have "
        f"{demand.offer(state, need)} {unit} where guests {'may use' if unseen else 'use'} "
        f"{demand.amounts[need]}"
        for need in sorted(needs, key=lambda need: need.at or 0)
        if need.at is not None or not places or kind == "memory"
    )


def _named(guests: Sequence[Guest]) -> str:
    rest = len(guests) - _MOST_NAMED
    names = ", ".join(guest.label for guest in guests[:_MOST_NAMED])
    return f": {names}{f' and {rest} more' * (rest > 0)}" if guests else ""
