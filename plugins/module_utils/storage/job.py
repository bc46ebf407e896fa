"""Give Nova a file system on local disks, or take the mount away. Data is never removed."""

from __future__ import annotations

import contextlib
import fcntl
import os
from collections.abc import Iterator

from ..host import Host, HostError, Outcome
from ..sysroot import Sysroot
from . import build, disks, guard, mounts, nova, record
from .build import Layout
from .mounts import FOLDER
from .record import Record

# Stands from a change of systemd's files to the reload, so that an interrupted run is finished.
_RELOAD_DUE = "/run/novatune/systemd-reload-due"


def provide(host: Host, layout: Layout) -> Outcome:
    """Without devices, the mount is the operator's and is used as it is."""
    outcome = Outcome()
    try:
        if layout.devices:
            with _alone(host.files):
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
    if not (ours or guard.is_present(files) or files.exists(_RELOAD_DUE)):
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
    _set_guard(host, outcome, None)
    if not ours:
        return outcome
    if not host.check_mode:
        result = host.run(["umount", FOLDER]) if _is_mounted(host, ours) else None
        if result and result.status:
            outcome.pending = f"{FOLDER} stays mounted: {result.complaint} Run tune again later."
            return outcome
        guard.seal(host, False)
    _write(host, outcome, build.array_file(files), None)
    _set_fstab(host, outcome, None)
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
    _set_guard(host, outcome, guard.DROP_IN)


def _provide_ours(host: Host, layout: Layout, outcome: Outcome) -> None:
    files = host.files
    ours, mount = record.load(files), mounts.on_folder(files)
    _refuse_other_mounts(host, mount, ours)
    if mount is None:
        ours = _make_and_mount(host, layout, ours, outcome)
    if ours is None:
        return

    _persist(host, outcome, ours)
    status = files.path(FOLDER).stat()
    if (status.st_uid, status.st_gid) != (nova.OWNER, nova.OWNER):
        outcome.changed = True
        if not host.check_mode:
            os.chown(files.path(FOLDER), nova.OWNER, nova.OWNER)
    if ours.stage != record.READY or not nova.read_identity(files, FOLDER):
        nova.keep_identity(host, outcome, nova.read_identity(files, nova.inspect(host).folder))
    _set_guard(host, outcome, guard.DROP_IN)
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
    _refuse_to_hide(files, deployment)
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
    _persist(host, outcome, made)
    # By the folder alone, which proves the line that the next boot will go by.
    result = host.run(["mount", FOLDER])
    if not mounts.on_folder(files):
        raise HostError(
            "ssd-command-failed",
            f"{layout} cannot be mounted on {FOLDER}: {result.complaint}. See dmesg for the cause.",
            changed=True,
        )
    return made


def _is_mounted(host: Host, uuid: str | None) -> bool:
    mount = mounts.on_folder(host.files)
    name = disks.name_of_number(host.files, mount.number) if mount else None
    return bool(uuid and name and disks.carries(host, name, uuid))


def _refuse_other_mounts(host: Host, mount: mounts.Mount | None, ours: Record | None) -> None:
    place = mounts.foreign_place(host.files)
    problem = f"{place} has another mount for {FOLDER}" if place else None
    if mount and not _is_mounted(host, ours.uuid if ours else None):
        problem = f"{mount.source} is mounted on {FOLDER}, and is not our file system"
    if problem:
        raise HostError(
            "ssd-mount-point-taken",
            f"{problem}. To use that, set novatune_local_storage in place of "
            "novatune_ssd_devices. Or else take it away.",
        )


def _refuse_to_hide(files: Sysroot, deployment: nova.Deployment) -> None:
    """Empty folders may be covered: the engine makes one for Kolla's shared /var/lib/nova/mnt."""
    root = files.path(FOLDER)
    inside = [mount.target for mount in mounts.table(files) if mounts.is_in_folder(mount.target)]
    running = [name for name, is_running in deployment.users.items() if is_running]
    if root.is_symlink() or (root.exists() and not root.is_dir()):
        problem = "is a link or a file. Move it away"
    elif inside:
        problem = f"has a mount on {inside[0]}, which ours would hide. Unmount that"
    elif path := next((p for p in root.rglob("*") if p.is_symlink() or not p.is_dir()), None):
        problem = (
            f"has files, such as {path.relative_to(root)}, which a mount would hide. Move them "
            f"away, and put {nova.IDENTITY} back afterwards if it is among them"
        )
    elif running and deployment.folder == FOLDER:
        problem = f"is in use by {running[0]}, which would not see a new mount. Stop that container"
    else:
        return
    raise HostError("ssd-mount-point-taken", f"{FOLDER} {problem}. No disk was changed.")


def _waits_for_instances(host: Host, outcome: Outcome, folder: str | None) -> bool:
    sign = nova.sign_of_instances(host.files, folder)
    if sign:
        outcome.pending = (
            f"Local storage waits until the host has no instance, and {sign}: drain the host, "
            "move away what deleted servers have left, and run tune again."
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


def _persist(host: Host, outcome: Outcome, ours: Record) -> None:
    _write(host, outcome, build.array_file(host.files), build.array_line(ours))
    _set_fstab(host, outcome, mounts.our_line(ours.uuid, ours.filesystem))


def _set_fstab(host: Host, outcome: Outcome, line: str | None) -> None:
    """The diff shows our line alone, since others may hold passwords."""
    before, after = mounts.fstab_lines_of_ours(host.files), f"{line}\n" if line else ""
    outcome.record(mounts.FSTAB, before.encode(), after.encode())
    if before != after and not host.check_mode:
        host.files.put(_RELOAD_DUE, b"")
        host.files.put(mounts.FSTAB, mounts.fstab_with(host.files, line))
    _reload(host, outcome)


def _set_guard(host: Host, outcome: Outcome, content: bytes | None) -> None:
    for name in guard.DROP_INS:
        if host.files.read_bytes(name) != content and not host.check_mode:
            host.files.put(_RELOAD_DUE, b"")
        _write(host, outcome, name, content)
    _reload(host, outcome)


def _write(host: Host, outcome: Outcome, name: str, content: bytes | None) -> None:
    before = host.files.read_bytes(name)
    outcome.record(name, before, content)
    if before != content and not host.check_mode:
        host.files.put(name, content)
        with contextlib.suppress(OSError):
            # This succeeds only where our file was the last.
            host.files.path(name).parent.rmdir()


def _reload(host: Host, outcome: Outcome) -> None:
    if host.files.exists(_RELOAD_DUE):
        outcome.changed = True
        if not host.check_mode:
            build.must(host, "systemctl", "daemon-reload")
            host.files.put(_RELOAD_DUE, None)


@contextlib.contextmanager
def _alone(files: Sysroot) -> Iterator[None]:
    """A second run would take the first one's work for that of an interrupted run."""
    descriptor = os.open(files.path(FOLDER).parent, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
