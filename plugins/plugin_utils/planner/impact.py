"""What a host's plan changes of what is running, and what it takes to get there."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ...module_utils.boot import cmdline
from ...module_utils.boot.cmdline import size_text
from ...module_utils.cpuset import to_text
from ..host import nova_options as nova
from ..host.state import Capacity, HostState
from ..host.surveys import Kernel
from ..knobs.storage.moves import IMAGES_TYPE
from .host import Tuning

Step = Literal["nothing", "restart", "drain", "reboot"]
STEP_NAMES: dict[Step, str] = {
    "nothing": "nothing",
    "restart": "Nova restart",
    "drain": "drain, Nova restart",
    "reboot": "drain and reboot",
}


class Change(NamedTuple):
    name: str
    before: str
    after: str


@dataclass(frozen=True)
class Impact:
    changes: tuple[Change, ...]
    takes: Step
    before: Capacity
    after: Capacity


def assess(
    tuning: Tuning, running: HostState, planned: HostState, *, staged: bool, empty: bool
) -> Impact:
    before, after = _nova_values(running), _nova_values(planned)
    # A template of the operator's is taken to give what it gave when it was deployed.
    options = [
        Change(key, before[key], after[key])
        for key in after
        if before[key] != after[key] and key not in planned.unknown
    ]
    storage = _storage_changes(tuning, running, planned)
    kernel = _kernel_changes(tuning.survey.kernel, tuning.kernel_args)
    nested = tuning.survey.nested
    nesting = [Change("nested", _switch(nested), _switch(tuning.nested))] * (
        tuning.nested not in (None, nested)
    )
    takes: Step = "nothing"
    if kernel:
        takes = "reboot"
    elif staged or ((nesting or storage) and not empty):
        takes = "drain"
    elif options or nesting or storage:
        takes = "restart"
    changes = (*options, *storage, *kernel, *nesting)
    return Impact(changes, takes, running.capacity, planned.capacity)


def _nova_values(state: HostState) -> dict[str, str]:
    kept = sorted(state.kept_pages.items())
    values = {
        nova.SHARED_SET[1]: to_text(state.shared),
        nova.DEDICATED_SET[1]: to_text(state.dedicated),
        nova.PIN_SET[1]: to_text(state.legacy),
        nova.RESERVED_CPUS[1]: str(state.reserved_cpus),
        nova.RESERVED_MEMORY[1]: str(state.reserved_mb),
        nova.RESERVED_PAGES[1]: ", ".join(
            f"{count} x {size_text(size)} on node {node}" for (node, size), count in kept
        ),
    }
    return {
        key: "unknown" if key in state.unknown else value or "none" for key, value in values.items()
    }


def _storage_changes(tuning: Tuning, running: HostState, planned: HostState) -> list[Change]:
    was, will_be = tuning.storage.running, tuning.storage.planned
    if was != will_be:
        return [Change("local storage", _switch(was), _switch(will_be))]
    old, new = (state.merged.get(*IMAGES_TYPE) for state in (running, planned))
    # Where no overlay has the option, Kolla's own template may write rbd, and nothing else.
    if not new.unknown and old.value != new.value and (new.entries or old.value != "rbd"):
        before, after = (s.entries[-1].shown if s.entries else "none" for s in (old, new))
        return [Change(IMAGES_TYPE[1], "unknown" if old.unknown else before, after)]
    return []


def _kernel_changes(kernel: Kernel, args: Sequence[str]) -> list[Change]:
    """Only topics that are or were ours count. A survey shows no value of the other arguments."""
    running, own = kernel.running_args or (), kernel.own_boot_args
    planned = [cmdline.masked(arg) for arg in args]
    tuning_topics = set(map(cmdline.topic, cmdline.tuning_only([*own, *args])))
    others = set(map(cmdline.topic, [*own, *args])) - tuning_topics
    next_boot = [*kernel.foreign_boot_args, *args]
    topics = {
        *cmdline.differing(tuning_topics, running, next_boot),
        *cmdline.differing(others, own, planned),
        *(topic for topic in kernel.pending_topics if topic not in tuning_topics),
    }
    changes = []
    for topic in sorted(topics):
        before, after = (
            " ".join(arg for arg in source if cmdline.topic(arg) == topic) or "none"
            for source in (running, next_boot)
        )
        hidden = topic in others and any(cmdline.topic(arg) == topic for arg in own)
        changes.append(Change(f"kernel: {topic}", "unknown" if hidden else before, after))
    return changes


def _switch(value: bool | None) -> str:
    return {True: "on", False: "off", None: "unknown"}[value]
