"""A run is named for its process, so that the next one here can tell whether it has died."""

import contextlib
import hashlib
import os
import socket
from pathlib import Path


def this_run() -> str:
    """Actions run in children of ansible-playbook."""
    return f"{_place()}-{os.getppid()}"


def is_dead(run: str) -> bool:
    """Of a run on another machine, or in another container, nothing is known."""
    place, _, pid = run.partition("-")
    if place != _place() or not pid.isdecimal():
        return False
    try:
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return True
    except (PermissionError, OverflowError):
        pass
    return False


def _place() -> str:
    parts = [socket.gethostname()]
    with contextlib.suppress(OSError):
        parts.append(os.readlink("/proc/self/ns/pid"))
        parts.append(Path("/proc/sys/kernel/random/boot_id").read_text())
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]
