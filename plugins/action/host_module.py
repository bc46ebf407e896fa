"""Run a module as Ansible would, and show that it still runs. meta/runtime.yml says which."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import normal

from ..plugin_utils.glue.progress import Progress


class ActionModule(normal.ActionModule):  # type: ignore[misc]
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        with Progress(self._task, task_vars or {}):
            result: dict[str, Any] = super().run(tmp, task_vars)
        return result
