"""The operator's scripts. None is ever shown, since it may hold a secret."""

import re
from dataclasses import dataclass

from ....module_utils.host import HostError
from .settings import PREFIX, Settings
from .world import TIMED_OUT, World, limited


@dataclass(frozen=True)
class Commands:
    world: World
    host: str
    service: str
    settings: Settings

    def rehearse(self) -> None:
        """Find what can be found while the host is still in service."""
        for name in ("before", "deploy", "after"):
            script = self._script(name)
            if script and (result := self.world.execute(["sh", "-nc", script])).status:
                # Some shells repeat the line.
                line = re.match(r"sh: (?:-c: line )?(\d+):", result.stderr)
                cause = f"has a syntax error in line {line[1]}" if line else "could not be checked"
                raise HostError("rollout-command-failed", f"{PREFIX}{name}_command {cause}.")
        self.run("check")

    def run(self, name: str) -> None:
        if not (script := self._script(name)):
            return
        self.world.say(self.host, f"{name}: running {PREFIX}{name}_command")
        limit = self.settings.command_timeout
        names = [f"NOVATUNE_HOST={self.host}", f"NOVATUNE_NOVA_HOST={self.service}"]
        command = limited(int(limit.total_seconds()), "sh", "-ec", script)
        result = self.world.execute(["env", *names, *command])
        if result.status:
            how = f"took over {limit}" if result.status in TIMED_OUT else f"exited {result.status}"
            output = "\n".join(f"{result.stdout}\n{result.stderr}".strip().splitlines()[-30:])
            # Its output is not for Nova's database either.
            self.world.say(self.host, f"{name}: its output ended with\n{output}")
            raise HostError("rollout-command-failed", f"{PREFIX}{name}_command {how}.")

    def _script(self, name: str) -> str | None:
        script: str | None = getattr(self.settings, f"{name}_command")
        return script
