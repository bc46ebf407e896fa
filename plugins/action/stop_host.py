"""Fail a host at the end of a playbook."""

from typing import Any

from ..plugin_utils.glue.internals import Unconnected


class ActionModule(Unconnected):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        # From 2.19 on, ansible-core spends seven lines on each `msg` that it has not yet shown.
        message = "The run has failed. Each host's `reason` says why."
        failure = {"failed": True, "msg": message, "reason": self._task.args["reason"]}
        return dict(super().run(tmp, task_vars)) | failure
