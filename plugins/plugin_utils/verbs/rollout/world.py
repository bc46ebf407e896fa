"""What a rollout needs from outside. The actions supply it, and tests their own."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

from ....module_utils.host import Completed, HostError
from ...cloud.nova import Nova

_LONGEST_PAUSE = 10.0
TIMED_OUT = (124, 137, -9)
"""The statuses of a `limited` command that was ended, or had to be killed."""


def limited(seconds: int, *command: str) -> list[str]:
    return ["timeout", "-k", "10", str(seconds), *command]


@dataclass(frozen=True)
class World:
    nova: Nova
    run: str
    """This run's name in the marks."""
    is_dead: Callable[[str], bool]
    """Whether the run of that name is known to have ended."""
    execute: Callable[[Sequence[str]], Completed]
    """Runs a command on the config host."""
    stop_file: str
    """Its path there."""
    say: Callable[[str, str], None]
    """Shows what a host is at. The last words are repeated until there are new ones."""
    now: Callable[[], float]
    sleep: Callable[[float], None]

    def stop_if_asked(self) -> None:
        if not self.execute(["test", "-e", self.stop_file]).status:
            raise HostError(
                "rollout-stopped", f"{self.stop_file} asks for a stop. Remove that file to go on."
            )

    def polls(self, timeout: timedelta) -> Iterator[None]:
        """Yield at once, then at growing intervals until the time is up."""
        deadline, pause = self.now() + timeout.total_seconds(), 0.25
        yield
        while (left := deadline - self.now()) > 0:
            self.sleep(min(pause, left))
            pause = min(pause * 2, _LONGEST_PAUSE)
            yield
