"""Ansible's reboot, which here shows that it is still waiting."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import reboot

from ..plugin_utils.glue.progress import Progress


class ActionModule(reboot.ActionModule):  # type: ignore[misc]
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        with Progress(self._task, task_vars or {}):
            result: dict[str, Any] = super().run(tmp, task_vars)
        return result
