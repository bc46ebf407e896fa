"""Put our arguments into the default boot entry, and prove that they arrived."""

from __future__ import annotations

from collections.abc import Sequence

from ..host import Host, HostError, Outcome
from . import cmdline, durable, grub, menu
from .grubby import Grubby
from .loader import Loader
from .record import PATH as RECORD
from .record import WITHDRAWN, Record, withdrawn_topics


def ensure(host: Host, loader: Loader, args: Sequence[str], outcome: Outcome) -> None:
    record = Record.load(host.files)
    # First, while the record still knows our former arguments.
    for name, content in loader.cleared_rescue(args, record).items():
        outcome.record(f"our arguments in {name}", lines(record.ours or args), None)
        if not host.check_mode:
            durable.put(host.files, name, content)
    settled = record == Record(tuple(args)) and loader.holds(args)
    if not settled or find_fault(loader, loader.entry(), args):
        outcome.changed = True
        outcome.record("kernel arguments", lines(record.args), lines(args))
        if not host.check_mode:
            _install(host, loader, args, record)


def foreign_args(host: Host, loader: Loader) -> list[str]:
    entry = loader.entry()
    return Record.load(host.files).foreign(entry.command_lines[0]) if entry else []


def left_to_others(host: Host, loader: Loader, args: Sequence[str]) -> set[str]:
    """Return the topics on which others say the same, and ours cannot take their place."""
    others = loader.others(Record.load(host.files))
    shared = cmdline.shared_topics(args, [*others.plain, *others.fixed])
    taken = set(map(cmdline.topic, cmdline.replaced(args, others.plain)))
    taken.difference_update(map(cmdline.topic, others.fixed))
    # A line that has not reached the entry yet brings nothing.
    return (shared - taken) & cmdline.shared_topics(args, foreign_args(host, loader))


def _install(host: Host, loader: Loader, args: Sequence[str], record: Record) -> None:
    files = host.files
    saved = {name: files.read_bytes(name) for name in (*loader.files_at_stake(), RECORD)}
    try:
        # What ours replace in the entry counts as ours from here on.
        replaced = cmdline.replaced(args, foreign_args(host, loader))
        record = Record((*record.ours, *replaced))
        Record(tuple(args), replacing=record.ours).save(files)
        loader.install(args, record)
        fault = find_fault(loader, loader.entry(), args)
        if fault:
            raise fault
    except (HostError, OSError) as error:
        for name, content in saved.items():
            if files.read_bytes(name) != content:
                files.put(name, content)
        code = error.code if isinstance(error, HostError) else "host-write-failed"
        raise HostError(code, f"{error} The change was undone.") from error

    withdrawn = {*map(cmdline.topic, record.ours), *withdrawn_topics(files)}
    files.put(WITHDRAWN, lines(sorted(withdrawn)))
    durable.flush_boot(host)
    Record(tuple(args)).save(files)


def find_fault(loader: Loader, entry: menu.Entry | None, args: Sequence[str]) -> HostError | None:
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
            return conflict_error([f"{loader.blame(a, entry)} also sets {a}" for a in clashing])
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


def conflict_error(conflicts: Sequence[str]) -> HostError:
    return HostError(
        "boot-argument-conflict",
        f"{'; '.join(conflicts)}. Take that out of the file, and out of whatever writes it, or "
        "unset the novatune variable that asks for the same.",
    )


def find_loader(host: Host) -> Loader:
    if host.has_program("grubby") and host.files.exists(menu.BLS_ENTRIES):
        return Grubby(host)
    if host.has_program("update-grub") and host.files.exists(menu.GRUB_CFG):
        return grub.Grub(host)
    raise HostError(
        "boot-loader-unsupported",
        f"Found neither update-grub with {menu.GRUB_CFG} nor grubby with {menu.BLS_ENTRIES}. "
        "Install the one that this system uses, or set its kernel arguments some other way.",
    )


def check_words(args: Sequence[str]) -> None:
    for arg in args:
        if not cmdline.is_safe(arg):
            raise HostError(
                "kernel-arg-invalid",
                f"The argument {arg!r} holds a character that GRUB or the shell would interpret. "
                "Use letters, digits and . , : = / @ + % ! ^ - _ only.",
            )


def lines(words: Sequence[str]) -> bytes | None:
    return "".join(f"{word}\n" for word in words).encode() or None
