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


def mentions(files: Sysroot, file: str, arg: str) -> bool:
    """Whether the file has the argument as a word, outside its comments."""
    text = re.sub(r"(?m)(?:^|\s)#.*", "", files.text(file) or "")
    return bool(re.search(rf"""(?:^|[\s"'=]){re.escape(arg)}(?![^\s"'\\])""", text))


def first_mention(files: Sysroot, arg: str, suspects: Sequence[str]) -> str | None:
    """TuneD is a suspect under every loader."""
    return next((f for f in ("/etc/tuned/bootcmdline", *suspects) if mentions(files, f, arg)), None)


def for_sed(arg: str) -> str:
    """Return a safe argument as a pattern for `sed -E`."""
    return re.sub(r"[.+^]", r"\\\g<0>", arg)


class TrialEntry(NamedTuple):
    id: str
    file: str
    content: bytes


class Others(NamedTuple):
    """The arguments that others give the next boot."""

    plain: list[str]
    """Those that stand where ours can take their place."""
    fixed: list[str]
    """Those that TuneD, a script or a later file adds."""


def words(line: str) -> list[str]:
    """Quotes and GRUB's variables stay as they are written."""
    return re.findall(r"""(?:[^\s"']|"[^"]*"|'[^']*')+""", line)


def swap_args(line: str, old: Sequence[str], new: Sequence[str]) -> str:
    found = words(line)
    end = found.index("--") if "--" in found else len(found)
    others = cmdline.without(found[:end], old)
    return " ".join([*cmdline.without(others, cmdline.replaced(new, others)), *new, *found[end:]])


class Loader(Protocol):
    environment: Environment

    def entry(self) -> Entry | None:
        """Read the default entry as it now stands."""

    def holds(self, args: Sequence[str]) -> bool:
        """Whether the loader's own settings have just these as our arguments."""

    def others(self, record: Record) -> Others:
        """Go by what the entry is made from, since the entry itself may be out of date."""

    def advice(self, args: Sequence[str]) -> list[str]:
        """Once these are installed, say which of the operator's lines they make needless."""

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
