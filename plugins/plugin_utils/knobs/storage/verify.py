"""Compare the mount on Nova's folder, the arrays under it, and the folder that Nova uses."""

from collections.abc import Iterator, Mapping
from typing import Any

from ....module_utils.storage.mounts import FOLDER
from ...live.checks import DEPLOY, Check, compared, drift, judged, unknown
from ...live.reading import Mount
from ...live.subject import Subject
from .plan import StoragePlan

_HEALTHY_STATES = ("clean", "active", "active-idle", "write-pending", "read-auto")
_DISK_ERRORS = drift("See dmesg for errors of the disks.")


def check_storage(plan: StoragePlan, host: Subject) -> Iterator[Check]:
    job, mount = plan.job, host.live.mount
    if not job or job["state"] != "present":
        return
    yield _check_mount(plan, host, mount)
    if mount:
        yield from _check_arrays(mount)
        yield _check_volume(plan, host, mount)


def _check_mount(plan: StoragePlan, host: Subject, mount: Mount | None) -> Check:
    planned = f"{FOLDER} is mounted now and at boot, and Nova needs it to start"
    storage = host.live.survey.storage
    if mount is None:
        lost = drift("Nova cannot start without it. Check the disks, and mount it.")
        was_there = storage.at_boot or plan.local
        return judged("mount", planned, "nothing is mounted", lost if was_there else host.untuned)
    live, cause = f"{mount.filesystem} is mounted", None
    if mount.failed:
        live, cause = f"{live}, but cannot be read", _DISK_ERRORS
    elif mount.read_only:
        live, cause = f"{live} read-only", _DISK_ERRORS
    elif not storage.at_boot:
        live, cause = f"{live}, but not at boot", drift("Run tune, or add your mount to fstab.")
    elif not mount.guarded:
        live, cause = f"{live}, but Nova would start without it", host.untuned
    return judged("mount", planned, live, cause)


def _check_arrays(mount: Mount) -> Iterator[Check]:
    planned = "no disk is missing"
    if mount.arrays is None:
        remedy = "See dmesg. For a file system that has none, such as ZFS, skip this check."
        yield unknown("raid", planned, "the mount's block device was not found", remedy)
    elif mount.arrays:
        states = [_array_text(name, array) for name, array in mount.arrays.items()]
        healthy = all(
            array["state"] in _HEALTHY_STATES and not array["missing"]
            for array in mount.arrays.values()
        )
        cause = None if healthy else drift("See /proc/mdstat, and replace the failed disk.")
        yield judged("raid", planned, "; ".join(states), cause)
    elif mount.made_as_array:
        foreign = drift("Another file system is mounted in place of ours. Mount ours.")
        yield judged("raid", planned, "no array is under the mount", foreign)


def _array_text(name: str, array: Mapping[str, Any]) -> str:
    text = f"{name} is {array['state']}"
    if array["missing"]:
        text += f", lacks {array['missing']} of its disks"
    return f"{text}, and is rebuilding" if array["action"] == "recover" else text


def _check_volume(plan: StoragePlan, host: Subject, mount: Mount) -> Check:
    if mount.nova_folder is None:
        return unknown("nova-volume", FOLDER, "the container engine gave no answer")
    edit = plan.edit
    cause = DEPLOY if edit and edit.before == edit.after else host.unconfigured
    return compared("nova-volume", FOLDER, mount.nova_folder or "Nova has never run", cause)
