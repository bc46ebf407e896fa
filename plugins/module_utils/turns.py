"""Keep two runs from undoing each other's work, on the config host and on each host.

Nothing tells a host that a run has ended, so no note here has to be taken back. Runs with the same
intent may share a repository. Of others, the earlier one stops once it has been overtaken.
"""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import json
import os
import stat
import tempfile
import time
from collections.abc import Iterator, Mapping
from typing import Any

from . import atomic
from .sysroot import Sysroot

VARIABLE = "NOVATUNE_RUN"
"""In a job's environment: the digest of the run's intent, and how many seconds ago it began."""
LAST_RUN = "/run/novatune/last-run"
PATIENCE = 900
_MOST_RUNS = 20
# For a request's way to the config host.
_SLACK = 30


class NotOurTurnError(Exception):
    pass


@contextlib.contextmanager
def notes_on(folder: str) -> Iterator[dict[str, Any]]:
    """Lock and yield what all users' runs have noted of a folder. It stays out of git's way."""
    real = os.path.realpath(os.path.expanduser(folder))
    with os.fdopen(open_shared(real, ".json"), "r+b", 0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        before = file.read()
        try:
            notes = dict(json.loads(before))
        except (ValueError, TypeError):
            notes = {}
        yield notes
        after = json.dumps(notes).encode()
        # A full disk is reported for the files that matter.
        with contextlib.suppress(OSError):
            if after != before:
                file.seek(0)
                file.truncate(file.write(after))


def open_shared(subject: str, suffix: str) -> int:
    name = f"novatune-{hashlib.sha256(os.fsencode(subject)).hexdigest()[:16]}{suffix}"
    path = os.path.join(tempfile.gettempdir(), name)
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL)
    except FileExistsError:
        descriptor = os.open(path, os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK)
        found = os.fstat(descriptor)
        if stat.S_ISREG(found.st_mode) and found.st_nlink == 1:
            return descriptor
        os.close(descriptor)
        raise OSError(f"{path} is not a plain file with one name") from None
    os.fchmod(descriptor, 0o666)
    return descriptor


def claim(notes: dict[str, Any], request: Mapping[str, Any]) -> dict[str, str]:
    """Note the run, or else return who is in its way, by run.

    A newcomer yields to runs from its own `place`, until it has found them `dead`.
    """
    runs: dict[str, str] = notes.get("runs", {})
    if notes.get("intent") != request["intent"]:
        others = {
            run: who
            for run, who in runs.items()
            if request["held"] or (run.startswith(request["place"]) and run not in request["dead"])
        }
        if others:
            return others
        runs = {}
    runs.pop(request["run"], None)
    kept = list(runs.items())[1 - _MOST_RUNS :]
    notes.update(intent=request["intent"], runs=dict([*kept, (request["run"], request["who"])]))
    return {}


def outdated(notes: dict[str, Any], readings: Mapping[str, tuple[float, float]]) -> list[str]:
    """Note these readings, and name the hosts of which a later one has been saved.

    Each is the host's clock, and the seconds since. One that is further ahead than those, or that
    was saved before them, only seems later: that clock has been set back.
    """
    saved, now, late = notes.setdefault("readings", {}), time.time(), []
    for host, (at, age) in readings.items():
        theirs, saved_at = saved.get(host, (at, now))
        if at < theirs and max(theirs - at, now - saved_at) <= age + _SLACK:
            late.append(host)
        else:
            saved[host] = (at, now)
    return sorted(late)


@contextlib.contextmanager
def on_host(files: Sysroot, run: str | None, patience: float = PATIENCE) -> Iterator[None]:
    """One job at a time, and none after that of a later run with other intent."""
    intent, _, age = (run or "").partition(" ")
    began, deadline = time.monotonic() - float(age or 0), time.monotonic() + patience
    with atomic.opened(files.path("/")) as lock:
        while not try_lock(lock):
            if time.monotonic() > deadline:
                raise NotOurTurnError(
                    f"A job of another run has been changing this host for over {patience:.0f} s. "
                    "`lslocks` names its process. Run again when it has ended."
                )
            time.sleep(0.2)
        if intent:
            theirs, since = _last_run(files)
            # One from the future is from before a boot, or from a clock that was set back.
            if not began <= since <= time.monotonic():
                files.put(LAST_RUN, f"{intent} {began}\n".encode())
            elif theirs != intent:
                raise NotOurTurnError(
                    "A run that began after this one, with other novatune_* variables, has tuned "
                    "this host. Agree on the variables, and run again."
                )
        yield


def _last_run(files: Sysroot) -> tuple[str, float]:
    intent, _, since = (files.text(LAST_RUN) or "").partition(" ")
    try:
        return intent, float(since)
    except ValueError:
        return intent, float("-inf")


def try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        # Any other error is that of a filesystem without locks.
        return not isinstance(error, BlockingIOError)
    return True
