"""Put the adopted variables where Ansible reads them, for groups where it can."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import yaml

from ...base.findings import Findings
from ...kolla import block, netbox, variables
from ...kolla.editor import Edit
from ...planner.inputs import is_safe_name
from ...planner.intent import is_setting
from .host import Values

_IN_FOLDER = "novatune.yml"
_HEADING = "# Adopted from the running hosts. These are yours to change.\n"
# `all` also speaks for hosts of every other kind that join later.
_IMPLICIT = ("all", "ungrouped")
# Where Kolla's inventory lists hosts. Its groups for the services only have these as children.
_ROLES = ("control", "network", "storage", "monitoring")


class Owner(NamedTuple):
    folder: str
    name: str

    @property
    def stem(self) -> str:
        return f"{self.folder}/{self.name}"

    @property
    def candidates(self) -> list[str]:
        if self.folder == "host_vars":
            return variables.host_vars_candidates(self.name)
        return variables.group_vars_candidates(self.name)


def of_host(name: str) -> Owner:
    return Owner("host_vars", name)


def of_group(name: str) -> Owner:
    return Owner("group_vars", name)


def names_to_read(groups: Mapping[str, Sequence[str]]) -> list[str]:
    """Those of every host and group, since any may be a link to a file that we write."""
    owners = (*map(of_group, groups), *map(of_host, groups["all"]))
    return [name for owner in owners if is_safe_name(owner.name) for name in owner.candidates]


@dataclass(frozen=True)
class InventoryFolder:
    groups: Mapping[str, Sequence[str]]
    """The hosts of each group, of whatever kind."""
    texts: Mapping[str, str]
    """By name in the folder. The name of a folder ends in a slash."""
    targets: Mapping[str, str] = field(default_factory=dict)
    """Where each really is, once symlinks are followed."""
    netbox_hosts: Collection[str] = ()

    def settings(self, owner: Owner) -> Values:
        """Ours among the variables that its files set, as far as they can be read here."""
        found = variables.last_words({name: self.texts[name] for name in self._files(owner)})
        return {name: value for name, (_, value) in found.items() if is_setting(name)}

    def file(self, owner: Owner) -> str:
        """A folder hides a file of the same name, and so does one extension another."""
        if f"{owner.stem}/" in self.texts:
            return f"{owner.stem}/{_IN_FOLDER}"
        return next(iter(self._files(owner)), f"{owner.stem}.yml")

    def obstacle(self, owner: Owner) -> str:
        """Say why it can have no further variables. Empty if it can."""
        file = self.file(owner)
        for name in (file, owner.stem):
            if others := self._names[self.targets.get(name, "")] - {name}:
                return (
                    f"Through a symlink, {name} is the same as {min(others)}, so its variables "
                    "would reach other hosts. Replace the link with a copy."
                )
        if not self.edit(owner, {"novatune_probe": 0}):
            return (
                f"Nothing can be appended to {file}, which is encrypted, JSON, or YAML that no "
                f"line may follow, as after `{{}}` or `...`. Move it into a folder {owner.stem}/."
            )
        findings = Findings(owner.name)
        if owner == of_host(owner.name) and file not in self.texts and file.count("/") == 1:
            with findings.attempt():
                new = Edit(file, None, "", "", "")
                netbox.check_own_file(owner.name, new, self.netbox_hosts, findings)
        return " ".join(error.text for error in findings.errors)

    def edit(self, owner: Owner, values: Values) -> Edit | None:
        """None unless the file then reads as it did, with these added."""
        file = self.file(owner)
        before = self.texts.get(file)
        try:
            parts = block.split("---\n" if before is None else before)
        except block.DamagedBlockError:
            return None
        added = _HEADING + "".join(f"{name}: {_yaml(value)}\n" for name, value in values.items())
        newline = "\r\n" if "\r\n" in parts.outside else "\n"
        # One line end more, after a text in block style, could become part of that text.
        gap = newline if parts.outside and not parts.outside.endswith("\n") else ""
        after = block.join(parts.outside + gap + added.replace("\n", newline), parts.body)
        old, new = variables.read(before or ""), variables.read(after)
        if old is None or new is None or file.endswith(".json"):
            return None
        return Edit(file, before, after, "", added) if new == old | values else None

    def _files(self, owner: Owner) -> list[str]:
        return variables.files_read(owner.candidates, self._by_folder[owner.stem])

    @cached_property
    def _by_folder(self) -> dict[str, dict[str, str]]:
        """Spares a search of all files for each owner."""
        found: dict[str, dict[str, str]] = defaultdict(dict)
        for name, text in self.texts.items():
            stem = "/".join(name.split("/")[:2])
            for owner in (stem, stem.rpartition(".")[0]):
                found[owner][name] = text
        return found

    @cached_property
    def _names(self) -> dict[str, set[str]]:
        names = defaultdict(set)
        for name, target in self.targets.items():
            names[target].add(name)
        return names


def place(adopted: Mapping[str, Values], folder: InventoryFolder) -> dict[Owner, Values]:
    """A group gets a variable only if each of its hosts is to have just that value.

    None of them has the variable yet, so no order of precedence can come into it.
    """
    alike: dict[tuple[str, str], set[str]] = defaultdict(set)
    for host, values in adopted.items():
        for name, value in values.items():
            alike[name, repr(value)].add(host)
    groups = _groups(folder, adopted)
    placed: dict[Owner, Values] = defaultdict(dict)
    for (name, _), hosts in alike.items():
        value = adopted[min(hosts)][name]
        for group, members in groups.items() if len(hosts) > 1 else ():
            if members <= hosts:
                placed[of_group(group)][name] = value
                hosts.difference_update(members)
        for host in hosts:
            placed[of_host(host)][name] = value
    return dict(sorted(placed.items()))


def _groups(folder: InventoryFolder, hosts: Collection[str]) -> dict[str, set[str]]:
    """The largest first. Of Kolla's many with the same hosts, the operator knows the roles."""
    groups = {
        name: set(members)
        for name, members in folder.groups.items()
        if len(members) > 1 and name not in _IMPLICIT and is_safe_name(name)
        if all(host in hosts for host in members) and not folder.obstacle(of_group(name))
    }

    def rank(name: str) -> tuple[int, bool, bool, bool, str]:
        has_files = folder.file(of_group(name)) in folder.texts
        return -len(groups[name]), name != "compute", not has_files, name not in _ROLES, name

    return {name: groups[name] for name in sorted(groups, key=rank)}


def _yaml(value: object) -> str:
    """On one line, and in quotes wherever YAML would read something else, as it does 1:32."""
    return yaml.safe_dump([value], default_flow_style=True, width=math.inf, sort_keys=False)[1:-2]
