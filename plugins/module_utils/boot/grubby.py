"""Enterprise Linux: grubby edits the boot loader entries, which grub2-mkconfig leaves alone."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..host import Host, HostError
from . import cmdline, menu
from .environment import Environment
from .loader import Conflict, TrialEntry, first_mention, swap_args
from .record import Record

# With ALL, grubby also writes these, from which the entry of the next kernel is made.
_TEMPLATES = ("/etc/default/grub", "/etc/kernel/cmdline")


def _entry_file(entry_id: str) -> str:
    return f"{menu.BLS_ENTRIES}/{entry_id}.conf"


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

    def conflicts(self, args: Sequence[str], record: Record) -> list[Conflict]:
        """grubby would replace a foreign value without a word, so look before it runs."""
        entry = self.entry()
        if entry is None:
            return []
        clashing = cmdline.clashes(args, record.foreign(entry.command_lines[0]))
        return [Conflict.also_sets(self.blame(arg, entry), [arg]) for arg in clashing]

    def blame(self, arg: str, entry: menu.Entry) -> str:
        file = first_mention(self._files, arg, _TEMPLATES)
        return f"{file} (and so {entry.source})" if file else entry.source

    def files_at_stake(self) -> list[str]:
        entries = self._files.entries(menu.BLS_ENTRIES)
        return [*(f"{menu.BLS_ENTRIES}/{name}" for name in entries), *_TEMPLATES]

    def install(self, args: Sequence[str], record: Record) -> None:
        entry = self.entry()
        foreign = record.foreign(entry.command_lines[0]) if entry else []
        # grubby takes out every argument with the name of one that it adds, such as a console=.
        names = {cmdline.key(arg) for arg in args}
        added = [*(arg for arg in foreign if cmdline.key(arg) in names), *args]
        command = ["grubby", "--update-kernel=ALL"]
        if record.ours:
            command.append(f"--remove-args={' '.join(record.ours)}")
        if added:
            command.append(f"--args={' '.join(added)}")
        result = self._host.run(command)
        if result.status:
            raise HostError(
                "boot-update-failed",
                f"grubby failed: {result.complaint}. Check the entries with `grubby --info=ALL`.",
            )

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
        if entry and not re.search(r"(?m)^options\s", self._files.text(entry.source) or ""):
            return f"{entry.source} has no options to copy"
        return None

    def trial_entry(self, args: Sequence[str], record: Record) -> TrialEntry:
        """A file of our own, since grubby adds an entry in several writes."""
        entry = self.entry() or menu.Entry([""], "")
        lines = []
        for line in (self._files.text(entry.source) or "").splitlines():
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
        return TrialEntry(trial_id, _entry_file(trial_id), "\n".join([*lines, ""]).encode())

    def without_trial(self) -> dict[str, bytes | None]:
        ids = (name.removesuffix(".conf") for name in self._files.entries(menu.BLS_ENTRIES))
        return {_entry_file(name): None for name in ids if menu.is_trial(name)}
