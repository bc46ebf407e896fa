"""Give each page size of our kernel arguments a mount, and never take one from under a guest."""

from __future__ import annotations

import os
from collections.abc import Sequence

from .. import atomic
from ..boot import cmdline
from ..boot.record import Record
from ..boot.trial_record import PATH as TRIAL
from ..guests import census
from ..hardware import topology
from ..host import Host, Outcome
from ..kvm import libvirt
from ..storage.mounts import table
from . import mounts
from .mounts import Mounts

# Stands from a mount to libvirt's restart, so that a later run catches up on that.
RESTART_DUE = "/run/novatune/libvirt-lacks-mount"

# It is only wanted, so a boot goes on if it fails. Container engines start after sysinit.target.
_UNIT = """\
# Written by novatune.compute.
[Unit]
Description=Hugepages of {size} for libvirt
DefaultDependencies=no
Before=sysinit.target
ConditionPathExists=/sys/kernel/mm/hugepages/hugepages-{size_kb}kB

[Mount]
What=hugetlbfs
Where={folder}
Type=hugetlbfs
Options=pagesize={size},nosuid,nodev

[Install]
WantedBy=sysinit.target
"""


def set_mounts(host: Host, args: Sequence[str], outcome: Outcome) -> None:
    files = host.files
    wanted = set_units(host, args, outcome)
    if not wanted:
        return
    found = Mounts(**mounts.read_mounts(files))
    # Pages that come with the next boot get their mount then, before libvirt starts.
    pools = [node["hugepages"] for node in topology.read_nodes(files).values()]
    needed = [size for size in sorted(wanted) if any(pool.get(str(size)) for pool in pools)]
    for size in needed:
        folder = mounts.own_folder(size)
        if not found.folders(size) and all(mount.target != folder for mount in table(files)):
            _mount(host, outcome, size)
        if not found.admits(folder):
            outcome.remarks.append(f"Add {folder} to hugetlbfs_mount in libvirt's qemu.conf.")
    if files.exists(RESTART_DUE):
        _tell_libvirt(host, outcome, needed)


def set_units(host: Host, args: Sequence[str], outcome: Outcome) -> set[int]:
    """Return the sizes that need one. A mount that loses its unit stays until the reboot."""
    files = host.files
    present = mounts.own_sizes(files)
    # A trial that fails comes back on the default entry, whose pages need their mounts too.
    fallback = Record.load(files).ours if files.exists(TRIAL) else ()
    if not (present or cmdline.hugepages(args).pages or cmdline.hugepages(fallback).pages):
        return set()
    found = Mounts(**mounts.read_mounts(files))
    wanted = _own_sizes(found, args)
    # libvirt does not start without a mount that qemu.conf names.
    named = {size for size in present if mounts.own_folder(size) in (found.listed or ())}
    kept = wanted | _own_sizes(found, fallback) | named
    for size in sorted({*present, *kept}):
        _set_unit(host, outcome, size, size in kept)
    return wanted


def _own_sizes(found: Mounts, args: Sequence[str]) -> set[int]:
    asked = cmdline.hugepages(args)
    places = found.places(filter(None, asked.pages), asked.default_kb or found.default_kb)
    return {size for size, folder in places.items() if mounts.is_ours(folder)}


def _set_unit(host: Host, outcome: Outcome, size_kb: int, wanted: bool) -> None:
    files = host.files
    name, link_name = mounts.unit_files(size_kb)
    text = _UNIT.format(
        size=cmdline.size_text(size_kb), folder=mounts.own_folder(size_kb), size_kb=size_kb
    )
    before, after = files.read_bytes(name), text.encode() if wanted else None
    link = files.path(link_name)
    if before == after and link.is_symlink() == wanted:
        return
    outcome.changed = True
    outcome.record(name, before, after)
    if not host.check_mode:
        link.unlink(missing_ok=True)
        files.put(name, after)
        if wanted:
            atomic.make_folder(link.parent)
            link.symlink_to(f"../{os.path.basename(name)}")


def _mount(host: Host, outcome: Outcome, size_kb: int) -> None:
    folder = mounts.own_folder(size_kb)
    if not host.check_mode:
        host.files.put(RESTART_DUE, b"")
        host.run(["systemctl", "daemon-reload"])
        result = host.run(["systemctl", "start", mounts.unit_name(folder)])
        if result.status:
            outcome.remarks.append(
                f"{folder} could not be mounted, so no guest with {cmdline.size_text(size_kb)} "
                f"pages can start: {result.complaint}. Mend that, and run tune again."
            )
            return
    outcome.changed = True


def _tell_libvirt(host: Host, outcome: Outcome, sizes_kb: Sequence[int]) -> None:
    found = Mounts(**mounts.read_mounts(host.files))
    unseen = [size for size in sizes_kb if found.folders(size) and not found.is_usable(size)]
    if unseen and not census.is_empty(host):
        outcome.remarks.append(
            f"Guests with {', '.join(map(cmdline.size_text, unseen))} pages cannot start until "
            "libvirt restarts and finds their mount. The host has guests, or may have: drain it "
            "and run tune again, or restart nova_libvirt yourself."
        )
        return
    outcome.changed |= bool(unseen)
    if not host.check_mode:
        if unseen:
            libvirt.restart(host, "It lacks a mount for its hugepages")
        host.files.put(RESTART_DUE, None)
