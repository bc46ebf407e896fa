"""The host's note of which kernel arguments are ours. A boot entry alone cannot tell."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ..sysroot import Sysroot
from . import cmdline, durable, menu

PATH = "/var/lib/novatune/kernel-args.json"
FORMAT = 1
# Topics that we have had on the command line in this boot, whose end empties /run.
WITHDRAWN = "/run/novatune/withdrawn-kernel-args"


@dataclass(frozen=True)
class Record:
    args: tuple[str, ...] = ()
    replacing: tuple[str, ...] | None = None
    """Our former arguments while a change is under way, so that the next run can finish it."""

    @classmethod
    def load(cls, files: Sysroot) -> Record:
        """Without a readable record nothing counts as ours, so nothing is taken out of an entry."""
        try:
            stored = json.loads(files.text(PATH) or "")
            replacing = stored["replacing"]
            return cls(tuple(stored["args"]), None if replacing is None else tuple(replacing))
        except (ValueError, KeyError, TypeError):
            return cls()

    def save(self, files: Sysroot) -> None:
        stored = {"format": FORMAT, "args": self.args, "replacing": self.replacing}
        durable.put(files, PATH, None if self == Record() else json.dumps(stored).encode() + b"\n")

    @property
    def ours(self) -> tuple[str, ...]:
        return tuple((Counter(self.args) | Counter(self.replacing or ())).elements())

    def foreign(self, command_line: Sequence[str]) -> list[str]:
        return cmdline.without(command_line, self.ours)


def withdrawn_topics(files: Sysroot) -> list[str]:
    return (files.text(WITHDRAWN) or "").split()


def foreign_boot_args(files: Sysroot) -> list[str]:
    """Return what the next boot gets from others. Without an entry, go by the running kernel."""
    entry = menu.default_entry(files)
    if entry:
        return Record.load(files).foreign(entry.command_lines[0])
    running = Record.load(files).foreign(cmdline.split(files.text("/proc/cmdline") or ""))
    return [arg for arg in running if cmdline.topic(arg) not in withdrawn_topics(files)]
