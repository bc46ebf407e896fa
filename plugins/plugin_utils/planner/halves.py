"""Hold back the half of a change with which Nova would not start until the other half follows."""

from ...module_utils.boot import cmdline
from ...module_utils.parameters import RESERVED_MEMORY
from ..base.findings import Findings
from ..host.outcome import Half
from ..host.state import HostState


def waiting_half(
    running: HostState, written: HostState, planned: HostState, findings: Findings, *, empty: bool
) -> Half | None:
    """Call this within `findings.attempt()`, which it leaves if the whole change is unsound."""
    written, planned = (state.filled(running, written.unknown) for state in (written, planned))
    was_sound = _starts(written) and _starts(written.with_conf_of(running))
    if not _starts(planned):
        if was_sound:
            findings.refuse(
                "topology-changing",
                f"{_shrinking(planned)} would take away CPUs or memory that Nova's CPU sets or "
                "reserves may count on, so nova-compute would not start after a reboot. Remove "
                "the argument. To keep it, first boot the host with it while Nova has no CPU sets "
                "or reserves, and then survey again.",
            )
    elif was_sound and not all(_starts(planned.with_conf_of(old)) for old in (running, written)):
        # Under guests the argument stages the host, and configure then writes nothing either.
        remedy = (
            "Run configure, deploy Nova, and run site."
            if empty
            else "Leave that argument out for now, and add it once the rest of the change is "
            "deployed. If the rest is staged, rollout deploys it."
        )
        findings.warning(
            "change-waits",
            f"The host is not tuned yet, because {_shrinking(planned)} would take away what "
            "its present nova.conf counts on, and nova-compute would not start after a reboot. "
            + remedy,
        )
        return "tune"
    elif _starts(written) and not _starts(written.with_conf_of(planned)):
        findings.warning(
            "change-waits",
            f"The host's overlay is not written yet, because {_shrinking(written)} is still in its "
            "boot entry and would take away what the new options count on. Run site, which "
            "removes that argument first.",
        )
        return "configure"
    return None


def _starts(state: HostState) -> bool:
    """Whether Nova still finds its CPUs and its reserve, once the boot has changed the machine."""
    for limit in filter(None, map(_memory_limit_mb, state.reshaping)):
        if RESERVED_MEMORY in state.unknown or state.reserved_mb >= limit:
            return False
    if not state.lost and not any(map(cmdline.changes_cpus, state.reshaping)):
        return True
    if state.shared or state.dedicated or state.legacy or not state.sets_known:
        return False
    return not state.reserved_cpus or bool(state.capacity.vcpu)


def _shrinking(state: HostState) -> str:
    args = (*state.survey.kernel.foreign_boot_args, *state.own_args)
    new = (arg for arg in args if not state.survey.is_shaped_by(arg))
    return " ".join(arg for arg in new if cmdline.changes_cpus(arg) or _memory_limit_mb(arg))


def _memory_limit_mb(arg: str) -> int:
    return (cmdline.size_bytes(cmdline.value(arg)) or 0) >> 20 if cmdline.key(arg) == "mem" else 0
