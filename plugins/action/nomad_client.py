"""Run the module nomad_client, unless an agent has just failed to restart in this task."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.action import ActionBase

from ..plugin_utils.glue.progress import Progress


class ActionModule(ActionBase):  # type: ignore[misc]
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        # Ansible finishes a task on all hosts before it heeds a failure, even under `throttle`,
        # and would take down every agent in turn. Its workers share only this run's folder.
        halt = Path(constants.DEFAULT_LOCAL_TMP, f"novatune-{self._task._uuid}")
        if halt.exists():
            reason = f"Left as it is, since Nomad did not restart on {halt.read_text()}."
            return {"failed": True, "msg": reason, "code": "nomad-restart-failed"}
        try:
            with Progress(self._task, task_vars or {}):
                result: dict[str, Any] = self._execute_module(task_vars=task_vars)
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
        if result.get("code") == "nomad-restart-failed":
            halt.write_text((task_vars or {})["inventory_hostname"])
        return result | {"due": bool(result.get("changed"))}
