"""Compare the CPUs of the running guests with the planned sets."""

from collections import Counter
from collections.abc import Iterator, Mapping

from ....module_utils.cpuset import CpuSet, to_text
from ...base.words import some
from ...host.guests import Guest
from ...host.state import HostState
from ...knobs.cpus.variables import wants_sets
from ...live import nova
from ...live.checks import Check, drift, judged, unknown
from ...live.subject import Subject


def check_guests(host: Subject) -> Iterator[Check]:
    """A guest keeps its CPUs through a change of the sets, and through some live migrations."""
    state, census = host.planned, host.live.census
    if not wants_sets(host.plan.intent):
        return
    planned = (
        f"unpinned on {to_text(state.floating) or 'none'}, "
        f"pinned on {to_text(state.dedicated) or 'none'}"
    )
    guests = [guest for guest in census.guests if guest.running]
    # A guest that floats over a dedicated CPU is astray, and the one pinned there is not.
    users = Counter(min(cpus) for g in guests for cpus in g.vcpus if cpus and len(cpus) == 1)
    strays = [
        f"{guest.name} on {place}" for guest in guests if (place := _astray(guest, state, users))
    ]
    if strays:
        cause = nova.pending(host) or drift("Hard-reboot or cold-migrate these guests.")
        yield judged("guests", planned, some(strays, 5), cause)
    elif census.gaps:
        yield unknown("guests", planned, census.gaps[0])
    else:
        yield judged("guests", planned, f"{len(guests)} running, all on those CPUs", None)


def _astray(guest: Guest, state: HostState, users: Mapping[int, int]) -> str | None:
    def where(cpus: CpuSet | None) -> str | None:
        allowed = cpus or state.survey.cpus
        if len(allowed) == 1 and allowed <= state.dedicated:
            return f"{min(allowed)}, which is not its own" if users[min(allowed)] > 1 else None
        return None if allowed <= state.floating else to_text(cpus or ()) or "all CPUs"

    misplaced = list(dict.fromkeys(filter(None, map(where, guest.vcpus))))
    if guest.emulator and not guest.emulator <= state.floating | state.dedicated:
        misplaced.append(f"{to_text(guest.emulator)} with its emulator")
    return " and ".join(misplaced[:3]) or None
