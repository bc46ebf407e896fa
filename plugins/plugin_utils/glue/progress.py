"""Keep talking during a long step, since `osism apply` stops following a silent run."""

from __future__ import annotations

import threading
import time

from ansible.utils.display import Display

_EVERY = 30.0


class Progress:
    def __init__(self, host: str, text: str) -> None:
        self._line, self._since = f"{host}: {text}", time.monotonic()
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
        while not self._done.wait(_EVERY):
            _show(f"{self._line} ({time.monotonic() - self._since:.0f} s)")


def _show(line: str) -> None:
    # Into a pipe, Ansible's standard output stays in its buffer until the next task.
    Display().display(line, stderr=True)
