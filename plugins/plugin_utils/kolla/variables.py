"""Files of Ansible variables: host_vars, group_vars, and those that Kolla gets as extra vars."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import yaml

_EXTENSIONS = ("", ".yml", ".yaml", ".json")
# Ansible reads a folder's files in name order, and the last wins.
_OUR_FILE = "zz-novatune.yml"


@dataclass(frozen=True)
class VariableFiles:
    host_vars: Mapping[str, str] | None = field(default_factory=dict)
    """By their names in the inventory folder. None if that folder is not known."""
    extra_vars: Mapping[str, str] = field(default_factory=dict)
    """By path, in the order in which Kolla gets them."""
    host_vars_targets: Mapping[str, str] = field(default_factory=dict)
    """Where each of the host_vars really is, once symlinks are followed."""
    group_vars: Mapping[str, str] = field(default_factory=dict)
    """By their names in the inventory folder."""
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By host, in the order in which Ansible reads their variables."""
    netbox_hosts: Collection[str] = ()
    """The hosts whose variables OSISM may take from NetBox."""

    def group_var(self, host: str, name: str) -> tuple[str, Any] | None:
        """Return the file in group_vars that has the last word for a host, and the value there."""
        found = (self._of_group(group).get(name) for group in reversed(self.groups.get(host, ())))
        return next(filter(None, found), None)

    def extra_var(self, name: str) -> tuple[str, Any] | None:
        """Return the file that has the last word on a variable, and the value there."""
        return self._extra_vars.get(name)

    @cached_property
    def extra_values(self) -> dict[str, object]:
        return {name: value for name, (_, value) in self._extra_vars.items()}

    def aliases(self, file: str) -> list[str]:
        """Return the other names in host_vars that lead to the same file or folder."""
        names = self._names_by_target.get(self.host_vars_targets.get(file, ""), [])
        return [name for name in names if name != file]

    @cached_property
    def _extra_vars(self) -> dict[str, tuple[str, Any]]:
        return last_words(self.extra_vars)

    @cached_property
    def _of_group(self) -> Callable[[str], dict[str, tuple[str, Any]]]:
        texts = self.group_vars
        return cache(
            lambda group: last_words(
                {name: texts[name] for name in files_read(group_vars_candidates(group), texts)}
            )
        )

    @cached_property
    def _names_by_target(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name, target in self.host_vars_targets.items():
            names[target].append(name)
        return names


@dataclass(frozen=True)
class Tagged:
    """A value such as !vault, which is Ansible's to read."""


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Ansible's choice of parser. The one in Python refuses a tab, even before a comment."""


_Loader.add_multi_constructor("!", lambda *_: Tagged())


def read(text: str) -> dict[str, Any] | None:
    """None for what is no YAML mapping, such as an encrypted file."""
    try:
        variables = yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError):
        return None
    return {} if variables is None else variables if isinstance(variables, dict) else None


def last_words(texts: Mapping[str, str]) -> dict[str, tuple[str, Any]]:
    """Give each variable the last of these files that sets it, and its value there."""
    return {
        name: (file, value)
        for file, text in texts.items()
        for name, value in (read(text) or {}).items()
    }


def host_vars_candidates(host: str) -> list[str]:
    return _candidates(f"host_vars/{host}")


def group_vars_candidates(group: str) -> list[str]:
    return _candidates(f"group_vars/{group}")


def host_vars_files(host: str, texts: Mapping[str, str]) -> tuple[list[str], str]:
    """Return the files that Ansible reads for a host, in order, and the one for our block.

    It reads only the first candidate that exists, so a folder made beside a file would hide it.
    """
    candidates = host_vars_candidates(host)
    folder, files = candidates[0], files_read(candidates, texts)
    ours = folder + _OUR_FILE if folder in texts else next(iter(files), f"host_vars/{host}.yml")
    return sorted({ours, *files}), ours


def extra_vars_candidates(config_dir: str) -> list[str]:
    """Kolla-Ansible's files are beside the overlays. OSISM's are two and three folders up."""
    parent = posixpath.dirname(config_dir)
    if not config_dir.endswith("/files/overlays"):
        return [f"{parent}/globals.yml", f"{parent}/globals.d/"]
    environment = posixpath.dirname(parent)
    return [
        f"{folder}/configuration.yml" for folder in (posixpath.dirname(environment), environment)
    ]


def _candidates(stem: str) -> list[str]:
    """A name that ends in a slash stands for a folder with all its files."""
    return [f"{stem}/", *(stem + extension for extension in _EXTENSIONS)]


def files_read(candidates: Iterable[str], texts: Mapping[str, str]) -> list[str]:
    first = next((name for name in candidates if name in texts), None)
    if first and first.endswith("/"):
        return sorted(name for name in texts if name.startswith(first) and _is_read(name, first))
    return [first] if first else []


def _is_read(name: str, folder: str) -> bool:
    parts = name.removeprefix(folder).split("/")
    return (
        all(part and not part.startswith(".") and not part.endswith("~") for part in parts)
        and posixpath.splitext(name)[1] in _EXTENSIONS
    )
