"""What a host's plan changes of what is running, and what it takes to get there."""

from collections.abc import Sequence

from ...module_utils.boot import cmdline
from ...module_utils.parameters import STEPS, Step
from ..host.outcome import Change, HostPlan, Impact, Tuning
from ..host.state import HostState
from ..host.surveys import Kernel
from ..knobs.order import KNOBS
from .staging import lasting_harms

STEP_NAMES: dict[Step, str] = {
    "nothing": "nothing",
    "restart": "Nova restart",
    "drain": "drain, Nova restart",
    "reboot": "drain and reboot",
}


def assess(host: HostPlan, tuning: Tuning, running: HostState, planned: HostState) -> Impact:
    changes: dict[Change, Step] = {
        Change(row.name, running.spelt(row) or "none", planned.spelt(row) or "none"): row.takes
        for row in planned.undeployed(running, tuning.options)
    }
    changes |= dict.fromkeys(_kernel_changes(tuning.survey.kernel, tuning.kernel_args), "reboot")
    for knob in KNOBS:
        changes |= knob.changes(knob.of(tuning), tuning.survey)

    least: Step = "drain" if host.staged else "nothing"
    takes = max([least, *changes.values()], key=STEPS.index)
    if takes == "drain" and host.census.empty:
        takes = "restart"
    elif takes == "restart" and lasting_harms(host):
        takes = "drain"
    return Impact(tuple(changes), takes, running.capacity, planned.capacity)


def _kernel_changes(kernel: Kernel, args: Sequence[str]) -> list[Change]:
    """Only topics that are or were ours count. A survey shows no value of the other arguments."""
    running, own = kernel.running_args or (), kernel.own_boot_args
    # `tune` leaves these to those who have set them.
    args = [arg for arg in args if not kernel.is_settled(arg)]
    planned = [cmdline.masked(arg, kernel.looked_for) for arg in args]
    tuning_topics = set(map(cmdline.topic, cmdline.tuning_only([*own, *args], kernel.looked_for)))
    others = set(map(cmdline.topic, [*own, *args])) - tuning_topics
    # Those of others on our topics say the same, or have to go before `tune` writes ours.
    theirs = kernel.foreign_boot_args
    next_boot = [*cmdline.without(theirs, cmdline.clashes(args, theirs)), *args]
    topics = {
        *cmdline.differing(tuning_topics, running, next_boot),
        *cmdline.differing(others, own, planned),
        *(topic for topic in kernel.pending_topics if topic not in tuning_topics),
    }
    changes = []
    for topic in sorted(topics):
        before, after = (
            " ".join(cmdline.on_topic(topic, source)) or "none" for source in (running, next_boot)
        )
        hidden = topic in others and any(cmdline.topic(arg) == topic for arg in own)
        changes.append(Change(f"kernel: {topic}", "unknown" if hidden else before, after))
    return changes
