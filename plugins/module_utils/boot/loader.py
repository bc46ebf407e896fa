"""What the boot jobs need from a boot loader."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ..sysroot import Sysroot
from . import cmdline
from .environment import Environment
from .menu import Entry
from .record import Record


def first_mention(files: Sysroot, arg: str, suspects: Sequence[str]) -> str | None:
    """Find the file that has the argument as a word. TuneD is a suspect under every loader."""
    for file in ("/etc/tuned/bootcmdline", *suspects):
        if arg in re.split(r"[\s\"']+", files.text(file) or ""):
            return file
    return None


class TrialEntry(NamedTuple):
    id: str
    file: str
    content: bytes


def words(line: str) -> list[str]:
    """Quotes and GRUB's variables stay as they are written."""
    return re.findall(r"""(?:[^\s"']|"[^"]*"|'[^']*')+""", line)


def swap_args(line: str, old: Sequence[str], new: Sequence[str]) -> str:
    found = words(line)
    end = found.index("--") if "--" in found else len(found)
    return " ".join([*cmdline.without(found[:end], old), *new, *found[end:]])


class Loader(Protocol):
    environment: Environment

    def entry(self) -> Entry | None:
        """Read the default entry as it now stands."""

    def holds(self, args: Sequence[str]) -> bool:
        """Whether the loader's own settings have just these as our arguments."""

    def conflicts(self, args: Sequence[str], record: Record) -> list[str]:
        """Say which files would override or duplicate an argument. Changes nothing."""

    def blame(self, arg: str, entry: Entry) -> str:
        """Name the file that put a foreign argument into the entry."""

    def files_at_stake(self) -> list[str]:
        """Name the files that `install` may change."""

    def cleared_rescue(self, args: Sequence[str], record: Record) -> dict[str, bytes]:
        """Return the rescue entries that have our arguments, as they would be without them."""

    def install(self, args: Sequence[str], record: Record) -> None:
        """Replace the record's arguments with these."""

    def trial_obstacle(self) -> str | None:
        """Say why the menu could not hold a trial entry."""

    def trial_entry(self, args: Sequence[str], record: Record) -> TrialEntry:
        """Copy the default entry, with these in place of the record's arguments. Writes nothing."""

    def without_trial(self) -> dict[str, bytes | None]:
        """Return the files that have a trial entry, as they would be without it."""
