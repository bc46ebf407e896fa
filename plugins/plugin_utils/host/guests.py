"""A host's saved guests, checked and typed."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from ...module_utils import cpuset
from ...module_utils.cpuset import CpuSet
from ...module_utils.guests.census import FORMAT
from ..base.words import some
from .platform import InstanceStorage, Platform, load_platform
from .saved import count, optional, optional_count, read_json, typed, words

_TIME = "%Y-%m-%dT%H:%M:%SZ"


class MemoryPart(NamedTuple):
    mb: int
    node: int | None
    page_kb: int | None
    """None for ordinary memory."""


class GuestCpu(NamedTuple):
    mode: str
    model: str | None
    features: str
    """Where it differs from the model, such as `+vmx -hle`."""


@dataclass(frozen=True)
class Guest:
    name: str
    title: str | None
    """What its owner calls it."""
    uuid: str | None
    running: bool
    vcpus: tuple[CpuSet | None, ...]
    """Where each may run. None is anywhere."""
    emulator: CpuSet | None
    memory: tuple[MemoryPart, ...]
    sees_nesting: bool | None
    cpu: GuestCpu | None = None
    """Only while it runs."""
    disks: tuple[str, ...] | None = None
    """The kinds of those that are not volumes. None is unknown."""
    ties: tuple[str, ...] = ()
    devices: tuple[str, ...] | None = None
    """The addresses of the host's PCI devices that it has. None is unknown."""

    def strays_from(self, storage: InstanceStorage) -> bool:
        return bool(self.disks) and ("rbd" in (self.disks or ())) != (storage.backend == "rbd")

    @property
    def label(self) -> str:
        about = ", ".join(filter(None, [self.title, None if self.running else "shut off"]))
        return f"{self.name} ({about})" if about else self.name


def named(guests: Sequence[Guest]) -> str:
    """For the end of a sentence on what would hurt them."""
    return f": {some([guest.label for guest in guests], 8)}" if guests else ""


@dataclass(frozen=True)
class Census:
    guests: tuple[Guest, ...] = ()
    gaps: tuple[str, ...] = ()
    """Why there may be other guests too."""
    read_at: datetime | None = None
    platform: Platform | None = None
    """None in a list that did not look for it."""

    @property
    def empty(self) -> bool:
        return not self.guests and not self.gaps

    @cached_property
    def by_uuid(self) -> dict[str | None, Guest]:
        return {guest.uuid: guest for guest in self.guests}

    def aged(self, now: datetime | None, limit: timedelta | None) -> Census:
        if now and limit and self.read_at and now - self.read_at > limit:
            return replace(
                self, gaps=(*self.gaps, "the list is older than novatune_guests_max_age")
            )
        return self


def dump(document: dict[str, Any], now: datetime) -> str:
    return json.dumps({"format": FORMAT, "read_at": time_text(now)} | document, indent=1) + "\n"


def time_text(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime(_TIME)


def load(text: str | None) -> Census:
    """What cannot be read is a gap, and never an empty host."""
    if text is None:
        return Census(gaps=("no list of them is saved here",))
    try:
        document = read_json(text)
        if count(document["format"]) > FORMAT:
            return Census(gaps=("their list is of a newer format",))
        return Census(
            tuple(map(load_guest, typed(document["guests"], list))),
            tuple(printable(gap, 300) for gap in typed(document["gaps"], list)),
            datetime.strptime(document["read_at"], _TIME).replace(tzinfo=UTC),
            load_platform(document["platform"]) if "platform" in document else None,
        )
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return Census(gaps=("their saved list is damaged",))


def load_guest(about: dict[str, Any]) -> Guest:
    return Guest(
        name=printable(about["name"]),
        title=printable(about["title"]) if about["title"] else None,
        uuid=printable(about["uuid"]) if about["uuid"] else None,
        running=typed(about["running"], bool),
        vcpus=tuple(map(_cpus, typed(about["vcpus"], list))),
        emulator=_cpus(about["emulator"]),
        memory=tuple(
            MemoryPart(
                count(part["mb"]), optional_count(part["node"]), optional_count(part["page_kb"])
            )
            for part in typed(about["memory"], list)
        ),
        sees_nesting=optional(about["sees_nesting"], bool),
        cpu=_cpu(about["cpu"]) if about.get("cpu") else None,
        disks=words(about["disks"]) if "disks" in about else None,
        ties=words(about.get("ties", [])),
        devices=words(about["devices"]) if "devices" in about else None,
    )


def _cpu(about: dict[str, Any]) -> GuestCpu:
    return GuestCpu(
        typed(about["mode"], str), optional(about["model"], str), typed(about["features"], str)
    )


def _cpus(text: str | None) -> CpuSet | None:
    return cpuset.parse(text) if text else None


def printable(text: object, most: int = 64) -> str:
    """Tenants choose their servers' names, and those reach the operator's terminal."""
    return "".join(char if char.isprintable() else "?" for char in str(text)[:most])
