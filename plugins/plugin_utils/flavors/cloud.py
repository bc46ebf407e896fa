"""The cloud as openstack.cloud reports it, and the steps that change it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Resource = Mapping[str, Any]

# The properties that openstacksdk gives another name.
_RENAMED = {
    "needs_config_drive": "img_config_drive",
    "needs_secure_boot": "os_secure_boot",
    "has_auto_disk_config": "auto_disk_config",
}
# openstacksdk gives True for any value of these, "false" included. The keys are its own names.
MISREAD = {
    "is_hw_vif_multiqueue_enabled": "hw_vif_multiqueue_enabled",
    "is_hw_boot_menu_enabled": "hw_boot_menu",
    "os_require_quiesce": "os_require_quiesce",
}


@dataclass(frozen=True)
class Cloud:
    services: Sequence[str] = ()
    """The hosts of nova-compute."""
    aggregates: Sequence[Resource] = ()
    flavors: Sequence[Resource] = ()
    images: Sequence[Resource] = ()


@dataclass(frozen=True)
class Step:
    """One call of a module of openstack.cloud."""

    subject: str
    summary: str
    module: str
    arguments: Mapping[str, Any]
    before: Sequence[str] = ()
    after: Sequence[str] = ()
    """Lines, for --diff."""
    leaving: frozenset[str] = field(default_factory=frozenset)
    """Hosts to take out. The module wants those that stay, which are read just before."""
    needs_aggregates: bool = False
    """Whether it would strand a flavor if an earlier step on an aggregate has failed."""


def specs_of(flavor: Resource) -> Mapping[str, str]:
    return flavor["extra_specs"] or {}


def image_properties(image: Resource) -> dict[str, str]:
    """openstacksdk lifts the properties that it knows out of the others, and gives some a type."""
    lifted = {
        _RENAMED.get(key, key): str(value).lower() if isinstance(value, bool) else str(value)
        for key, value in image.items()
        if isinstance(value, str | int | float) and key not in MISREAD
    }
    return lifted | {key: str(value) for key, value in (image.get("properties") or {}).items()}


def lines(mapping: Mapping[str, object]) -> list[str]:
    return [f"{key}: {value}" for key, value in sorted(mapping.items())]


def changes(old: Mapping[str, str], new: Mapping[str, str]) -> str:
    words = [f"set {key}={value}" for key, value in new.items() if old.get(key) != value]
    return ", ".join([*words, *(f"unset {key}" for key in old if key not in new)])
