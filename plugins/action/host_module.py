"""Run a module as Ansible would, and show that it still runs. meta/runtime.yml says which."""

from ansible.plugins.action import normal

from ..plugin_utils.glue.progress import Talking


class ActionModule(Talking, normal.ActionModule):  # type: ignore[misc]
    pass
