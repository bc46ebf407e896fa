"""Writes that reach the disk in their order, so that a power cut leaves a state that we know."""

from __future__ import annotations

import os

from .. import atomic
from ..host import Host
from ..sysroot import Sysroot


def put(files: Sysroot, name: str, content: bytes | None) -> None:
    if files.read_bytes(name) == content:
        return
    files.put(name, content)
    if content is not None and name.startswith("/var/lib/novatune/"):
        files.path(name).chmod(0o600)  # An argument may be a password.
    with atomic.opened(files.path(name).parent) as folder:
        os.fsync(folder)


def flush_boot(host: Host) -> None:
    """GRUB replays no journal, and its tools sync little. The shutdown makes up for a failure."""
    host.run(["sync", "--file-system", "/boot"])
