"""The survey's section on Nova's folder. It names no device, since those change between boots."""

from __future__ import annotations

from typing import NamedTuple

from ..host import HostError
from ..sysroot import Sysroot
from . import guard, mounts, record


class Storage(NamedTuple):
    filesystem: str | None = None
    """The type of what is mounted on the folder. None until ours is ready for Nova."""
    at_boot: bool = False
    used_by_nova: bool = False
    managed: bool = False
    """Whether the host has a line in fstab or a drop-in of ours."""


def read_storage(files: Sysroot) -> Storage:
    mount, ours = mounts.on_folder(files), mounts.our_uuid(files) is not None
    return Storage(
        filesystem=mount.filesystem if mount and not (ours and _is_unfinished(files)) else None,
        at_boot=ours or mounts.foreign_place(files) is not None,
        used_by_nova=files.exists(f"{mounts.FOLDER}/instances"),
        managed=ours or guard.is_present(files),
    )


def _is_unfinished(files: Sysroot) -> bool:
    try:
        ours = record.load(files)
    except HostError:
        return False
    return ours is not None and ours.stage != record.READY
