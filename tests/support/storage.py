import struct

from plugins.module_utils.storage.survey import Storage
from plugins.plugin_utils.host.surveys import dump
from tests.support.machines import EXAMPLE, Machine

# From byte 446 of a disk: one partition of 2 MiB.
PARTITION_TABLE = struct.pack("<B3sB3sII48x", 0, b"", 0x83, b"", 2048, 4096) + b"\x55\xaa"


def mounted(survey, **storage):
    """Return the survey of a host that has a file system on Nova's folder."""
    return survey | {"storage": Storage("xfs", at_boot=True)._replace(**storage)._asdict()}


def drained_and_mounted(host):
    """Return the state files of a host of the example, once `tune` has made its mount."""
    return {
        f"state/survey/{host}.json": dump(mounted(EXAMPLE[host].survey(), managed=True)),
        f"state/guests/{host}.json": Machine().saved_guests(),
    }
