"""The record of our file system. Its UUIDs are noted before any disk is touched, so that what an
interrupted run left behind can be told from other people's data."""

from __future__ import annotations

import json
import os
from typing import NamedTuple

from .. import atomic
from ..host import HostError
from ..sysroot import Sysroot

FILE = "/var/lib/novatune/local-ssd.json"

# It may be half made, and has never been mounted. Only in this stage is it ever made again.
BEGUN = "begun"
MADE = "made"
READY = "ready"


class Record(NamedTuple):
    stage: str
    uuid: str
    array_uuid: str
    filesystem: str
    raid_level: int | None

    @property
    def array_path(self) -> str:
        return f"/dev/md/nova-{self.array_uuid[:8]}"


def load(files: Sysroot) -> Record | None:
    if not files.exists(FILE):
        return None
    try:
        record = Record(**json.loads(files.text(FILE) or ""))
    except (ValueError, TypeError):
        record = None
    if record is None or record.stage not in (BEGUN, MADE, READY):
        raise HostError(
            "ssd-filesystem-missing",
            f"{FILE} cannot be read, so our disks cannot be told from others. Restore it, or "
            "replace novatune_ssd_devices with novatune_local_storage, which keeps the mount.",
        )
    return record


def save(files: Sysroot, record: Record) -> Record:
    files.put(FILE, (json.dumps(record._asdict(), indent=2) + "\n").encode())
    # If a power failure brought the stage BEGUN back, the next run would format the disks.
    for folder in files.path(FILE).parents[0], files.path(FILE).parents[1]:
        with atomic.opened(folder) as descriptor:
            os.fsync(descriptor)
    return record
