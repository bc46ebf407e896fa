"""Turn Ansible's variables and results into plain values."""

import contextlib
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError

from ..kolla.syntax import is_template
from ..planner.intent import is_setting
from ..variables.parser import Unreadable
from . import secrets

_SUBSTITUTION = re.compile(r"\{\{\s*(\w+)\s*\}\}")


def rendered_settings(
    hostvars: Any, written_by_host: Mapping[str, Mapping[str, object]], public: Collection[str]
) -> Iterator[tuple[str, dict[str, object]]]:
    """Ansible compiles a template anew for each host, which is slow on a large cloud."""
    known: dict[tuple[str, ...], object] = {}
    for host, written in written_by_host.items():
        settings, variables = {}, None
        for name in filter(is_setting, written):
            # What may differ in other ways is known for this host alone.
            key = (name, *(_all_that_decides(written[name], written) or ("", host)))
            if key not in known:
                variables = hostvars[host] if variables is None else variables
                known[key] = secrets.learn(name, _rendered(variables, name), written, public)
            settings[str(name)] = known[key]
        yield host, settings


def variable_files(loaded: Iterable[str]) -> dict[str, str]:
    """Read again the files that Ansible has loaded. A number alone does not say where it stood."""
    texts = {}
    for file in map(str, dict.fromkeys(loaded)):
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


def complaint(result: Mapping[str, Any]) -> str:
    """Why a module failed. Of a crash, the last line says the most."""
    crash = str(result.get("module_stderr") or "").strip().splitlines()[-1:]
    return " ".join([str(result.get("msg")), *crash])


def attempt(render: Callable[[Any], object], source: object) -> object:
    try:
        return native(render(source))
    except AnsibleError as error:
        return Unreadable(str(error).splitlines()[0])


def _rendered(variables: Mapping[str, Any], name: str) -> object:
    value = attempt(variables.get, name)
    # ansible-core 2.18 hands a template back as it is when a variable in it is undefined.
    return Unreadable("a variable in it is undefined") if _has_template(value) else value


def _has_template(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_template, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and is_template(value)
