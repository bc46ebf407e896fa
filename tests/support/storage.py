import struct

from plugins.module_utils.storage.survey import Storage

# From byte 446 of a disk: one partition of 2 MiB.
PARTITION_TABLE = struct.pack("<B3sB3sII48x", 0, b"", 0x83, b"", 2048, 4096) + b"\x55\xaa"


def mounted(survey, **storage):
    """Return the survey of a host that has a file system on Nova's folder."""
    return survey | {"storage": Storage("xfs", at_boot=True)._replace(**storage)._asdict()}
