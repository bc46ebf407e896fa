"""The variables for local storage."""

import posixpath
import re

from ....module_utils.storage.build import FILESYSTEMS, RAID_LEVELS
from ...variables import values
from ...variables.model import Variable, optional


def _devices(value: object) -> tuple[str, ...]:
    example = "write paths of disks, such as [/dev/disk/by-id/nvme-MODEL_SERIAL]"
    try:
        words = " ".join(values.paths(value)).replace(",", " ").split()
    except ValueError:
        raise ValueError(example) from None
    paths = tuple(map(posixpath.normpath, words))
    if not all(path.startswith("/dev/") for path in paths):
        raise ValueError(example)
    for path in paths:
        if paths.count(path) > 1:
            raise ValueError(f"name {path} once")
    return paths


def _raid_level(value: object) -> int:
    match = re.fullmatch(r"(?:raid[ -]?)?(\d+)", values.lowered(value))
    if not match or int(match[1]) not in RAID_LEVELS:
        raise ValueError("write 1 or 10")
    return int(match[1])


LOCAL_STORAGE = optional(
    "novatune_local_storage",
    values.boolean,
    "Keep the guests' disks on the file system that is mounted on C(/var/lib/nova). Implied by "
    "C(novatune_ssd_devices).",
)
DEVICES = Variable(
    "novatune_ssd_devices",
    _devices,
    "The whole disks from which C(tune) makes the file system for local storage. Name them by "
    "their C(/dev/disk/by-id/) paths if you can.",
    default=[],
)
WIPE = Variable(
    "novatune_ssd_wipe",
    _devices,
    "The disks of C(novatune_ssd_devices) that C(tune) may erase, although they hold something.",
    default=[],
)
FILESYSTEM = Variable(
    "novatune_ssd_filesystem",
    values.one_of(*FILESYSTEMS),
    "The type of that file system, C(xfs) or C(ext4).",
    default="xfs",
)
RAID_LEVEL = optional(
    "novatune_ssd_raid_level",
    _raid_level,
    "The RAID level, C(1) or C(10). By default two or three disks get RAID 1, and more get RAID "
    "10.",
)
