"""Convert the variables for local storage. A ValueError says what is expected."""

from __future__ import annotations

import posixpath
import re

from ....module_utils.storage.build import FILESYSTEMS, RAID_LEVELS
from ...variables import values


def devices(value: object) -> tuple[str, ...]:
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


def filesystem(value: object) -> str:
    name = values.lowered(value)
    if name not in FILESYSTEMS:
        raise ValueError(f"write {' or '.join(FILESYSTEMS)}")
    return name


def raid_level(value: object) -> int:
    match = re.fullmatch(r"(?:raid[ -]?)?(\d+)", values.lowered(value))
    if not match or int(match[1]) not in RAID_LEVELS:
        raise ValueError("write 1 or 10")
    return int(match[1])
