"""What the kernel_cmdline job needs from a boot loader."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ..sysroot import Sysroot
from .menu import Entry
from .record import Record


class Conflict(NamedTuple):
    file: str
    action: str

    @classmethod
    def also_sets(cls, file: str, args: Sequence[str]) -> Conflict:
        return cls(file, f"also sets {' '.join(args)}")


def first_mention(files: Sysroot, arg: str, suspects: Sequence[str]) -> str | None:
    """Find the file that has the argument as a word. TuneD is a suspect under every loader."""
    for file in ("/etc/tuned/bootcmdline", *suspects):
        if arg in re.split(r"[\s\"']+", files.text(file) or ""):
            return file
    return None


class Loader(Protocol):
    def entry(self) -> Entry | None:
        """Read the default entry as it now stands."""

    def holds(self, args: Sequence[str]) -> bool:
        """Whether the loader's own settings have just these as our arguments."""

    def conflicts(self, args: Sequence[str], record: Record) -> list[Conflict]:
        """Find the files that would override or duplicate an argument. Changes nothing."""

    def blame(self, arg: str, entry: Entry) -> str:
        """Name the file that put a foreign argument into the entry."""

    def files_at_stake(self) -> list[str]:
        """Name the files that `install` may change."""

    def install(self, args: Sequence[str], record: Record) -> None:
        """Replace the record's arguments with these."""
