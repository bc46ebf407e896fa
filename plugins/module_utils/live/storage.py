"""The state of the mount on Nova's folder, and of the arrays under it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..host import Host, HostError
from ..storage import disks, guard, mounts, nova, record
from ..sysroot import Sysroot

# After an error, ext4 marks the file system and leaves the mount's own options at rw.
_READ_ONLY = frozenset({"ro", "emergency_ro", "shutdown"})


def read_mount(host: Host) -> dict[str, Any] | None:
    """None if nothing is mounted there."""
    files = host.files
    mount = mounts.on_folder(files)
    if mount is None:
        return None
    # btrfs reports a number that no device has.
    device = disks.name_of_number(files, mount.number) or disks.kernel_name(files, mount.source)
    try:
        nova_folder: str | None = nova.inspect(host).folder or ""
    except nova.EngineError:
        nova_folder = None
    return {
        "filesystem": mount.filesystem,
        "read_only": not _READ_ONLY.isdisjoint(_mount_options(files)),
        # XFS that has shut down after an error stays mounted rw, and fails every access.
        "failed": files.is_closed(mounts.FOLDER),
        "guarded": all(files.read_bytes(name) == guard.DROP_IN for name in guard.DROP_INS),
        "arrays": dict(_arrays(files, device)) if device else None,
        "made_as_array": _made_as_array(files),
        "nova_folder": nova_folder,
    }


def _mount_options(files: Sysroot) -> list[str]:
    """Those of the mount, and those of its file system."""
    lines = (line.split(" ") for line in (files.text("/proc/self/mountinfo") or "").splitlines())
    ours = [words for words in lines if len(words) > 5 and words[4] == mounts.FOLDER]
    return f"{ours[-1][5]},{ours[-1][-1]}".split(",") if ours else []


def _arrays(files: Sysroot, device: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """An operator's own file system may have LVM or dm-crypt between it and the array."""
    folder = f"{disks.SYS}/{device}"
    if files.exists(f"{folder}/md"):
        about = {
            "state": files.text(f"{folder}/md/array_state"),
            "missing": files.number(f"{folder}/md/degraded") or 0,
            "action": files.text(f"{folder}/md/sync_action"),
        }
        yield device, about
    below = disks.members(files, device)
    if files.exists(f"{folder}/partition"):
        below.append(files.path(folder).resolve().parent.name)
    for member in below:
        yield from _arrays(files, member)


def _made_as_array(files: Sysroot) -> bool:
    try:
        ours = record.load(files)
    except HostError:
        return False
    return ours is not None and ours.raid_level is not None and mounts.our_uuid(files) == ours.uuid
