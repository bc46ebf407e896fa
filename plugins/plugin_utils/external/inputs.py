"""What planning the external scheduler reads, beyond intent, surveys and overlays."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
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

    def extra_var(self, name: str) -> tuple[str, Any] | None:
        """Return the file that has the last word on a variable, and the value there."""
        for file, text in reversed(list(self.extra_vars.items())):
            found = variables.read(text) or {}
            if name in found:
                return file, found[name]
        return None
