"""What all parts share within a process: the clock, locks that survive a fork, and the log."""

from __future__ import annotations

import os
import threading
import time
import weakref
from collections.abc import Sequence

from oslo_log import log

LOG = log.getLogger("novatune_scheduler")
WARNING_INTERVAL = 300.0

# Call it as `process.now()`, so that a replay can bring its own.
now = time.monotonic

pid = os.getpid()
"""Read it as `process.pid`, which follows a fork and costs no system call."""


class Lock:
    """A lock that is free in a forked child, where the thread that held it no longer exists."""

    def __init__(self) -> None:
        self.renew()
        _locks.add(self)

    def renew(self) -> None:
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()


_locks: weakref.WeakSet[Lock] = weakref.WeakSet()
_warned: dict[object, float] = {}


def warn(cause: object, message: str, *arguments: object, traceback: bool = False) -> None:
    """Log a warning, at most once in WARNING_INTERVAL for each cause."""
    if is_due(cause):
        if len(_warned) > 1000:
            _warned.clear()
        _warned[cause] = now()
        LOG.warning(message, *arguments, exc_info=traceback)


def is_due(cause: object) -> bool:
    last = _warned.get(cause)
    return last is None or now() - last >= WARNING_INTERVAL


def forget_warnings() -> None:
    _warned.clear()


def some(names: Sequence[str], limit: int = 10) -> str:
    """Name the first few of what may be thousands."""
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def _after_fork() -> None:
    global pid  # noqa: PLW0603
    pid = os.getpid()
    for lock in _locks:
        lock.renew()
    forget_warnings()


os.register_at_fork(after_in_child=_after_fork)
