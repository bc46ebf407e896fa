"""Run the module nomad_client, unless an agent has just failed to restart in this task."""

from typing import Any

from ansible.plugins.action import normal

from ..plugin_utils.glue.internals import task_file
from ..plugin_utils.glue.progress import Talking


class ActionModule(Talking, normal.ActionModule):  # type: ignore[misc]
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        # Ansible finishes a task on all hosts before it heeds a failure, even under `throttle`,
        # and would take down every agent in turn.
        halt = task_file(self._task)
        if halt.exists():
            reason = f"Left as it is, since Nomad did not restart on {halt.read_text()}."
            return {"failed": True, "msg": reason, "code": "nomad-restart-failed"}
        result = super().run(tmp, task_vars)
        if result.get("code") == "nomad-restart-failed":
            halt.write_text((task_vars or {})["inventory_hostname"])
        return result | {"due": bool(result.get("changed"))}
