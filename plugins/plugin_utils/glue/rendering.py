"""Turn Ansible's variables into plain values."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError

from ..kolla.template import is_template
from ..variables.parser import Unreadable, is_setting

_SUBSTITUTION = re.compile(r"\{\{\s*(\w+)\s*\}\}")


class SettingsRenderer:
    """Ansible compiles a template anew for each host, which is slow on a large cloud."""

    def __init__(self, hostvars: Any) -> None:
        self._hostvars = hostvars
        self._known: dict[tuple[str, ...], object] = {}

    def settings(self, host: str, written: Mapping[str, object]) -> dict[str, object]:
        """`written` are the host's variables before rendering."""
        settings, variables = {}, None
        for name in filter(is_setting, written):
            key = _all_that_decides(written[name], written)
            if key is not None and key in self._known:
                settings[str(name)] = self._known[key]
                continue
            if variables is None:
                variables = self._hostvars[host]
            settings[str(name)] = _rendered(variables, name)
            if key is not None:
                self._known[key] = settings[str(name)]
        return settings


def variable_files(loader: Any, inventories: Iterable[str]) -> dict[str, str]:
    """Read again the files that Ansible has loaded. A number alone does not say where it stood."""
    texts = {}
    for file in map(str, dict.fromkeys([*inventories, *getattr(loader, "_FILE_CACHE", ())])):
        with contextlib.suppress(OSError):
            texts[file] = Path(file).read_text("utf-8", "replace")
    return texts


def _all_that_decides(value: object, written: Mapping[str, object]) -> tuple[str, ...] | None:
    """None unless the value is plain, or text into which only plain variables are put."""
    if _is_plain(value):
        return (repr(value),)
    if not isinstance(value, str) or is_template(_SUBSTITUTION.sub("", value)):
        return None
    parts = [written.get(name, ...) for name in _SUBSTITUTION.findall(value)]
    return (repr(value), *map(repr, parts)) if all(map(_is_plain, parts)) else None


def _is_plain(value: object) -> bool:
    """A vaulted value is of none of these types."""
    if isinstance(value, dict | list):
        return all(map(_is_plain, [*value, *value.values()] if isinstance(value, dict) else value))
    if isinstance(value, str):
        return not is_template(value)
    return value is None or isinstance(value, int | float)


def native(value: Any) -> Any:
    """Shed Ansible's tagged and lazy types. A vaulted value becomes its text."""
    if isinstance(value, Mapping):
        return {native(key): native(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [native(item) for item in value]
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    return "".join(list(str(value)))


def _rendered(variables: Mapping[str, Any], name: str) -> object:
    try:
        value = native(variables[name])
    except AnsibleError as error:
        return Unreadable(str(error).splitlines()[0])
    # ansible-core 2.18 hands a template back as it is when a variable in it is undefined.
    return Unreadable("a variable in it is undefined") if _has_template(value) else value


def _has_template(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_template, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and is_template(value)
