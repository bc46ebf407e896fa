"""Compare the nova.conf that Kolla deployed, and what follows from it: guests and Placement."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ...module_utils.boot.cmdline import size_text
from ...module_utils.cpuset import CpuSet, to_text
from ...module_utils.hardware.deployed import PATH
from ..planner import nova_options as nova
from ..planner.state import HostState
from ..planner.storage_moves import IMAGES_TYPE
from ..report.groups import some
from ..surveys.guests import Guest
from .checks import (
    DEPLOY,
    NOT_CONFIGURED,
    STAGED_DEPLOY,
    Cause,
    Check,
    compared,
    drift,
    judged,
    unknown,
)
from .reading import Subject

PLACEMENT_REMEDY = (
    "Check that novatune_cloud is an admin's entry in clouds.yaml on the config host, and that the "
    "host is a hypervisor of that cloud."
)


def check_conf(host: Subject) -> Iterator[Check]:
    """With no intent too, since a block that was taken away runs on until the deploy."""
    planned = _values(host, host.planned)
    keys = [key for key in _keys(host) if planned[key] != "unset"]
    if host.live.survey.deployed is not None:
        keys, live = _differing(host) or keys, _values(host, host.running)
        yield judged("nova-conf", _text(planned, keys), _text(live, keys), _pending(host))
    elif host.tuning.options and PATH in host.live.closed:
        yield unknown("nova-conf", _text(planned, keys), f"{PATH} cannot be read")
    elif host.tuning.options:
        yield judged("nova-conf", _text(planned, keys), f"there is no {PATH}", _undeployed(host))


def check_guests(host: Subject) -> Iterator[Check]:
    """A guest keeps its CPUs through a change of the sets, and through some live migrations."""
    state, census = host.planned, host.live.census
    if not host.plan.intent.wants_cpu_sets:
        return
    planned = (
        f"unpinned on {to_text(state.floating) or 'none'}, "
        f"pinned on {to_text(state.dedicated) or 'none'}"
    )
    guests = [guest for guest in census.guests if guest.running]
    users = Counter(cpu for guest in guests for cpus in guest.vcpus for cpu in cpus or ())
    strays = [
        f"{guest.name} on {place}" for guest in guests if (place := _astray(guest, state, users))
    ]
    if strays:
        cause = _pending(host) or drift("Hard-reboot or cold-migrate these guests.")
        yield judged("guests", planned, some(strays, 5), cause)
    elif census.gaps:
        yield unknown("guests", planned, census.gaps[0])
    else:
        yield judged("guests", planned, f"{len(guests)} running, all on those CPUs", None)


def check_placement(host: Subject, inventories: Mapping[str, Any] | str) -> Check:
    """`inventories` are those of the host's provider, or the reason why they are unknown."""
    state = host.planned
    wanted = {
        "VCPU": (len(state.floating), state.reserved_cpus if state.floating else 0),
        "PCPU": (len(state.dedicated), 0),
    }
    found = {} if isinstance(inventories, str) else inventories
    live = {
        name: (found[name]["total"], found[name]["reserved"]) if name in found else (0, 0)
        for name in (*wanted, "MEMORY_MB")
    }
    texts = [_cpu_inventory(wanted), _cpu_inventory(live)]
    if nova.RESERVED_MEMORY[1] not in state.unknown:
        texts[0] += f", {state.reserved_mb} MiB reserved"
        texts[1] += f", {live['MEMORY_MB'][1]} MiB reserved"
    if isinstance(inventories, str):
        return unknown("placement", texts[0], inventories, PLACEMENT_REMEDY)
    if state.capacity.vcpu is None:
        return unknown("placement", "?", "only Kolla can render the CPU options of the overlays")
    cause = _pending(host) or drift(
        "Placement does not follow nova.conf. Restart nova_compute, and look in its log for "
        "CPUPinningUnknown."
    )
    return compared("placement", texts[0], texts[1], cause)


def _cpu_inventory(resources: Mapping[str, tuple[int, int]]) -> str:
    (vcpus, reserved), (pcpus, kept) = resources["VCPU"], resources["PCPU"]
    return (
        f"{vcpus} VCPU{f' less {reserved}' * bool(reserved)}, "
        f"{pcpus} PCPU{f' less {kept}' * bool(kept)}"
    )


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


def _pending(host: Subject) -> Cause | None:
    """Why the deployed options are not the planned ones. None if they are, or are unknown."""
    if host.live.survey.deployed is None:
        return None if PATH in host.live.closed else _undeployed(host)
    keys = _differing(host)
    if not keys:
        return None
    # A block that was taken away may have taken its file, and so its time, along.
    if not host.tuning.edit.old_body or host.configured_at > (host.live.deployed_at or 0):
        return _undeployed(host)
    written = _values(host, host.plan.written or host.planned)
    if all(written[key] == _values(host, host.running)[key] for key in keys):
        return _undeployed(host)
    return drift(f"{PATH} is newer than the overlays, and departs from them. Deploy Nova.")


def _undeployed(host: Subject) -> Cause:
    edit = host.tuning.edit
    if edit.old_body == edit.new_body:
        return DEPLOY
    return STAGED_DEPLOY if host.plan.staged else NOT_CONFIGURED


def _differing(host: Subject) -> list[str]:
    planned, live = _values(host, host.planned), _values(host, host.running)
    return [key for key in _keys(host) if planned[key] != live[key]]


def _keys(host: Subject) -> list[str]:
    """An option of the operator's that only Kolla can render is no part of the plan."""
    return [key for key in _values(host, host.planned) if key not in host.planned.unknown]


def _values(host: Subject, state: HostState) -> dict[str, str]:
    """Spell the options by what they mean to Nova."""
    pages = sorted(state.kept_pages.items())
    changed_reserve = state.reserved_mb != nova.DEFAULT_RESERVED_MEMORY_MB
    values = {
        nova.DEDICATED_SET[1]: to_text(state.dedicated),
        nova.SHARED_SET[1]: to_text(state.shared),
        nova.PIN_SET[1]: to_text(state.legacy),
        nova.RESERVED_CPUS[1]: str(state.reserved_cpus or ""),
        nova.RESERVED_MEMORY[1]: str(state.reserved_mb) if changed_reserve else "",
        nova.RESERVED_PAGES[1]: ", ".join(
            f"{count} x {size_text(size)} on node {node}" for (node, size), count in pages
        ),
    }
    if IMAGES_TYPE in host.tuning.options:
        values[IMAGES_TYPE[1]] = state.merged.get(*IMAGES_TYPE).value or ""
    return {
        key: "unreadable" if key in state.unknown else value or "unset"
        for key, value in values.items()
    }


def _text(values: Mapping[str, str], keys: Iterable[str]) -> str:
    return "; ".join(f"{key} = {values[key]}" for key in keys) or "Nova's defaults"
