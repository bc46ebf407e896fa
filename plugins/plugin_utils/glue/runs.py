"""A run is named for its process, so that the next one here can tell whether it has died."""

import contextlib
import getpass
import hashlib
import json
import multiprocessing
import os
import socket
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ansible.errors import AnsibleActionFail

from ...module_utils import turns
from . import internals


class Turn(NamedTuple):
    """What a run that writes has claimed the repository for."""

    intent: str
    since: float

    def environment(self) -> dict[str, str]:
        """For a job, since its host has another clock."""
        return {turns.VARIABLE: f"{self.intent} {time.time() - self.since:.3f}"}


def turn() -> Turn | None:
    kept = internals.kept_for_run("turn")
    return Turn(*json.loads(kept)) if kept else None


class Claim:
    """Goes with each request to the config host, where module_utils/turns.py judges it."""

    def __init__(self, folder: str, ours: Turn) -> None:
        self._folder, self._turn = folder, ours
        self._dead: list[str] = []

    def request(self) -> dict[str, Any]:
        since = time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(self._turn.since))
        return {
            "folder": self._folder,
            "intent": self._turn.intent,
            "run": f"{this_run()}-{_birth(_pid())}",
            "who": f"process {_pid()} of {_user()} on {socket.gethostname()}, since {since}",
            "place": _place(),
            "held": turn() is not None,
            "dead": self._dead,
        }

    def is_granted(self, rivals: Mapping[str, str]) -> bool:
        """False if only dead runs were in the way, so that the request is to be sent again."""
        if not rivals:
            internals.kept_for_run("turn", json.dumps(self._turn))
            return True
        if turn():
            raise AnsibleActionFail(
                f"A later run with other novatune_* variables has taken over {self._folder}: "
                f"{'; '.join(rivals.values())}. This one stops, so as not to undo its work. Agree "
                "on the variables, and run again when it has ended. [run-conflict]"
            )
        if alive := [who for run, who in rivals.items() if not is_dead(run)]:
            raise AnsibleActionFail(
                f"A run with other novatune_* variables is working on {self._folder}: "
                f"{'; '.join(alive)}. Wait for it or end it, and run again. [run-conflict]"
            )
        self._dead += rivals
        return False


def others_here(noted: Mapping[str, str]) -> list[str]:
    """Of the runs that have claimed a repository, say who still runs on this controller."""
    others = (run for run in noted if not run.startswith(f"{this_run()}-"))
    return [noted[run] for run in others if run.startswith(_place()) and not is_dead(run)]


@contextlib.contextmanager
def alone(work: str, *, keep_out: bool) -> Iterator[bool]:
    """Yield whether no other process here is at this work. The lock ends with its process."""
    with os.fdopen(turns.open_shared(work, ".lock"), "rb") as file:
        is_alone = turns.try_lock(file.fileno())
        if not keep_out:
            file.close()
        yield is_alone


def this_run() -> str:
    return f"{_place()}-{_pid()}"


def is_dead(run: str) -> bool:
    """Of a run on another machine, or in another container, nothing is known."""
    place, _, process = run.partition("-")
    pid, _, birth = process.partition("-")
    if place != _place() or not pid.isdecimal():
        return False
    try:
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return True
    except (PermissionError, OverflowError):
        pass
    # Its parent may not have reaped it, or its number may be another's by now.
    is_reused = bool(birth) and _birth(int(pid)) not in ("", birth)
    return is_reused or _status(int(pid))[:1] == ["Z"]


def _pid() -> int:
    """Actions run in children of ansible-playbook, which may outlive it."""
    parent = multiprocessing.parent_process()
    return (parent and parent.pid) or os.getppid()


def _birth(pid: int) -> str:
    return "".join(_status(pid)[19:20])


def _status(pid: int) -> list[str]:
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return []


def _user() -> str:
    with contextlib.suppress(KeyError, OSError):
        return getpass.getuser()
    return f"user {os.getuid()}"


def _place() -> str:
    parts = [socket.gethostname()]
    with contextlib.suppress(OSError):
        parts.append(os.readlink("/proc/self/ns/pid"))
        parts.append(Path("/proc/sys/kernel/random/boot_id").read_text())
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]
