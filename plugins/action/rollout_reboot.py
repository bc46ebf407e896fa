"""Ansible's reboot, which here shows that it is still waiting."""

from ansible.plugins.action import reboot

from ..plugin_utils.glue.progress import Talking


class ActionModule(Talking, reboot.ActionModule):  # type: ignore[misc]
    pass
