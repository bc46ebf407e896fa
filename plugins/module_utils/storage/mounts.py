"""What is mounted now, and what /etc/fstab mounts on Nova's folder."""

from __future__ import annotations

import posixpath
import re
from typing import NamedTuple

from ..sysroot import Sysroot

FOLDER = "/var/lib/nova"
FSTAB = "/etc/fstab"
MOUNT_UNIT = "/etc/systemd/system/var-lib-nova.mount"

# mount and systemd pass over an option that begins with x-, so it can mark the line as ours.
_MARK = "x-novatune"


class Mount(NamedTuple):
    source: str
    target: str
    filesystem: str
    number: str | None = None
    """The device's MAJOR:MINOR."""
    options: str = ""
    """Those of the file system."""


def table(files: Sysroot) -> list[Mount]:
    mounts = []
    for line in (files.text("/proc/self/mountinfo") or "").splitlines():
        head, tail = (part.split(" ") for part in line.partition(" - ")[::2])
        if len(head) > 4 and len(tail) > 1:
            source, target = _unescape(tail[1]), _unescape(head[4])
            mounts.append(Mount(source, target, tail[0], head[2], "".join(tail[2:3])))
    if mounts:
        return mounts
    # A copy of a host may have the older table alone.
    rows = (line.split() for line in (files.text("/proc/mounts") or "").splitlines())
    return [
        Mount(_unescape(row[0]), _unescape(row[1]), row[2], options="".join(row[3:4]))
        for row in rows
        if len(row) > 2
    ]


def on_folder(files: Sysroot) -> Mount | None:
    """The last mount hides the others."""
    return next((mount for mount in reversed(table(files)) if mount.target == FOLDER), None)


def is_in_folder(path: str) -> bool:
    return f"{path}/".startswith(f"{FOLDER}/")


def our_line(uuid: str, filesystem: str) -> str:
    """With nofail, the host boots and its container engine starts though the disks are gone."""
    check = 2 if filesystem == "ext4" else 0
    return f"UUID={uuid} {FOLDER} {filesystem} noatime,nofail,{_MARK} 0 {check}"


def our_uuid(files: Sysroot) -> str | None:
    """None if fstab has no line of ours."""
    fields = fstab_lines_of_ours(files).split()
    return fields[0].removeprefix("UUID=") if fields else None


def foreign_place(files: Sysroot) -> str | None:
    """Name the place where somebody else has the folder mounted at boot."""
    for number, line in enumerate(_fstab_lines(files), 1):
        if _options(line) is not None and not _is_ours(line):
            return f"{FSTAB}:{number}"
    return MOUNT_UNIT if files.exists(MOUNT_UNIT) else None


def fstab_lines_of_ours(files: Sysroot) -> str:
    return "".join(filter(_is_ours, _fstab_lines(files)))


def fstab_with(files: Sysroot, line: str | None) -> bytes:
    """Return the file with this line in place of ours. All other bytes stay."""
    # Unlike Sysroot's readers this raises, so that an unreadable file is not taken for empty.
    old = files.path(FSTAB).read_bytes() if files.exists(FSTAB) else b""
    lines = old.decode("utf-8", "surrogateescape").splitlines(keepends=True)
    text = "".join(other for other in lines if not _is_ours(other))
    if line:
        text += ("\n" if text and not text.endswith("\n") else "") + f"{line}\n"
    return text.encode("utf-8", "surrogateescape")


def _fstab_lines(files: Sysroot) -> list[str]:
    return [f"{line}\n" for line in (files.text(FSTAB) or "").split("\n")]


def _options(line: str) -> list[str] | None:
    """None unless the line mounts Nova's folder."""
    fields = line.split()
    if len(fields) < 2 or fields[0].startswith("#") or posixpath.normpath(fields[1]) != FOLDER:
        return None
    return fields[3].split(",") if len(fields) > 3 else []


def _is_ours(line: str) -> bool:
    return _MARK in (_options(line) or ())


def _unescape(field: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), field)
