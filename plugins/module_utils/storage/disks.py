"""Block devices: what they hold, and who uses them. Nothing here writes."""

from __future__ import annotations

import errno
import json
import os
import stat
from collections.abc import Iterator
from typing import NamedTuple

from ..host import Host, HostError
from ..sysroot import Sysroot
from . import mounts

SYS = "/sys/class/block"

_SYSTEM_FOLDERS = ("/", "/boot", "/boot/efi", "/usr", "/var")
# They open every disk for a moment.
_PROBES = ("systemd-udevd", "(udev-worker)")


class Signature(NamedTuple):
    kind: str
    uuid: str | None


def kernel_name(files: Sysroot, path: str) -> str | None:
    """Return a name such as nvme0n1, or None if the path leads to no block device."""
    try:
        status = files.path(path).stat()
    except OSError:
        return None
    if not stat.S_ISBLK(status.st_mode):
        return None
    return name_of_number(files, f"{os.major(status.st_rdev)}:{os.minor(status.st_rdev)}")


def name_of_number(files: Sysroot, number: str | None) -> str | None:
    link = f"/sys/dev/block/{number}"
    return files.path(link).resolve().name if files.exists(link) else None


def identity(files: Sysroot, name: str) -> str:
    """It is the same for two paths to one disk."""
    places = ("wwid", "device/wwid", "loop/backing_file")
    return next(filter(None, (files.text(f"{SYS}/{name}/{place}") for place in places)), name)


def partitions(files: Sysroot, name: str) -> list[str]:
    entries = files.entries(f"{SYS}/{name}")
    return [entry for entry in entries if files.exists(f"{SYS}/{name}/{entry}/partition")]


def holders(files: Sysroot, name: str) -> list[str]:
    return files.entries(f"{SYS}/{name}/holders")


def members(files: Sysroot, array: str) -> list[str]:
    return files.entries(f"{SYS}/{array}/slaves")


def signatures(host: Host, name: str) -> list[Signature]:
    """wipefs lists them all, partition tables included, where blkid gives the likeliest."""
    result = host.run(["wipefs", "--no-act", "--json", "--output", "TYPE,UUID", f"/dev/{name}"])
    if result.status:
        raise HostError(
            "ssd-device-refused",
            f"/dev/{name} cannot be read: {result.complaint}. See dmesg for the cause.",
        )
    found = json.loads(result.stdout.strip() or "{}").get("signatures", [])
    return list(dict.fromkeys(Signature(entry["type"], entry["uuid"]) for entry in found))


def carries(host: Host, name: str, uuid: str) -> bool:
    return any(signature.uuid == uuid for signature in signatures(host, name))


def why_unfit(files: Sysroot, name: str) -> str | None:
    """Say what rules a device out, whatever it holds and whatever may be wiped."""
    mounted = _mount_points(files, name)
    system = [target for target in _SYSTEM_FOLDERS if target in mounted]
    if system:
        return f"is the root disk, with {system[0]} on it"
    if files.exists(f"{SYS}/{name}/partition"):
        return "is a partition, and only whole disks are taken"
    if files.number(f"{SYS}/{name}/ro"):
        return "is read-only"
    if not files.number(f"{SYS}/{name}/size"):
        return "has no medium"
    return None


def why_in_use(files: Sysroot, name: str) -> str | None:
    mounted = _mount_points(files, name)
    if mounted:
        return f"is in use: mounted on {mounted[0]}"
    parts = [name, *partitions(files, name)]
    swaps = [line.split()[0] for line in (files.text("/proc/swaps") or "").splitlines()[1:]]
    if any(kernel_name(files, swap) in parts for swap in swaps):
        return "is in use as swap"
    held = [holder for part in parts for holder in holders(files, part)]
    if held:
        return f"is in use by {files.text(f'{SYS}/{held[0]}/dm/name') or held[0]}"
    for process in _openers(files, parts):
        return f"is in use by {process}"
    try:
        os.close(os.open(files.path(f"/dev/{name}"), os.O_RDONLY | os.O_EXCL))
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        return "is in use: the kernel holds it, perhaps for a mount in a container"
    return None


def _stack(files: Sysroot, name: str) -> set[str]:
    """The device and all that is built on it."""
    above = (*partitions(files, name), *holders(files, name))
    return {name}.union(*(_stack(files, other) for other in above))


def _mount_points(files: Sysroot, name: str) -> list[str]:
    stack = _stack(files, name)
    # btrfs reports a number that no device has.
    return [
        mount.target
        for mount in mounts.table(files)
        if name_of_number(files, mount.number) in stack
        or (mount.source.startswith("/dev/") and kernel_name(files, mount.source) in stack)
    ]


def _openers(files: Sysroot, names: list[str]) -> Iterator[str]:
    """QEMU, for one, opens a disk without claiming it."""
    paths = {f"/dev/{name}" for name in names}
    for path, program, pid in open_devices(files):
        if path in paths:
            yield f"{program} (process {pid})"


def open_devices(files: Sysroot) -> Iterator[tuple[str, str, int]]:
    """Yield each file under /dev that is open, with the program and its process."""
    for pid in files.numbered("/proc", r"(\d+)"):
        program = files.text(f"/proc/{pid}/comm") or "a program"
        for descriptor in files.entries(f"/proc/{pid}/fd") if program not in _PROBES else ():
            path = files.link(f"/proc/{pid}/fd/{descriptor}") or ""
            if path.startswith("/dev/"):
                yield path, program, pid
