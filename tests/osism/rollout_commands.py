"""An action that runs the operator's commands as `rollout` does, but needs no Nova."""

import time

from ansible_collections.novatune.compute.plugins.plugin_utils.base.findings import Findings
from ansible_collections.novatune.compute.plugins.plugin_utils.glue import rollout_action
from ansible_collections.novatune.compute.plugins.plugin_utils.verbs.rollout.commands import (
    Commands,
)
from ansible_collections.novatune.compute.plugins.plugin_utils.verbs.rollout.world import World


class ActionModule(rollout_action.RolloutAction):
    ARGUMENTS = {"step": {"type": "str"}}  # noqa: RUF012

    def take_step(self, arguments):
        step = arguments["step"]
        world = World(None, "", None, self._execute, "", self.progress.say, time.monotonic, None)
        settings = self.settings_of(self.host, Findings(self.host))
        commands = Commands(world, self.host, self.host, settings)
        return commands.rehearse() if step == "check" else commands.run(step)
