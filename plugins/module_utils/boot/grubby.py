"""Enterprise Linux: grubby edits the boot loader entries, which grub2-mkconfig leaves alone."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..host import Host, HostError
from . import cmdline, durable, menu
from .environment import Environment
from .loader import Others, TrialEntry, first_mention, for_sed, swap_args, words
from .record import Record

# With ALL, grubby also writes these, from which the entry of the next kernel is made.
_DEFAULTS, _KERNEL_CMDLINE = _TEMPLATES = ("/etc/default/grub", "/etc/kernel/cmdline")
_OPTIONS = re.compile(r"(?m)^options[ \t]+(.*)$")


def _entry_file(entry_id: str) -> str:
    return f"{menu.BLS_ENTRIES}/{entry_id}.conf"


def _name(arg: str) -> str:
    """Unlike the kernel, grubby tells - from _."""
    return arg.partition("=")[0]


def _options(entry_text: str) -> list[str]:
    """As they are written, with their quotes and GRUB's variables."""
    return words(" ".join(_OPTIONS.findall(entry_text)))


def _without(entry_text: str, args: Sequence[str]) -> bytes:
    return _encoded(_OPTIONS.sub(lambda line: swap_args(line[0], args, ()), entry_text))


def _encoded(entry_text: str) -> bytes:
    return entry_text.encode("utf-8", "surrogateescape")


def _check(file: str, expected: Sequence[str], found: Sequence[str], ours: Sequence[str]) -> None:
    """Of the arguments of others, which may hold passwords, only names are shown."""
    lost, surplus = cmdline.without(expected, found), cmdline.without(found, expected)
    if lost or cmdline.without(surplus, ours):
        fault = f"lacks {', '.join(map(_name, lost))}" if lost else "is garbled"
        raise HostError(
            "boot-update-failed",
            f"After grubby ran, {file} {fault}. grubby damages an argument that has & or a "
            "backslash, or whose name differs from one of ours only where ours has a dot. Take "
            "that one out of the file, or set the kernel arguments some other way.",
        )
    if surplus:
        raise HostError(
            "boot-update-failed",
            f"After grubby ran, {file} still has {' '.join(surplus)}. Take that out of the boot "
            f"entries and of {' and '.join(_TEMPLATES)} with an editor, and run this again.",
        )


class Grubby:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._files = host.files
        self.environment = Environment(host, "grub2", menu.BLS_GRUBENV, menu.BLS_GRUB_CFG)

    def entry(self) -> menu.Entry | None:
        result = self._host.run(["grubby", "--info=DEFAULT"])
        info = dict(re.findall(r'^(\w+)="(.*)"$', result.stdout, re.MULTILINE))
        if result.status or "args" not in info:
            return None
        args = menu.expand(info["args"], menu.read_grubenv(self._files, menu.BLS_GRUBENV))
        return menu.Entry([info.get("id", "")], _entry_file(info.get("id", "")), [args])

    def holds(self, args: Sequence[str]) -> bool:
        return True  # The entries are the settings, and the caller reads those.

    def others(self, record: Record) -> Others:
        """grubby cannot reach what comes from a variable, such as TuneD's $tuned_params."""
        entry = self.entry()
        if entry is None:
            return Others([], [])
        written = record.foreign(_options(self._entry_text(entry.source)))
        plain = list(filter(cmdline.is_safe, written))
        return Others(plain, cmdline.without(record.foreign(entry.command_lines[0]), plain))

    def advice(self, args: Sequence[str]) -> list[str]:
        return []  # Ours stand where the operator's stood, so there is nothing to remove.

    def conflicts(self, args: Sequence[str], record: Record) -> list[str]:
        """grubby would replace a foreign value without a word, so look before it runs."""
        entry = self.entry()
        if entry is None:
            return []
        replaced = cmdline.replaced(args, self.others(record).plain)
        foreign = cmdline.without(record.foreign(entry.command_lines[0]), replaced)
        clashing = cmdline.clashes(args, foreign)
        return [f"{self.blame(arg, entry)} also sets {arg}" for arg in clashing]

    def blame(self, arg: str, entry: menu.Entry) -> str:
        file = first_mention(self._files, arg, _TEMPLATES)
        return f"{file} (and so {entry.source})" if file else entry.source

    def files_at_stake(self) -> list[str]:
        return [*map(_entry_file, self._ids()), *_TEMPLATES, menu.BLS_GRUBENV]

    def cleared_rescue(self, args: Sequence[str], record: Record) -> dict[str, bytes]:
        """Other tools copy all of our arguments there. Only some of them are the operator's."""
        cleared = {}
        for file in self._rescue_files():
            text = self._entry_text(file)
            found = kept = _options(text)
            if record.replacing is not None or not cmdline.without(record.ours, kept):
                kept = record.foreign(kept)
            if not cmdline.without(args, kept):
                kept = cmdline.without(kept, args)
            if kept != found:
                cleared[file] = _without(text, cmdline.without(found, kept))
        return cleared

    def install(self, args: Sequence[str], record: Record) -> None:
        """Only ALL reaches future kernels, so what it should not have reached is put back."""
        entry = self.entry()
        foreign = record.foreign(_options(self._entry_text(entry.source))) if entry else []
        # grubby takes out every argument with the name of one that it adds, such as a console=,
        # or of one without a value that it removes.
        names = {*map(_name, args), *(arg for arg in record.ours if "=" not in arg)}
        added = [*(arg for arg in foreign if _name(arg) in names), *args]
        spared = {
            file: _encoded(self._entry_text(file))
            for file in (*self._rescue_files(), *self.without_trial())
        }
        expected = {
            file: [*(arg for arg in record.foreign(line) if _name(arg) not in names), *added]
            for file, line in self._command_lines().items()
            if file not in spared
        }
        defaults = self._files.read_bytes(_DEFAULTS)

        self._update(record.ours, added)
        for file, content in spared.items():
            durable.put(self._files, file, content)
        self._restore_other_variables(defaults)
        found = self._command_lines()
        for file, line in expected.items():
            _check(file, line, found.get(file, []), record.ours)

    def _update(self, removed: Sequence[str], added: Sequence[str]) -> None:
        command = ["grubby", "--update-kernel=ALL"]
        if removed:
            # grubby hands these to `sed -E`, and escapes only the slash.
            command.append(f"--remove-args={' '.join(map(for_sed, removed))}")
        if added:
            command.append(f"--args={' '.join(added)}")
        result = self._host.run(command)
        if result.status:
            raise HostError(
                "boot-update-failed",
                f"grubby failed: {result.complaint}. Check the entries with `grubby --info=ALL`.",
            )

    def _restore_other_variables(self, defaults: bytes | None) -> None:
        """grubby overwrites GRUB_CMDLINE_LINUX_DEFAULT too, in which TuneD has its arguments."""
        before = (defaults or b"").split(b"\n")
        after = (self._files.read_bytes(_DEFAULTS) or b"").split(b"\n")
        if defaults and len(before) == len(after):
            lines = (
                old if old.startswith(b"GRUB_CMDLINE_LINUX_") else new
                for old, new in zip(before, after)
            )
            durable.put(self._files, _DEFAULTS, b"\n".join(lines))

    def _ids(self) -> list[str]:
        names = self._files.entries(menu.BLS_ENTRIES)
        return [name.removesuffix(".conf") for name in names if name.endswith(".conf")]

    def _rescue_files(self) -> list[str]:
        """A rescue entry that is the default is tuned like any other."""
        ids = [name for name in self._ids() if "-0-rescue" in name and not menu.is_trial(name)]
        entry = self.entry() if ids else None
        return [_entry_file(name) for name in ids if not entry or name not in entry.names]

    def _entry_text(self, file: str) -> str:
        """Entries from EL 8 share their arguments through $kernelopts, which grubby edits."""
        text = (self._files.read_bytes(file) or b"").decode("utf-8", "surrogateescape")
        shared = menu.read_grubenv(self._files, menu.BLS_GRUBENV).get("kernelopts")
        return text.replace("$kernelopts", shared) if shared else text

    def _command_lines(self) -> dict[str, list[str]]:
        texts = {file: self._entry_text(file) for file in map(_entry_file, self._ids())}
        lines = {file: _options(text) for file, text in texts.items() if _OPTIONS.search(text)}
        if self._files.exists(_KERNEL_CMDLINE):
            lines[_KERNEL_CMDLINE] = words(self._files.text(_KERNEL_CMDLINE) or "")
        return lines

    def trial_obstacle(self) -> str | None:
        entry = self.entry()
        if entry and menu.is_trial(entry.names[0]):
            return "a trial entry was made the default, which `grubby --set-default` can undo"
        default = menu.bls_default(self._files)
        if default.isdecimal() and int(default):
            return (
                f"GRUB knows the default entry by its number, {default}, which a trial entry could "
                "take. With GRUB_DEFAULT=saved, `grubby --set-default` names it"
            )
        if entry and not _OPTIONS.search(self._entry_text(entry.source)):
            return f"{entry.source} has no options to copy"
        return None

    def trial_entry(self, args: Sequence[str], record: Record) -> TrialEntry:
        """A file of our own, since grubby adds an entry in several writes."""
        entry = self.entry() or menu.Entry([""], "")
        lines = []
        for line in self._entry_text(entry.source).splitlines():
            name = "".join(line.split()[:1])
            if name == "title":
                lines.append("title Trial boot (novatune)")
            elif name == "version":
                lines.append(line.rstrip() + menu.TRIAL_SUFFIX)
            elif name == "options":
                lines.append(swap_args(line, record.ours, args))
            elif name != "id":
                lines.append(line)
        trial_id = entry.names[0] + menu.TRIAL_SUFFIX
        return TrialEntry(trial_id, _entry_file(trial_id), _encoded("\n".join([*lines, ""])))

    def without_trial(self) -> dict[str, bytes | None]:
        return {_entry_file(name): None for name in self._ids() if menu.is_trial(name)}
