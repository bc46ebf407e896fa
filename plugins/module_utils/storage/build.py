"""Make the array and the file system, once every disk has been found free."""

from __future__ import annotations

import uuid
from collections.abc import Sequence
from typing import NamedTuple

from ..host import Host, HostError
from . import disks, record
from .record import Record

FILESYSTEMS = ("xfs", "ext4")
RAID_LEVELS = (1, 10)

_PACKAGES = {
    "wipefs": "util-linux",
    "chattr": "e2fsprogs",
    "mdadm": "mdadm",
    "mkfs.xfs": "xfsprogs",
    "mkfs.ext4": "e2fsprogs",
}


class Layout(NamedTuple):
    devices: Sequence[str]
    wipe: Sequence[str] = ()
    filesystem: str = "xfs"
    raid_level: int | None = None

    @property
    def level(self) -> int | None:
        """None for a single disk."""
        count = len(self.devices)
        return None if count < 2 else self.raid_level or (10 if count >= 4 else 1)

    def __str__(self) -> str:
        return f"{describe(self.filesystem, self.level)} on {', '.join(self.devices)}"


def describe(filesystem: str, level: int | None) -> str:
    return f"{filesystem} on RAID {level}" if level else filesystem


def must(host: Host, *command: str) -> None:
    result = host.run(command)
    if result.status:
        raise HostError(
            "ssd-command-failed",
            f"`{' '.join(command)}` failed: {result.complaint}. Mend that and run again, which "
            "goes on from here.",
            changed=True,
        )


def check(host: Host, layout: Layout, begun: Record | None) -> list[str]:
    """Return the disks' kernel names, or refuse with the reason for each disk that has one."""
    _require_programs(host, layout)
    names: list[str] = []
    reasons = []
    first_path: dict[str, str] = {}
    erasable = {disks.kernel_name(host.files, path) for path in layout.wipe}
    for path in layout.devices:
        name = disks.kernel_name(host.files, path)
        if name is None:
            reasons.append(f"{path} is no block device of this host. Mend novatune_ssd_devices.")
            continue
        identity = disks.identity(host.files, name)
        if identity in first_path:
            reasons.append(f"{path} is the same disk as {first_path[identity]}. List it once.")
        elif reason := _why_refused(host, name, begun, name in erasable):
            reasons.append(f"{path} {reason}")
        first_path.setdefault(identity, path)
        names.append(name)
    if reasons:
        raise HostError("ssd-device-refused", " ".join([*reasons, "No disk was changed."]))
    return names


def make(host: Host, layout: Layout, names: list[str], begun: Record | None) -> Record:
    """Start afresh, even after an interrupted run: what that made has never been mounted."""
    files = host.files
    uuids = (begun.uuid, begun.array_uuid) if begun else (str(uuid.uuid4()), str(uuid.uuid4()))
    ours = record.save(files, Record(record.BEGUN, *uuids, layout.filesystem, layout.level))
    for array in sorted({array for name in names for array in _our_arrays(host, name, begun)}):
        must(host, "mdadm", "--stop", f"/dev/{array}")
    for name in names:
        _erase(host, name)

    target = names[0]
    if layout.level:
        # With its own name as homehost, a renamed host would not start the array degraded.
        must(
            host,
            *("mdadm", "--create", ours.array_path, "--run", "--metadata=1.2", "--homehost=any"),
            *("--bitmap=internal", f"--uuid={ours.array_uuid}", f"--level={layout.level}"),
            f"--raid-devices={len(names)}",
            *(f"/dev/{name}" for name in names),
        )
        target = disks.holders(files, names[0])[0]
        # The array's data area may show what an older array left at the same offset.
        _erase(host, target)
    if layout.filesystem == "xfs":
        options = ["-f", "-m", f"uuid={ours.uuid}"]
    else:
        options = ["-F", "-m", "0", "-U", ours.uuid]
    must(host, f"mkfs.{layout.filesystem}", "-q", "-L", "nova", *options, f"/dev/{target}")
    ours = record.save(files, ours._replace(stage=record.MADE))
    # systemd unmounts a file system whose UUID udev has not announced.
    host.run(["udevadm", "trigger", "--action=change", f"/dev/{target}"])
    _settle(host)
    return ours


def find(host: Host, layout: Layout, ours: Record) -> list[str]:
    """Return the listed disks that hold the file system which we once made."""
    _require_programs(host, layout)
    wanted = ours.array_uuid if ours.raid_level else ours.uuid
    names = (disks.kernel_name(host.files, path) for path in layout.devices)
    found = [name for name in names if name and disks.carries(host, name, wanted)]
    if not found:
        raise HostError(
            "ssd-filesystem-missing",
            f"Our file system {ours.uuid} is not on {', '.join(layout.devices)}, and we do not "
            "make a second one on our own. Bring its disks back. If it is lost for good or no "
            f"longer wanted, check novatune_ssd_wipe, delete {record.FILE} and run again.",
        )
    return found


def assemble(host: Host, names: list[str], ours: Record) -> None:
    """Start the array if udev has not, with a disk missing too."""
    if not ours.raid_level:
        return
    arrays = [array for name in names for array in disks.holders(host.files, name)]
    if not arrays:
        options = ("--run", f"--uuid={ours.array_uuid}", *(f"/dev/{name}" for name in names))
        must(host, "mdadm", "--assemble", ours.array_path, *options)
    elif host.files.text(f"{disks.SYS}/{arrays[0]}/md/array_state") == "inactive":
        must(host, "mdadm", "--run", f"/dev/{arrays[0]}")
    _settle(host)


def _require_programs(host: Host, layout: Layout) -> None:
    raid = ["mdadm"] if layout.level else []
    for program in ("wipefs", "chattr", f"mkfs.{layout.filesystem}", *raid):
        if not host.has_program(program):
            raise HostError(
                "ssd-command-failed",
                f"{program} is needed for {layout}. Install the package {_PACKAGES[program]}.",
            )


def _why_refused(host: Host, name: str, begun: Record | None, erasable: bool) -> str | None:
    files = host.files
    if reason := disks.why_unfit(files, name):
        return f"{reason}. Take it out of novatune_ssd_devices."
    # In our own unfinished array, it is the array that somebody may have put to use.
    layers = _our_arrays(host, name, begun)
    running = [array for array in layers if files.number(f"{disks.SYS}/{array}/size")]
    for device in running if layers else [name]:
        if reason := disks.why_in_use(files, device):
            return f"{reason}. Release it, or take it out of novatune_ssd_devices."
    if erasable:
        return None
    known = (begun.uuid, begun.array_uuid) if begun else ()
    contents = [
        f"a signature of {signature.kind}"
        for device in (name, *running)
        for signature in disks.signatures(host, device)
        if signature.uuid not in known
    ] + [f"the partition {part}" for part in disks.partitions(files, name)]
    if contents:
        return f"has {', '.join(contents)}. To erase it, name it in novatune_ssd_wipe."
    return None


def _our_arrays(host: Host, name: str, begun: Record | None) -> list[str]:
    if begun is None or not disks.carries(host, name, begun.array_uuid):
        return []
    return [holder for holder in disks.holders(host.files, name) if holder.startswith("md")]


def _erase(host: Host, name: str) -> None:
    """Without --force, wipefs itself refuses a device that came into use meanwhile."""
    _settle(host)
    for part in (*disks.partitions(host.files, name), name):
        if disks.signatures(host, part):
            must(host, "wipefs", "--all", f"/dev/{part}")


def _settle(host: Host) -> None:
    """udev holds a device for a moment after each change. A host without udev needs no wait."""
    host.run(["udevadm", "settle"])
