"""A host's reading, typed. None stands for what could not be read."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from ...module_utils import cpuset
from ...module_utils.boot.trial_record import ON_TRIAL
from ...module_utils.cpuset import CpuSet
from ..host import guests, surveys
from ..host.surveys import Node, Survey


class Boot(NamedTuple):
    running: list[str] | None
    """Without the arguments that mark a trial."""
    next_boot: list[str] | None
    ours: list[str]
    """By the host's own record, which may be that of an earlier plan."""
    withdrawn_topics: list[str]
    trial: str | None
    """The phase of a trial, while one keeps arguments out of the default entry."""
    rebooted: bool
    """Whether this boot began after `tune` last changed the default entry."""

    @property
    def on_trial(self) -> bool:
        return self.trial == ON_TRIAL


class Mount(NamedTuple):
    filesystem: str
    read_only: bool
    failed: bool
    guarded: bool
    arrays: dict[str, dict[str, Any]] | None
    made_as_array: bool
    nova_folder: str | None
    """Empty where Nova has never run."""


@dataclass(frozen=True)
class Reading:
    survey: Survey
    census: guests.Census
    boot: Boot
    isolation: dict[str, CpuSet | None]
    available_mb: int | None
    transparent_hugepages: str | None
    nested_at_load: bool | None
    libvirt_restart_due: bool
    libvirt_lacks_mount: bool
    libvirt: dict[int, Node] | str
    """Its cells, or why they are unknown."""
    mount: Mount | None
    """None if nothing is mounted on Nova's folder."""
    deployed_at: float | None
    """When nova-compute's nova.conf last changed."""
    closed: list[str]
    """The files of Kolla's that may be there, and cannot be read."""
    scheduler_options: dict[str, dict[str, list[str | None]]] | None
    api_aliases: list[str | None] | None
    """The deployed lines, on a host that has nova-api."""
    scheduler_mounts: list[str] | None


def load(document: dict[str, Any]) -> Reading | str:
    """A text says why it is of no use. One such host must not cost the others their report."""
    try:
        return _typed(document)
    except ValueError as error:
        return f"it shows a value that cannot be ({error})"


def _typed(document: dict[str, Any]) -> Reading:
    fields = dict(document)
    census, cells = fields.pop("guests"), fields["libvirt"]
    fields |= {
        "survey": surveys.from_document(fields["survey"]),
        "census": guests.Census(
            tuple(map(guests.load_guest, census["guests"])), tuple(census["gaps"])
        ),
        "boot": Boot(**fields["boot"]),
        "isolation": {
            name: None if text is None else cpuset.parse(text)
            for name, text in fields["isolation"].items()
        },
        "mount": fields["mount"] and Mount(**fields["mount"]),
    }
    if not isinstance(cells, str):
        fields["libvirt"] = {
            int(cell): Node(
                cpuset.parse(about["cpus"]),
                None,
                {int(size): count for size, count in about["pages"].items()},
            )
            for cell, about in cells.items()
        }
    return Reading(**fields)
