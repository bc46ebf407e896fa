"""A host's files, by their absolute names, under `/` or under a folder that holds a copy."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

from . import atomic, cpuset
from .cpuset import CpuSet


class Sysroot:
    """Readers return None for what is missing, unreadable or garbled: it is unknown."""

    def __init__(self, root: str | Path = "/") -> None:
        self._root = Path(os.path.realpath(root))

    def path(self, name: str) -> Path:
        return self._root / name.lstrip("/")

    @property
    def is_live(self) -> bool:
        return self.path("/") == Path("/")

    def link(self, name: str) -> str | None:
        """What a symbolic link says. A copy of a host may lack what it leads to."""
        try:
            return os.readlink(self.path(name)) if self._is_inside(os.path.dirname(name)) else None
        except OSError:
            return None

    def resolved(self, name: str) -> str:
        """The name once all links are followed. Empty if they lead out of a copy."""
        path = Path(os.path.realpath(self.path(name)))
        return f"/{path.relative_to(self._root)}" if path.is_relative_to(self._root) else ""

    def exists(self, name: str) -> bool:
        return self._is_inside(name) and os.path.exists(self.path(name))

    def read_bytes(self, name: str) -> bytes | None:
        try:
            return self.path(name).read_bytes() if self._is_inside(name) else None
        except OSError:
            return None

    def text(self, name: str) -> str | None:
        content = self.read_bytes(name)
        if content is None:
            return None
        # Some kernels end a value with NUL.
        return content.replace(b"\0", b"").decode("utf-8", "replace").rstrip()

    def number(self, name: str) -> int | None:
        try:
            return int(self.text(name) or "")
        except ValueError:
            return None

    def cpus(self, lists: Iterable[str], masks: Iterable[str] = ()) -> CpuSet | None:
        """Read the first of these files that holds a CPU list, or failing that a mask."""
        for names, parse in ((lists, cpuset.parse_kernel_list), (masks, cpuset.parse_mask)):
            for name in names:
                text = self.text(name)
                if text is not None:
                    with contextlib.suppress(ValueError):
                        return parse(text)
        return None

    def entries(self, folder: str) -> list[str]:
        try:
            return sorted(os.listdir(self.path(folder))) if self._is_inside(folder) else []
        except OSError:
            return []

    def is_closed(self, folder: str) -> bool:
        """Whether the folder may have entries that `entries` cannot see."""
        if not self._is_inside(folder):
            return True
        try:
            os.listdir(self.path(folder))
        except OSError as error:
            return not isinstance(error, (FileNotFoundError, NotADirectoryError))
        return False

    def is_unreadable(self, name: str) -> bool:
        """Whether a file may be there although it cannot be read."""
        if self.read_bytes(name) is not None:
            return False
        return self.exists(name) or self.is_closed(name.rpartition("/")[0])

    def numbered(self, folder: str, pattern: str) -> list[int]:
        """Return the numbers in the names that match, for a pattern such as `node(\\d+)`."""
        matches = map(re.compile(pattern).fullmatch, self.entries(folder))
        return sorted(int(match[1]) for match in matches if match)

    def drop_ins(self, folders: Iterable[str], also: Iterable[str] = ()) -> list[str]:
        """List *.conf as systemd and kmod do: by file name, the earliest folder hiding the rest."""
        found = {os.path.basename(name): name for name in also}
        for folder in folders:
            for entry in self.entries(folder):
                if entry.endswith(".conf"):
                    found.setdefault(entry, f"{folder}/{entry}")
        return [found[entry] for entry in sorted(found)]

    def put(self, name: str, content: bytes | None) -> None:
        """Write a file, or remove it for None, so that an old state is one call away."""
        if content is None:
            self.path(name).unlink(missing_ok=True)
        else:
            atomic.write(self.path(name), content)

    def _is_inside(self, name: str) -> bool:
        """An absolute link in a copy would lead to the reading machine's own files."""
        if self._root == Path("/"):
            return True
        return Path(os.path.realpath(self.path(name))).is_relative_to(self._root)
