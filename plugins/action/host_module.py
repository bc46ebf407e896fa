"""Run a module as Ansible would, and show that it still runs. meta/runtime.yml says which."""

import time
from typing import Any

from ansible.plugins.action import normal

from ..plugin_utils.glue import runs, secrets
from ..plugin_utils.glue.progress import Talking

_TAKE_SECRETS = ("kernel_cmdline", "local_ssd")


class ActionModule(Talking, normal.ActionModule):  # type: ignore[misc]
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        task, hidden, asked_at = self._task, list[str](), time.time()
        module = task.action.rpartition(".")[2]
        task.args = secrets.unseal(task.args, hidden)
        if module == "kernel_cmdline":
            hidden += secrets.betrayed(task.args.get("args"))
        if hidden and module in _TAKE_SECRETS:
            task.args["hidden"] = [*task.args.get("hidden", ()), *hidden]
        if turn := runs.turn():
            task.environment = [*(task.environment or ()), turn.environment()]
        result = super().run(tmp, task_vars)
        return result | {"asked_at": asked_at} if module == "host_survey" else result
