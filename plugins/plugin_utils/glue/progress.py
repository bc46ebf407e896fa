"""Keep talking during a long task, since `osism apply` stops following a silent run."""

from __future__ import annotations

import threading
import time
from collections.abc import Mapping
from typing import Any

from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..base.words import some
from . import internals
from .secrets import MASK

_EVERY = 30.0

# Ansible's main process imports each action, and with it this file, before it starts a worker.
internals.outlive_closed_pipes()


class Progress:
    def __init__(self, task: Any, variables: Mapping[str, Any]) -> None:
        hosts = (
            variables["ansible_play_batch"] if task.run_once else [variables["inventory_hostname"]]
        )
        words = (some(hosts), variables.get("__novatune_step"), task.name or task.action)
        self._line, self._since = ": ".join(map(str, filter(None, words))), time.monotonic()
        self._every = float(variables.get("__novatune_progress_seconds", _EVERY))
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._repeat, daemon=True)

    def __enter__(self) -> Progress:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def say(self, host: str, text: str) -> None:
        if (line := f"{host}: {text}") != self._line:
            self._line, self._since = line, time.monotonic()
            _show(line)

    def _repeat(self) -> None:
        while not self._done.wait(self._every):
            _show(f"{self._line} ({time.monotonic() - self._since:.0f} s)")


class Talking(ActionBase):  # type: ignore[misc]
    """Put before one of Ansible's own actions, it shows that this still runs."""

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        with Progress(self._task, task_vars or {}):
            return dict(super().run(tmp, task_vars))


def _show(line: str) -> None:
    # Into a pipe, Ansible's standard output stays in its buffer until the next task.
    Display().display(MASK.text(line), stderr=True)
