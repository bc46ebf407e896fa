"""What a rollout needs from outside. The actions supply it, and tests their own."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

from ...module_utils.host import Completed
from .nova import Nova

_LONGEST_PAUSE = 10.0


@dataclass(frozen=True)
class World:
    nova: Nova
    run: str
    """This run's name in the marks."""
    is_dead: Callable[[str], bool]
    """Whether the run of that name is known to have ended."""
    execute: Callable[[Sequence[str]], Completed]
    """Runs a command on the config host."""
    say: Callable[[str, str], None]
    """Shows what a host is at. The last words are repeated until there are new ones."""
    now: Callable[[], float]
    sleep: Callable[[float], None]

    def polls(self, timeout: timedelta) -> Iterator[None]:
        """Yield at once, then at growing intervals until the time is up."""
        deadline, pause = self.now() + timeout.total_seconds(), 0.25
        yield
        while (left := deadline - self.now()) > 0:
            self.sleep(min(pause, left))
            pause = min(pause * 2, _LONGEST_PAUSE)
            yield
