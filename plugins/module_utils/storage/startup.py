"""Write what the host starts by: our line in fstab, the array's file and the guard's drop-ins."""

from __future__ import annotations

import contextlib

from ..host import Host, Outcome
from ..sysroot import Sysroot
from . import build, guard, mounts
from .record import Record

# Stands from a change of systemd's files to the reload, so that an interrupted run is finished.
RELOAD_DUE = "/run/novatune/systemd-reload-due"


def mount_at_boot(host: Host, outcome: Outcome, ours: Record) -> None:
    _write(host, outcome, _array_file(host.files), _array_line(ours))
    _set_fstab(host, outcome, mounts.our_line(ours.uuid, ours.filesystem))


def forget_mount(host: Host, outcome: Outcome) -> None:
    _write(host, outcome, _array_file(host.files), None)
    _set_fstab(host, outcome, None)


def set_guard(host: Host, outcome: Outcome, content: bytes | None) -> None:
    for name in guard.DROP_INS:
        if host.files.read_bytes(name) != content and not host.check_mode:
            host.files.put(RELOAD_DUE, b"")
        _write(host, outcome, name, content)
    _reload(host, outcome)


def _set_fstab(host: Host, outcome: Outcome, line: str | None) -> None:
    """The diff shows our line alone, since others may hold passwords."""
    before, after = mounts.fstab_lines_of_ours(host.files), f"{line}\n" if line else ""
    outcome.record(mounts.FSTAB, before.encode(), after.encode())
    if before != after and not host.check_mode:
        host.files.put(RELOAD_DUE, b"")
        host.files.put(mounts.FSTAB, mounts.fstab_with(host.files, line))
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
    if host.files.exists(RELOAD_DUE):
        outcome.changed = True
        if not host.check_mode:
            build.must(host, "systemctl", "daemon-reload")
            host.files.put(RELOAD_DUE, None)


def _array_file(files: Sysroot) -> str:
    folder = "/etc/mdadm" if files.exists("/etc/mdadm/mdadm.conf") else "/etc"
    return f"{folder}/mdadm.conf.d/novatune.conf"


def _array_line(ours: Record) -> bytes | None:
    line = f"ARRAY {ours.array_path} UUID={ours.array_uuid}\n"
    return line.encode() if ours.raid_level else None
