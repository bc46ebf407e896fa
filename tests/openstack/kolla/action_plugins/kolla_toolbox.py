"""Kolla asks its toolbox container for the hypervisors even in genconfig. There are none."""

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        return {"changed": False, "resources": []}
