"""Compare a host's inventory in Placement with the plan."""

from collections.abc import Mapping
from typing import Any

from ....module_utils.parameters import CPU_RATIO, RAM_RATIO, RESERVED_MEMORY
from ...live import nova
from ...live.checks import Check, compared, drift, unknown
from ...live.subject import Subject

_NO_ANSWER = (
    "Check that novatune_cloud is an admin's entry in the controller's clouds.yaml, and that the "
    "host is a hypervisor of that cloud."
)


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
    if RESERVED_MEMORY not in state.unknown:
        texts[0] += f", {state.reserved_mb} MiB reserved"
        texts[1] += f", {live['MEMORY_MB'][1]} MiB reserved"
    for name, option in (("VCPU", CPU_RATIO), ("MEMORY_MB", RAM_RATIO)):
        # Ours only, and until the line that has reset one is gone.
        ours = option in host.tuning.options or option.name in host.tuning.edit.old_body
        ratio = state.values[option] or host.running.values[option]
        if ours and ratio and option not in state.unknown and (name != "VCPU" or state.floating):
            texts[0] += f", {option.name} {ratio:g}"
            texts[1] += f", {option.name} {found.get(name, {}).get('allocation_ratio', 0):g}"
    if isinstance(inventories, str):
        return unknown("placement", texts[0], inventories, _NO_ANSWER)
    if state.capacity.vcpu is None:
        return unknown("placement", "?", "only Kolla can render the CPU options of the overlays")
    cause = nova.pending(host) or drift(
        "Placement does not follow nova.conf. Restart nova_compute, and look in its log for "
        "CPUPinningUnknown."
    )
    return compared("placement", texts[0], texts[1], cause)


def _cpu_inventory(resources: Mapping[str, tuple[int, int]]) -> str:
    return ", ".join(
        f"{total} {name} less {reserved}" if reserved else f"{total} {name}"
        for name, (total, reserved) in resources.items()
        if name != "MEMORY_MB"
    )
