"""Give Nova a file system on local disks, or take the mount away. Data is never removed."""

from __future__ import annotations

import os

from ..host import Host, HostError, Outcome
from ..sysroot import Sysroot
from . import build, disks, guard, mount_point, mounts, nova, record, startup
from .build import Layout
from .mounts import FOLDER
from .record import Record


def provide(host: Host, layout: Layout) -> Outcome:
    """Without devices, the mount is the operator's and is used as it is."""
    outcome = Outcome()
    try:
        if layout.devices:
            _provide_ours(host, layout, outcome)
        else:
            _use_theirs(host, outcome)
    except nova.EngineError as error:
        raise HostError(
            "ssd-command-failed", f"{error}. Start it and run again.", changed=outcome.changed
        ) from None
    return outcome


def withdraw(host: Host, keep: bool) -> Outcome:
    """`keep` says that Kolla's configuration still refers to the folder."""
    files, outcome = host.files, Outcome()
    ours = mounts.our_uuid(files)
    if not (ours or guard.is_present(files) or files.exists(startup.RELOAD_DUE)):
        return outcome
    try:
        used = keep or bool(nova.inspect(host).users)
    except nova.EngineError:
        used = True
    if used:
        outcome.pending = (
            f"The mount on {FOLDER} and its guard stay while Kolla's variables or containers may "
            "use them: run configure, deploy Nova, and run tune again."
        )
        return outcome

    # The guard goes first, or systemd would stop Nova's containers along with the mount.
    startup.set_guard(host, outcome, None)
    if not ours:
        return outcome
    if not host.check_mode:
        result = host.run(["umount", FOLDER]) if mount_point.holds(host, ours) else None
        if result and result.status:
            outcome.pending = f"{FOLDER} stays mounted: {result.complaint} Run tune again later."
            return outcome
        guard.seal(host, False)
    startup.forget_mount(host, outcome)
    return outcome


def _use_theirs(host: Host, outcome: Outcome) -> None:
    if not mounts.on_folder(host.files):
        outcome.pending = (
            f"Nothing is mounted on {FOLDER}: mount a file system there, or set "
            "novatune_ssd_devices."
        )
        return
    settled = guard.is_present(host.files) and nova.read_identity(host.files, FOLDER)
    folder = FOLDER if settled else nova.inspect(host).folder
    if folder not in (None, FOLDER):
        if _waits_for_instances(host, outcome, folder):
            return
        nova.keep_identity(host, outcome, nova.read_identity(host.files, folder))
    startup.set_guard(host, outcome, guard.DROP_IN)


def _provide_ours(host: Host, layout: Layout, outcome: Outcome) -> None:
    files = host.files
    ours, mount = record.load(files), mounts.on_folder(files)
    mount_point.refuse_other_mounts(host, mount, ours)
    if mount is None:
        ours = _make_and_mount(host, layout, ours, outcome)
    if ours is None:
        return

    startup.mount_at_boot(host, outcome, ours)
    status = files.path(FOLDER).stat()
    if (status.st_uid, status.st_gid) != (nova.OWNER, nova.OWNER):
        outcome.changed = True
        if not host.check_mode:
            os.chown(files.path(FOLDER), nova.OWNER, nova.OWNER)
    if ours.stage != record.READY or not nova.read_identity(files, FOLDER):
        nova.keep_identity(host, outcome, nova.read_identity(files, nova.inspect(host).folder))
    startup.set_guard(host, outcome, guard.DROP_IN)
    if ours.stage != record.READY:
        outcome.changed = True
        if not host.check_mode:
            record.save(files, ours._replace(stage=record.READY))
    outcome.pending = _difference(files, layout, ours)


def _make_and_mount(
    host: Host, layout: Layout, ours: Record | None, outcome: Outcome
) -> Record | None:
    """Return None if the folder is not mounted after all: in a dry run, or under instances."""
    files = host.files
    made = ours if ours and ours.stage != record.BEGUN else None
    names = build.find(host, layout, made) if made else build.check(host, layout, ours)
    deployment = nova.inspect(host)
    mount_point.refuse_to_hide(files, deployment)
    if _waits_for_instances(host, outcome, deployment.folder):
        return None

    wiped = [path for path in layout.devices if not made and path in layout.wipe]
    plan = f"{'mount' if made else 'make and mount'} {layout}\n"
    outcome.record(FOLDER, None, "".join([*(f"erase {path}\n" for path in wiped), plan]).encode())
    if host.check_mode:
        return None
    if made:
        # The host may have got another compute_id while this was not mounted.
        made = record.save(files, made._replace(stage=record.MADE))
        build.assemble(host, names, made)
    else:
        made = build.make(host, layout, names, ours)
    files.path(FOLDER).mkdir(exist_ok=True)
    guard.seal(host, True)
    startup.mount_at_boot(host, outcome, made)
    # By the folder alone, which proves the line that the next boot will go by.
    result = host.run(["mount", FOLDER])
    if not mounts.on_folder(files):
        raise HostError(
            "ssd-command-failed",
            f"{layout} cannot be mounted on {FOLDER}: {result.complaint}. See dmesg for the cause.",
            changed=True,
        )
    return made


def _waits_for_instances(host: Host, outcome: Outcome, folder: str | None) -> bool:
    sign = nova.sign_of_instances(host.files, folder)
    if sign:
        outcome.pending = (
            f"Local storage waits until the host has no guest, and {sign}: drain the host, move "
            "away what deleted guests have left, and run tune again."
        )
    return sign is not None


def _difference(files: Sysroot, layout: Layout, ours: Record) -> str | None:
    """A file system that is in use is never reshaped, so a difference is only reported."""
    mount = mounts.on_folder(files)
    device = disks.name_of_number(files, mount.number if mount else None) or ""
    if files.number(f"{disks.SYS}/{device}/md/degraded"):
        return (
            f"The array under {FOLDER} is degraded. Replace the disk, and add the new one with "
            f"`mdadm {ours.array_path} --add DEVICE`."
        )
    actual = disks.members(files, device) if ours.raid_level else [device]
    listed = {disks.kernel_name(files, path) for path in layout.devices}
    if (listed, layout.filesystem, layout.level) == (set(actual), ours.filesystem, ours.raid_level):
        return None
    return (
        f"{FOLDER} is {build.describe(ours.filesystem, ours.raid_level)} on {', '.join(actual)}, "
        f"and is never reshaped into {layout}. Make the novatune_ssd_* variables agree with it."
    )
