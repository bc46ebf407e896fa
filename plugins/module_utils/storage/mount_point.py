"""Make sure that Nova's folder is ours to mount on. Nothing here writes."""

from __future__ import annotations

from ..host import Host, HostError
from ..sysroot import Sysroot
from . import disks, mounts, nova
from .mounts import FOLDER
from .record import Record


def holds(host: Host, uuid: str | None) -> bool:
    mount = mounts.on_folder(host.files)
    name = disks.name_of_number(host.files, mount.number) if mount else None
    return bool(uuid and name and disks.carries(host, name, uuid))


def refuse_other_mounts(host: Host, mount: mounts.Mount | None, ours: Record | None) -> None:
    place = mounts.foreign_place(host.files)
    problem = f"{place} has another mount for {FOLDER}" if place else None
    if mount and not holds(host, ours.uuid if ours else None):
        problem = f"{mount.source} is mounted on {FOLDER}, and is not our file system"
    if problem:
        raise HostError(
            "ssd-mount-point-taken",
            f"{problem}. To use that mount, set novatune_local_storage in place of "
            "novatune_ssd_devices. Otherwise remove the mount.",
        )


def refuse_to_hide(files: Sysroot, deployment: nova.Deployment) -> None:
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
