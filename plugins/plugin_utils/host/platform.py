"""A host's saved platform, checked and typed. None is unknown."""

from typing import Any, NamedTuple

from .saved import optional, typed, words


class HostCpu(NamedTuple):
    family: str
    vendor: str | None
    generation: str
    flags: str
    """As in /proc/cpuinfo."""
    models: tuple[str, ...] = ()
    """Those that Nova has found the host fit for, with `extra_flags`, when it started."""
    extra_flags: tuple[str, ...] = ()


class InstanceStorage(NamedTuple):
    backend: str
    pool: str | None = None
    """Ceph's, with its cluster."""


class Platform(NamedTuple):
    cpu: HostCpu | None = None
    storage: InstanceStorage | None = None
    cell: frozenset[str] | None = None
    """The ways to its message queue. Hosts that share one are in one cell."""


def load_platform(about: dict[str, Any]) -> Platform:
    cpu, storage, cell = about["cpu"], about["storage"], about["cell"]
    return Platform(
        None if cpu is None else _cpu(cpu),
        None if storage is None else _storage(storage),
        None if cell is None else frozenset(words(cell)),
    )


def _cpu(about: dict[str, Any]) -> HostCpu:
    return HostCpu(
        typed(about["family"], str),
        optional(about["vendor"], str),
        typed(about["generation"], str),
        typed(about["flags"], str),
        words(about["models"]),
        words(about["extra_flags"]),
    )


def _storage(about: dict[str, Any]) -> InstanceStorage:
    return InstanceStorage(typed(about["backend"], str), optional(about["pool"], str))
