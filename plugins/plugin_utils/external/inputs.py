"""What only the plan for the scheduler plugin reads."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ExternalInputs:
    version: str | None = None
    """The checksum of the code that is to be installed."""
    bundle_error: str | None = None
    inherited_volumes: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    """By host: the variables for its volumes, as its groups and the inventory file give them."""
