"""Put our arguments on the next boot's command line, and prove that they arrived."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .. import cpuset
from ..guests import census
from ..hardware import topology
from ..host import Host, HostError, Outcome
from . import cmdline, grub, menu
from .grubby import Grubby
from .loader import Conflict, Loader
from .record import PATH as RECORD
from .record import WITHDRAWN, Record, withdrawn_topics


def set_kernel_args(
    host: Host,
    args: Sequence[str],
    cpus: str | None = None,
    node_memory_mb: Mapping[str, int] | None = None,
    surveyed_args: Sequence[str] | None = None,
    surveyed_empty: bool = False,
) -> Outcome:
    """No arguments means that ours are removed. The rest says what they were planned for."""
    files = host.files
    record = Record.load(files)
    if not args and record == Record() and not any(map(files.exists, (grub.DROP_IN, WITHDRAWN))):
        return Outcome()

    _check_words(args)
    _check_hardware(host, cpus, node_memory_mb or {})
    if surveyed_args is not None:
        _check_guests(host, args, record, surveyed_args, surveyed_empty)
    loader = _find_loader(host)
    conflicts = loader.conflicts(args, record) if args else []
    if conflicts:
        raise _conflict_error(conflicts)

    outcome = Outcome()
    entry = loader.entry()
    settled = record == Record(tuple(args)) and loader.holds(args)
    if not settled or _find_fault(loader, entry, args):
        outcome.changed = True
        outcome.record("kernel arguments", _lines(record.args), _lines(args))
        if not host.check_mode:
            _install(host, loader, args, record)
            entry = loader.entry()

    next_boot = entry.command_lines[0] if entry else []
    if outcome.changed and host.check_mode:
        next_boot = [*record.foreign(next_boot), *args]
    topics = {*map(cmdline.topic, (*args, *record.ours)), *withdrawn_topics(files)}
    stale = cmdline.differing(topics, next_boot, cmdline.split(files.text("/proc/cmdline") or ""))
    if stale:
        outcome.pending = f"The running kernel differs in {', '.join(stale)}: drain and reboot."
    return outcome


def _install(host: Host, loader: Loader, args: Sequence[str], record: Record) -> None:
    files = host.files
    saved = {name: files.read_bytes(name) for name in (*loader.files_at_stake(), RECORD)}
    try:
        Record(tuple(args), replacing=record.ours).save(files)
        loader.install(args, record)
        fault = _find_fault(loader, loader.entry(), args)
        if fault:
            raise fault
    except (HostError, OSError) as error:
        for name, content in saved.items():
            if files.read_bytes(name) != content:
                files.put(name, content)
        code = error.code if isinstance(error, HostError) else "host-write-failed"
        raise HostError(code, f"{error} The change was undone.") from error

    withdrawn = {*map(cmdline.topic, record.ours), *withdrawn_topics(files)}
    files.put(WITHDRAWN, _lines(sorted(withdrawn)))
    Record(tuple(args)).save(files)


def _find_fault(loader: Loader, entry: menu.Entry | None, args: Sequence[str]) -> HostError | None:
    """Hold the generated entry to the arguments: all there, in order, and nothing against them."""
    if not args:
        return None
    if entry is None:
        return HostError(
            "boot-entry-mismatch",
            "The default boot entry cannot be read, or starts no Linux kernel. Check GRUB_DEFAULT.",
        )
    for command_line in entry.command_lines:
        clashing = cmdline.clashes(args, cmdline.without(command_line, args))
        if clashing:
            return _conflict_error(
                [Conflict.also_sets(loader.blame(arg, entry), [arg]) for arg in clashing]
            )
        missing = cmdline.without(args, command_line)
        if missing or cmdline.differing(
            {"hugepages"} & set(map(cmdline.topic, args)), args, command_line
        ):
            return HostError(
                "boot-entry-mismatch",
                f"The default boot entry, from {entry.source}, lacks or reorders "
                f"{' '.join(missing or args)}. Let GRUB_DEFAULT name a generated entry.",
            )
        # The kernel's own path and root= are part of the line too.
        if len(" ".join(command_line)) > cmdline.MAX_LENGTH - 128:
            return HostError(
                "cmdline-too-long",
                f"The command line would have {len(' '.join(command_line))} characters besides the "
                f"kernel's path, too near the limit of {cmdline.MAX_LENGTH}. Drop some arguments.",
            )
    return None


def _conflict_error(conflicts: Sequence[Conflict]) -> HostError:
    return HostError(
        "boot-argument-conflict",
        "; ".join(f"{conflict.file} {conflict.action}" for conflict in conflicts)
        + ". Take that out of the file, and out of whatever writes it, or unset the novatune "
        "variable that asks for the same.",
    )


def _find_loader(host: Host) -> Loader:
    if host.has_program("grubby") and host.files.exists(menu.BLS_ENTRIES):
        return Grubby(host)
    if host.has_program("update-grub") and host.files.exists(menu.GRUB_CFG):
        return grub.Grub(host)
    raise HostError(
        "boot-loader-unsupported",
        f"Found neither update-grub with {menu.GRUB_CFG} nor grubby with {menu.BLS_ENTRIES}. "
        "Install the one that this system uses, or set its kernel arguments some other way.",
    )


def _check_words(args: Sequence[str]) -> None:
    for arg in args:
        if not cmdline.is_safe(arg):
            raise HostError(
                "kernel-arg-invalid",
                f"The argument {arg!r} holds a character that GRUB or the shell would interpret. "
                "Use letters, digits and . , : = / @ + % ! ^ - _ only.",
            )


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
    host: Host, args: Sequence[str], record: Record, surveyed: Sequence[str], was_empty: bool
) -> None:
    """The planner held the change to the surveyed guests, and to our arguments as they were."""
    topics = ("hugepages", "isolcpus")
    if not cmdline.differing(topics, record.args, args):
        return
    unsure = was_empty or cmdline.differing(topics, record.args, surveyed)
    if unsure and not census.is_empty(host):
        raise HostError(
            "survey-outdated",
            "The host has guests, or may have, and the change of its hugepages or isolated CPUs "
            "was planned on a survey that is out of date. Run novatune.compute.survey.",
        )


def _lines(words: Sequence[str]) -> bytes | None:
    return "".join(f"{word}\n" for word in words).encode() or None
