"""Which PCI devices the host needs for itself. Neither Nova nor libvirt asks before taking one."""

from __future__ import annotations

import fcntl
import re
import socket
import struct
from collections.abc import Iterator, Mapping

from ..storage import disks, mounts
from ..sysroot import Sysroot

_NET = "/sys/class/net"
_MEDIATED = "/sys/bus/mdev/devices"
_RDMA = "/sys/class/infiniband_verbs"
_SIOCGIFADDR = 0x8915
_USER_SPACE_DRIVERS = ("igb_uio", "uio_pci_generic")
# sysfs shows no holder for these, and their daemon may be down for the moment.
_POOLS = {"ceph_bluestore": "a Ceph OSD", "zfs_member": "a ZFS pool"}

_Uses = Iterator[tuple[str, str]]
"""A folder in sysfs, and what the devices on the way to it do."""


def find_uses(files: Sysroot, devices: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
    """By address. Each text goes on from "it", and names no disk, since boots rename those."""
    uses: dict[str, str] = {}
    opened = _opened(files)
    found = (
        *_disks(files, opened),
        *_interfaces(files),
        *_consoles(files),
        *_shared(files, opened),
    )
    for folder, use in found:
        for part in files.resolved(folder).split("/"):
            if part in devices:
                uses.setdefault(part, use)
    for address, about in devices.items():
        program = opened.get(f"/dev/vfio/{about['group']}", "qemu")
        if files.number(f"/sys/bus/pci/devices/{address}/boot_vga"):
            uses.setdefault(address, "is the host's console")
        elif about["driver"] in _USER_SPACE_DRIVERS:
            uses.setdefault(address, f"is bound to {about['driver']}, for a program such as DPDK")
        elif not program.startswith("qemu"):
            uses.setdefault(address, f"is in use by {program}")
    return uses


def _opened(files: Sysroot) -> dict[str, str]:
    """A program for each device file that is open."""
    return {path: program for path, program, _ in disks.open_devices(files)}


def _disks(files: Sysroot, opened: Mapping[str, str]) -> _Uses:
    table = mounts.table(files)
    claimed = {path: f"in use by {program}" for path, program in opened.items()}
    for line in (files.text("/proc/swaps") or "").splitlines()[1:]:
        claimed[line.partition(" ")[0]] = "in use as swap"
    for uuid in files.entries("/sys/fs/btrfs"):
        for member in files.entries(f"/sys/fs/btrfs/{uuid}/devices"):
            claimed[f"/dev/{member}"] = "in use by btrfs"
    names = files.entries(disks.SYS)
    numbers = {files.text(f"{disks.SYS}/{name}/dev") or name: name for name in names}
    # The shortest mount point comes last, and so is the one that is named.
    for mount in sorted(table, key=lambda mount: -len(mount.target)):
        path = f"/dev/{numbers[mount.number]}" if mount.number in numbers else mount.source
        claimed[path] = f"mounted on {mount.target}"

    for number, name in numbers.items():
        folder = f"{disks.SYS}/{name}"
        kind = re.search(r"ID_FS_TYPE=(\w+)", files.text(f"/run/udev/data/b{number}") or "")
        if f"/dev/{name}" in claimed:
            use = f"has a disk that is {claimed[f'/dev/{name}']}"
        elif disks.holders(files, name):
            use = "has a disk that is in use by LVM, RAID or the like"
        elif kind and kind[1] in _POOLS:
            use = f"has a disk that belongs to {_POOLS[kind[1]]}"
        elif not table:
            use = "has a disk, and the survey could not see what is mounted"
        else:
            continue
        yield folder, use
        # With NVMe's own multipath, a disk stands under a subsystem that links to its controllers.
        subsystem = re.match(r".*/nvme-subsys\d+", files.resolved(folder))
        for entry in files.entries(subsystem[0]) if subsystem else ():
            if subsystem and re.fullmatch(r"nvme\d+", entry):
                yield f"{subsystem[0]}/{entry}", use


def _interfaces(files: Sysroot) -> _Uses:
    routes = files.text("/proc/net/route")
    addressed = {row[0] for row in _rows(routes)}
    # Every interface that is up has a link-local address. It counts once a route leads through it.
    addressed.update(r[-1] for r in _rows(files.text("/proc/net/if_inet6")) if r[0][:4] != "fe80")
    gateways = (row for row in _rows(files.text("/proc/net/ipv6_route")) if len(row) > 4)
    addressed.update(row[-1] for row in gateways if row[4].strip("0"))
    for name in files.entries(_NET):
        folder = f"{_NET}/{name}"
        uppers = [entry[6:] for entry in files.entries(folder) if entry.startswith("upper_")]
        master = (files.link(f"{folder}/master") or "").rpartition("/")[2]
        if master or uppers:
            yield folder, f"is the network card {name}, which is part of {master or uppers[0]}"
        elif name in addressed or (files.is_live and _has_ipv4(name)):
            yield folder, f"is the network card {name}, which has an address"
        elif routes is None:
            yield folder, f"is the network card {name}, whose addresses the survey could not see"


def _rows(text: str | None) -> list[list[str]]:
    return [line.split() for line in (text or "").splitlines() if line.strip()]


def _has_ipv4(interface: str) -> bool:
    """No file shows an address whose routes are in another table than the main one."""
    try:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
            fcntl.ioctl(handle, _SIOCGIFADDR, struct.pack("40s", interface.encode()))
    except OSError:
        return False
    return True


def _shared(files: Sysroot, opened: Mapping[str, str]) -> _Uses:
    """These keep the host's driver while they serve guests or programs."""
    for name in files.entries(_MEDIATED):
        yield f"{_MEDIATED}/{name}", "has mediated devices, such as vGPUs"
    for name in files.entries(_RDMA):
        if program := opened.get(f"/dev/infiniband/{name}"):
            yield f"{_RDMA}/{name}", f"is in use by {program}"


def _consoles(files: Sysroot) -> _Uses:
    for name in (files.text("/sys/class/tty/console/active") or "").split():
        yield f"/sys/class/tty/{name}", "is the host's serial console"
