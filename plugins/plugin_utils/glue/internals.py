"""All that we use of Ansible's internals. They may change in any of its releases."""

import contextlib
import os
import shlex
import sys
from collections.abc import Mapping
from functools import cache, wraps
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


def kept_for_run(name: str, text: str | None = None) -> str | None:
    """Return the first text that any task of this run has given under this name."""
    path = Path(constants.DEFAULT_LOCAL_TMP, f"novatune-{name}")
    if text is not None and not path.exists():
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(text)
        with contextlib.suppress(FileExistsError):
            os.link(draft, path)
    return path.read_text() if path.exists() else None


def is_vaulted(value: object) -> bool:
    """Whether a value, as it is written, is a !vault or stands in an encrypted file."""
    if type(value).__name__ in ("AnsibleVaultEncryptedUnicode", "EncryptedString"):
        return True
    tags = {kind.__name__: tag for kind, tag in getattr(value, "_ansible_tags_mapping", {}).items()}
    # Tags came with ansible-core 2.19.
    file = tags["Origin"].path if "Origin" in tags else getattr(value, "_data_source", None)
    return "VaultedValue" in tags or (bool(file) and _is_encrypted(str(file)))


@cache
def _is_encrypted(file: str) -> bool:
    with contextlib.suppress(OSError), open(file, "rb") as opened:
        return opened.read(14) == b"$ANSIBLE_VAULT"
    return False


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
