"""What the planner is given: the inventory's hosts, and the configuration repository's files."""

import re
from collections import ChainMap, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from ..base.findings import Findings
from ..host.context import PoolChoice
from ..kolla.editor import Edit
from ..kolla.overlays import API_FILE, OverlayTree
from ..kolla.variables import VariableFiles
from ..variables.yaml_traps import Traps


@dataclass(frozen=True)
class InventoryHost:
    name: str
    settings: Mapping[str, object]
    """Its novatune_* variables, rendered."""
    variables: Mapping[str, object] = field(default_factory=dict)
    """All its variables as written, for the Jinja in overlays."""


@dataclass(frozen=True)
class ExternalInputs:
    """What only the plan for the scheduler plugin reads."""

    version: str | None = None
    """The checksum of the code that is to be installed."""
    bundle_error: str | None = None
    inherited_volumes: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    """By host: the variables for its volumes, as its groups and the inventory file give them."""


@dataclass(frozen=True)
class Repository:
    surveys: Mapping[str, str]
    """The saved text, by host."""
    tree: OverlayTree
    targets: Mapping[str, str] = field(default_factory=dict)
    """Where each overlay really is, once symlinks are followed."""
    variable_files: VariableFiles = field(default_factory=VariableFiles)
    external: ExternalInputs = field(default_factory=ExternalInputs)
    guests: Mapping[str, str] = field(default_factory=dict)
    """The saved text, by host."""
    now: datetime | None = None
    listing: Sequence[str] = ()
    """What the overlay folder holds, three levels deep. Folders end in a slash."""
    surveyed: Sequence[str] = ()
    """All hosts that have a saved survey, whether the inventory has them or not."""
    left_out: Collection[str] = ()
    """The compute hosts that this run does not write for, as under --limit."""
    unreadable: Mapping[str, str] = field(default_factory=dict)
    """Why a saved file could not be read, by its name in the state folder."""
    flavors: str | None = None
    """The saved census of the cloud's flavors."""
    cpu_pools: Mapping[str, PoolChoice] | None = None
    """The pools' CPU models. A caller that plans only some hosts has them from a plan of all."""
    api_hosts: Sequence[str] = ()
    """The group nova-api. Where the inventory lacks it, the schedulers are taken to run the API."""
    guarded: bool = False
    """Whether the schedulers guard ordinary memory. That follows from the whole inventory."""

    def as_kolla_sees(self, host: InventoryHost) -> InventoryHost:
        """Extra vars beat the inventory when Kolla renders an overlay."""
        extra = self.variable_files.extra_values
        layers: list[Any] = [extra, host.variables]
        return replace(host, variables=ChainMap(*layers)) if extra else host

    def require_own_file(self, edit: Edit, findings: Findings) -> None:
        aliases = self._aliases[self.targets.get(edit.file, "")]
        # The API ignores the other services' options, and its own edit comes here too.
        others = [file for file in aliases if file not in (edit.file, API_FILE)]
        if others and (edit.old_body or edit.new_body):
            findings.refuse(
                "overlay-shared",
                f"Through a symlink, {edit.file} is the same file as {others[0]}, so our block "
                "would reach further than it should. Replace the link with a copy.",
            )

    @cached_property
    def _aliases(self) -> dict[str, list[str]]:
        aliases = defaultdict(list)
        for file, target in self.targets.items():
            aliases[target].append(file)
        return aliases


def without_misread_numbers(
    hosts: Mapping[str, InventoryHost], files: VariableFiles
) -> dict[str, InventoryHost]:
    """A generated inventory has 92 where the repository has 1:32, so only that can tell."""
    traps = Traps({**files.group_vars, **(files.host_vars or {})})

    def checked(host: InventoryHost) -> InventoryHost:
        groups = files.groups.get(host.name, ())
        settings = {k: traps.checked(k, v, host.name, groups) for k, v in host.settings.items()}
        return replace(host, settings=settings)

    return {name: checked(host) if traps else host for name, host in hosts.items()}


def is_safe_name(host: str) -> bool:
    """A host's name becomes a file name."""
    return bool(re.fullmatch(r"[^/\0.][^/\0]*", host))
