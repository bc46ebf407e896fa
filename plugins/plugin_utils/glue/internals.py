"""All that we use of Ansible's internals. They may change in any of its releases."""

import os
import shlex
import sys
from collections.abc import Mapping
from functools import wraps
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.inventory.helpers import get_group_vars, sort_groups
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display
from ansible.vars.plugins import get_vars_from_inventory_sources


def written(hostvars: Any, host: str) -> Mapping[str, Any]:
    """Return a host's variables before rendering."""
    variables: Mapping[str, Any] = hostvars.raw_get(host)
    return variables


def groups(hostvars: Any, host: str) -> list[Any]:
    """In the order in which Ansible reads their variables."""
    return list(sort_groups(hostvars._inventory.get_host(host).get_groups()))


def inherited(hostvars: Any, host: str) -> dict[str, Any]:
    """Return a host's variables as it would have them without the files in host_vars."""
    inventory, its = hostvars._inventory, groups(hostvars, host)
    from_files = get_vars_from_inventory_sources(hostvars._loader, inventory._sources, its, "task")
    return {**get_group_vars(its), **from_files, **inventory.get_host(host).vars}


def loaded_files(hostvars: Any) -> list[str]:
    return list(getattr(hostvars._loader, "_FILE_CACHE", ()))


def task_file(task: Any) -> Path:
    """Name a file that the workers of one task can share, and that ends with the run."""
    return Path(constants.DEFAULT_LOCAL_TMP, f"novatune-{task._uuid}")


def outlive_closed_pipes() -> None:
    """Once `head` has gone, a message from a worker would end the thread that takes the workers'
    results, and Ansible would wait for those for ever.
    """
    display = Display()
    show = display.display

    @wraps(show)
    def show_or_drop(*args: Any, **options: Any) -> None:
        try:
            show(*args, **options)
        except BrokenPipeError:
            with open(os.devnull, "wb") as nowhere:
                stream = sys.stderr if options.get("stderr") else sys.stdout
                os.dup2(nowhere.fileno(), stream.fileno())

    display.display = show_or_drop


def has_module(action: ActionBase, name: str) -> bool:
    return bool(action._shared_loader_obj.module_loader.has_plugin(name))


def has_environment(action: ActionBase) -> bool:
    """Whether the keyword `environment` gives the action's modules one of their own."""
    return bool(action._compute_environment_string())


def read_source(action: ActionBase, name: str) -> str:
    """Found as the module copy finds its src, and decrypted if it is in a vault."""
    plain = action._loader.get_real_file(action._find_needle("files", name))
    try:
        return Path(plain).read_text(encoding="utf-8")
    finally:
        action._loader.cleanup_tmp_file(plain)


class Unconnected(ActionBase):  # type: ignore[misc]
    _requires_connection = False


class InWorkingFolder(ActionBase):  # type: ignore[misc]
    """Ansible starts a module beside the playbook. This action starts it where Ansible was run."""

    def _low_level_execute_command(self, cmd: str, *args: Any, **options: Any) -> Any:
        options["chdir"] = shlex.quote(os.getcwd())
        return super()._low_level_execute_command(cmd, *args, **options)
