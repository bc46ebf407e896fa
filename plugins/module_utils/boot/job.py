"""Put our arguments on the next boot's command line, and say whether a reboot is due."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .. import cpuset
from ..guests import census
from ..hardware import deployed, topology
from ..host import Host, HostError, Outcome
from ..hugetlbfs.job import set_mounts
from ..parameters import OPTIONS
from . import cmdline, default, effects, grub
from . import trial as trials
from .loader import Loader
from .record import WITHDRAWN, Record, withdrawn_topics
from .trial_record import PATH as TRIAL
from .trial_record import Trial, own_args, running_args


def set_kernel_args(
    host: Host,
    args: Sequence[str],
    cpus: str | None = None,
    node_memory_mb: Mapping[str, int] | None = None,
    surveyed_args: Sequence[str] | None = None,
    surveyed_empty: bool = False,
    trial: str = "never",
) -> Outcome:
    """No arguments means that ours are removed. The rest says what they were planned for."""
    files = host.files
    record = Record.load(files)
    traces = (grub.DROP_IN, WITHDRAWN, TRIAL)
    if not args and record == Record() and not any(map(files.exists, traces)):
        outcome = Outcome()
        set_mounts(host, args, outcome)
        return outcome

    default.check_words(args)
    _check_hardware(host, cpus, node_memory_mb or {})
    loader, wanted = default.find_loader(host), args
    theirs = default.left_to_others(host, loader, wanted) if wanted else set()
    args = [arg for arg in wanted if cmdline.topic(arg) not in theirs]
    if surveyed_args is not None:
        _check_guests(host, args, own_args(files), surveyed_args, surveyed_empty)
        _check_deployed(host, args)
    conflicts = loader.conflicts(args, record) if args else []
    if conflicts:
        raise default.conflict_error(conflicts)

    outcome, open_trial = Outcome(), Trial.load(files)
    if open_trial:
        outcome = trials.redirect(host, loader, open_trial, args)
    elif (
        trial != "never"
        and _stale_topics(host, loader, wanted, record)
        and (trial == "required" or not trials.obstacle(host))
    ):
        trials.arm_with(host, loader, args, outcome)
    else:
        default.ensure(host, loader, args, outcome)
    set_mounts(host, wanted, outcome)
    if not host.check_mode and not Trial.load(files):
        outcome.advice += loader.advice(args)

    stale = _stale_topics(host, loader, wanted, record)
    if stale and not outcome.pending:
        outcome.pending = f"The running kernel differs in {', '.join(stale)}: drain and reboot."
    return outcome


def _stale_topics(host: Host, loader: Loader, args: Sequence[str], former: Record) -> list[str]:
    """Name what a boot with these arguments would change, of what is or was ours."""
    files = host.files
    wanted = cmdline.combined(default.foreign_args(host, loader), args)
    entry = loader.entry()
    if entry and Record.load(files) == Record(tuple(args)):
        wanted = entry.command_lines[0]
    topics = {*map(cmdline.topic, (*args, *former.ours)), *withdrawn_topics(files)}
    return cmdline.differing(topics, wanted, running_args(files) or ())


def _check_hardware(host: Host, cpus: str | None, node_memory_mb: Mapping[str, int]) -> None:
    """Pages planned for a DIMM that has since failed could leave nothing to boot on."""
    changes = []
    if cpus is not None:
        present, _ = topology.read_presence(host.files)
        if present != cpuset.parse(cpus):
            changes.append(f"the CPUs are {cpuset.to_text(present)}, not {cpus}")
    nodes = topology.read_nodes(host.files) if node_memory_mb else {}
    for node, needed_mb in node_memory_mb.items():
        found_mb = (nodes.get(str(node), {}).get("mem_kb") or 0) // 1024
        if found_mb < int(needed_mb):
            changes.append(f"node {node} has {found_mb} MiB, not at least {needed_mb}")
    if changes:
        raise HostError(
            "survey-outdated",
            f"The hardware is not as surveyed: {'; '.join(changes)}. Run novatune.compute.survey.",
        )


def _check_guests(
    host: Host, args: Sequence[str], own: Sequence[str], surveyed: Sequence[str], was_empty: bool
) -> None:
    """The planner held the change to the surveyed guests, and to our arguments as they were."""
    coming, going = effects.risky_changes(own, args)
    topics = {*cmdline.differing(("hugepages", "isolcpus"), own, args)}
    topics.update(map(cmdline.topic, (*coming, *going)))
    if not topics:
        return
    outdated = cmdline.differing(
        {*topics, "hugepages", "isolcpus"}, own, cmdline.unmasked(surveyed, own)
    )
    if (was_empty or outdated) and not census.is_empty(host):
        raise HostError(
            "survey-outdated",
            f"The host has guests, or may have, and the change of {', '.join(sorted(topics))} on "
            "its command line was planned on a survey that is out of date. Run "
            "novatune.compute.survey.",
        )


def _check_deployed(host: Host, args: Sequence[str]) -> None:
    """The planner saw no CPU set in the deployed nova.conf, but Kolla may have run since."""
    files = host.files
    new = cmdline.without(args, [*own_args(files), *(running_args(files) or ())])
    has_smt = files.text(f"{topology.CPU}/smt/control") == "on"
    taking = [
        a for a in new if cmdline.changes_cpus(a) and (has_smt or not cmdline.disables_smt(a))
    ]
    sets = [row for row in OPTIONS if row.kind == "cpus"]
    wanted = {row.section: [each.name for each in sets] for row in sets}
    lines = deployed.option_lines(files.text(deployed.PATH) or "", wanted)
    if taking and any({key: value for _, key, value in lines}.values()):
        raise HostError(
            "survey-outdated",
            f"{taking[0]} takes CPUs away, and Nova has been deployed with CPU sets since the "
            "survey, so it would not start after a reboot. Run novatune.compute.survey.",
        )
