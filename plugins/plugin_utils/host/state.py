"""What a host offers its guests under one nova.conf and one boot, whoever has set those up."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from ...module_utils import cpuset
from ...module_utils.boot import cmdline
from ...module_utils.cpuset import CpuSet
from ..knobs.memory.reserve import VCPUS_PER_SHARED_THREAD, home_nodes
from ..knobs.nesting import nests_after_boot
from ..kolla.ini import Entry, Parsed
from ..kolla.overlays import Merged
from . import nova_options as nova
from .pools import boot_pools
from .surveys import Survey

Pages = dict[tuple[int, int], int]
"""Counts by node and size in KiB."""
_T = TypeVar("_T")
_NONE: CpuSet = frozenset()
_SETS = frozenset(key for _, key in (nova.DEDICATED_SET, nova.SHARED_SET, nova.PIN_SET))
_FIELDS = {
    nova.SHARED_SET[1]: "shared",
    nova.DEDICATED_SET[1]: "dedicated",
    nova.PIN_SET[1]: "legacy",
    nova.RESERVED_CPUS[1]: "reserved_cpus",
    nova.RESERVED_MEMORY[1]: "reserved_mb",
    nova.RESERVED_PAGES[1]: "kept_pages",
    "cpu_allocation_ratio": "cpu_ratio",
    "initial_cpu_allocation_ratio": "cpu_ratio",
}


class Capacity(NamedTuple):
    """What is there for guests, before overcommit. None is unknown."""

    vcpu: int | None
    pcpu: int | None
    ordinary_mb: int | None
    hugepages_mb: int


@dataclass(frozen=True)
class HostState:
    survey: Survey
    merged: Merged
    shared: CpuSet
    dedicated: CpuSet
    legacy: CpuSet
    """vcpu_pin_set."""
    reserved_cpus: int
    reserved_mb: int
    kept_pages: Pages
    cpu_ratio: float
    ram_ratio: float
    unknown: frozenset[str]
    """The options that cannot be rendered or read. Their fields are as if they were unset."""
    isolated: CpuSet
    pages: Pages
    nests: bool
    lost: CpuSet = _NONE
    """The threads that the boot takes away, by switching SMT off."""
    reshaping: frozenset[str] = frozenset()
    """The boot's new arguments, such as mem=, that change the machine in ways not modelled."""

    def filled(self, running: HostState, keys: frozenset[str]) -> HostState:
        """Take the templates behind these options to give what they gave when deployed."""
        keys = (self.unknown & keys) - running.unknown
        if not keys or self.survey.deployed is None:
            return self
        values: dict[str, Any] = {
            field: getattr(running, field) for key, field in _FIELDS.items() if key in keys
        }
        return replace(self, unknown=self.unknown - keys, **values)

    @property
    def sets_known(self) -> bool:
        return self.unknown.isdisjoint(_SETS)

    @cached_property
    def floating(self) -> CpuSet:
        """Where Nova lets an unpinned guest run."""
        return self.legacy or self.shared or (_NONE if self.dedicated else self.survey.cpus)

    @property
    def vcpus(self) -> int:
        return max(len(self.floating - self.lost) - self.reserved_cpus, 0)

    def guest_pages(self, node: int, size_kb: int) -> int:
        return max(self.pages.get((node, size_kb), 0) - self.kept_pages.get((node, size_kb), 0), 0)

    def paged_mb(self, node: int) -> int:
        return sum(size * count for (at, size), count in self.pages.items() if at == node) // 1024

    def node_ordinary_mb(self, node: int) -> int:
        total_kb = self.survey.nodes[node].mem_kb if node in self.survey.nodes else 0
        return max((total_kb or 0) // 1024 - self.paged_mb(node), 0)

    @cached_property
    def ordinary_mb(self) -> int:
        """What the reserve leaves of it."""
        return max(sum(map(self.node_ordinary_mb, home_nodes(self.survey))) - self.reserved_mb, 0)

    @property
    def capacity(self) -> Capacity:
        counted = self.sets_known and nova.RESERVED_CPUS[1] not in self.unknown
        measured = home_nodes(self.survey) and nova.RESERVED_MEMORY[1] not in self.unknown
        resized = {cmdline.key(arg) for arg in self.reshaping}
        return Capacity(
            self.vcpus if counted and resized <= {"mem", "numa"} else None,
            None if nova.DEDICATED_SET[1] in self.unknown else len(self.dedicated),
            self.ordinary_mb if measured and "mem" not in resized else None,
            sum(size * self.guest_pages(node, size) for node, size in self.pages) // 1024,
        )


def next_state(
    survey: Survey, merged: Merged, own_args: Sequence[str], nested: bool | None
) -> HostState:
    """The host after a deploy of these overlays, and a boot with our arguments and KVM option."""
    args = [*survey.kernel.foreign_boot_args, *own_args]
    pools = boot_pools(survey, own_args)
    pages = {(node, pool.size_kb): count for pool in pools for node, count in pool.pages.items()}
    # What others ask of the kernel again, it will grant again, which may be less.
    as_now = not cmdline.differing(["hugepages"], args, survey.kernel.running_args or ())
    if as_now and not cmdline.hugepages(own_args).pages:
        pages = _running_pages(survey)
    nests = nests_after_boot(survey, nested, own_args)
    state = _read(survey, merged, survey.isolated_by(args), pages, nests)

    new = set(filter(cmdline.changes_topology, args)) - set(survey.kernel.running_args or ())
    if not new:
        return state
    no_smt = set(filter(cmdline.disables_smt, new)) if survey.cores else set()
    lost = cpuset.union(core - {min(core)} for core in survey.cores or () if no_smt)
    return replace(state, lost=lost, reshaping=frozenset(new - no_smt))


def running_state(survey: Survey, overlays: Merged) -> HostState:
    """`overlays` stand in for the deployed nova.conf where the survey found none."""
    merged = overlays if survey.deployed is None else _deployed(survey.deployed)
    isolated = survey.isolated_by(survey.kernel.running_args or ())
    return _read(survey, merged, isolated, _running_pages(survey), bool(survey.nested))


def _deployed(options: dict[tuple[str, str], tuple[str | None, ...]]) -> Merged:
    entries = [
        Entry(section, key, value, "the deployed nova.conf", 0)
        for (section, key), values in options.items()
        for value in values
    ]
    return Merged((Parsed(entries),))


def _running_pages(survey: Survey) -> Pages:
    return {
        (node, size): count
        for node, about in survey.nodes.items()
        for size, count in about.pages.items()
        if count
    }


def _read(survey: Survey, merged: Merged, isolated: CpuSet, pages: Pages, nests: bool) -> HostState:
    unknown = set()

    def read(option: tuple[str, str], convert: Callable[[str], _T], default: _T) -> _T:
        setting = merged.get(*option)
        try:
            if not setting.unknown:
                return convert(setting.value) if setting.value else default
        except ValueError:
            pass
        unknown.add(option[1])
        return default

    def ratio(name: str, default: float) -> float:
        options = (
            ("DEFAULT", f"{name}_allocation_ratio"),
            ("DEFAULT", f"initial_{name}_allocation_ratio"),
        )
        given = read(options[0], _ratio, 0.0) or read(options[1], _ratio, 0.0)
        # Without overcommit, guests fit in the fewest cases, which errs towards staging.
        return 1.0 if any(key in unknown for _, key in options) else given or default

    kept = {}
    for entry in merged.get(*nova.RESERVED_PAGES).entries:
        reservation = nova.parse_reserved_pages(entry) if entry.certain else None
        if reservation:
            kept[reservation[:2]] = reservation[2]
        else:
            unknown.add(nova.RESERVED_PAGES[1])
    return HostState(
        survey=survey,
        merged=merged,
        shared=read(nova.SHARED_SET, cpuset.parse, _NONE),
        dedicated=read(nova.DEDICATED_SET, cpuset.parse, _NONE),
        legacy=read(nova.PIN_SET, cpuset.parse, _NONE),
        reserved_cpus=read(nova.RESERVED_CPUS, int, 0),
        reserved_mb=read(nova.RESERVED_MEMORY, int, nova.DEFAULT_RESERVED_MEMORY_MB),
        kept_pages={place: count for place, count in kept.items() if count},
        cpu_ratio=ratio("cpu", VCPUS_PER_SHARED_THREAD),
        ram_ratio=ratio("ram", 1.0),
        unknown=frozenset(unknown),
        isolated=isolated,
        pages=pages,
        nests=nests,
    )


def _ratio(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise ValueError(text)
    return float(text)
