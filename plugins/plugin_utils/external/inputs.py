"""What the planner reads beyond intent, surveys and overlays: our code, and Kolla's variables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..kolla import variables


@dataclass(frozen=True)
class ExternalInputs:
    version: str | None = None
    """The checksum of the code that is to be installed."""
    bundle_error: str | None = None
    host_vars: Mapping[str, str] | None = field(default_factory=dict)
    """By their names in the inventory folder. None if that folder is not known."""
    extra_vars: Mapping[str, str] = field(default_factory=dict)
    """By path, in the order in which Kolla gets them."""
    inherited_volumes: Mapping[str, object] = field(default_factory=dict)
    """By host: nova_scheduler_extra_volumes as its groups and the inventory file give it."""
    host_vars_targets: Mapping[str, str] = field(default_factory=dict)
    """Where each of the host_vars really is, once symlinks are followed."""

    def extra_var(self, name: str) -> tuple[str, Any] | None:
        """Return the file that has the last word on a variable, and the value there."""
        return self._extra_vars.get(name)

    def aliases(self, file: str) -> list[str]:
        """Return the other names in host_vars that lead to the same file or folder."""
        names = self._names_by_target.get(self.host_vars_targets.get(file, ""), [])
        return [name for name in names if name != file]

    @cached_property
    def _extra_vars(self) -> dict[str, tuple[str, Any]]:
        return variables.last_words(self.extra_vars)

    @cached_property
    def _names_by_target(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name, target in self.host_vars_targets.items():
            names[target].append(name)
        return names
