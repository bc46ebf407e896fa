"""What a host offers its guests under one nova.conf and one boot, whoever has set those up."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, cast

from ...module_utils import cpuset
from ...module_utils import parameters as table
from ...module_utils.boot import cmdline
from ...module_utils.cpuset import CpuSet
from ...module_utils.parameters import Parameter
from ..kolla.ini import Entry, Parsed
from ..kolla.overlays import Merged
from . import nova_options, passthrough
from .nova_options import INITIAL_RATIOS, Pages
from .passthrough import Passthrough
from .pci import Device
from .pools import SMALL_KB, boot_pools
from .surveys import Survey

_NONE: CpuSet = frozenset()
_DEPLOYED = "the deployed nova.conf"
_SETS = (table.DEDICATED_SET, table.SHARED_SET, table.PIN_SET)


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
    values: Mapping[Parameter, Any]
    unknown: frozenset[Parameter]
    """The options that cannot be rendered or read. Their values are as if they were unset."""
    own_args: Sequence[str]
    """Our kernel arguments, which may be masked."""
    isolated: CpuSet
    pages: Pages
    lost: CpuSet = _NONE
    """The threads that the boot takes away, by switching SMT off."""
    reshaping: frozenset[str] = frozenset()
    """The boot's new arguments, such as mem=, that change the machine in ways not modelled."""
    loses_iommu: bool = False

    def filled(self, running: HostState, options: frozenset[Parameter]) -> HostState:
        """Take the templates behind these options to give what they gave when deployed."""
        options = (self.unknown & options) - running.unknown
        if not options or self.survey.deployed is None:
            return self
        values = {**self.values, **{option: running.values[option] for option in options}}
        return replace(self, values=values, unknown=self.unknown - options)

    def with_conf_of(self, other: HostState) -> HostState:
        """This boot, under the other's nova.conf."""
        return replace(self, merged=other.merged, values=other.values, unknown=other.unknown)

    def spelt(self, option: Parameter) -> str:
        """Empty for no value."""
        if option not in self.unknown:
            return nova_options.spell(option, self.values[option])
        return "unknown" if self.merged.of(option).entries[-1].file == _DEPLOYED else "a template"

    def undeployed(self, running: HostState, ours: Collection[Parameter]) -> list[Parameter]:
        """Return the options that a deploy of this state would change. `ours` are in our block."""

        def names_models(state: HostState) -> bool:
            return bool(state.merged.of(table.CPU_MODELS).entries)

        def differs(option: Parameter) -> bool:
            if option in self.unknown:
                # A template is taken to give what it gave when it was deployed, if it ever was.
                return option in ours and not running.merged.of(option).entries
            if running.values[option] in option.by_kolla and not self.merged.of(option).entries:
                # Kolla's template never has cpu_models, and our cpu_mode always comes with it.
                return option is table.CPU_MODE and names_models(running) and not names_models(self)
            if option in INITIAL_RATIOS and running.values[option] and not self.values[option]:
                # Placement keeps the ratio, so to drop the line that has reset it changes nothing.
                return running.ratio(option) != self.ratio(option)
            return option in running.unknown or running.values[option] != self.values[option]

        return list(filter(differs, table.OPTIONS))

    @property
    def shared(self) -> CpuSet:
        return cast(CpuSet, self.values[table.SHARED_SET])

    @property
    def dedicated(self) -> CpuSet:
        return cast(CpuSet, self.values[table.DEDICATED_SET])

    @property
    def legacy(self) -> CpuSet:
        return cast(CpuSet, self.values[table.PIN_SET])

    @property
    def reserved_cpus(self) -> int:
        return cast(int, self.values[table.RESERVED_CPUS])

    @property
    def reserved_mb(self) -> int:
        return cast(int, self.values[table.RESERVED_MEMORY])

    @property
    def kept_pages(self) -> Pages:
        return cast(Pages, self.values[table.RESERVED_PAGES])

    @property
    def cpu_ratio(self) -> float:
        return self.ratio(table.CPU_RATIO)

    @property
    def ram_ratio(self) -> float:
        return self.ratio(table.RAM_RATIO)

    def ratio(self, explicit: Parameter) -> float:
        options = explicit, INITIAL_RATIOS[explicit]
        for option in options:
            if option in self.unknown:
                # Without overcommit, guests fit in the fewest cases, which errs towards staging.
                return 1.0
            if self.values[option]:
                return float(self.values[option])
        return float(options[-1].default)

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

    @cached_property
    def passthrough(self) -> Passthrough:
        return passthrough.read(self.merged)

    @property
    def all_passthrough(self) -> Passthrough:
        """With the specs that Kolla writes by itself."""
        pci = self.survey.pci
        return passthrough.with_kollas(self.passthrough, pci) if pci else self.passthrough

    @cached_property
    def offered(self) -> dict[Device, frozenset[str]]:
        """The PCI devices that guests can get, each with its aliases."""
        return self.all_passthrough.offered(self.survey.pci)

    @property
    def usable(self) -> dict[Device, frozenset[str]]:
        """Those on offer, or none if this boot no longer switches the IOMMU on."""
        return {} if self.loses_iommu else self.offered

    def guest_pages(self, node: int, size_kb: int) -> int:
        return max(self.pages.get((node, size_kb), 0) - self.kept_pages.get((node, size_kb), 0), 0)

    def paged_mb(self, node: int) -> int:
        return sum(size * count for (at, size), count in self.pages.items() if at == node) // 1024

    def node_ordinary_mb(self, node: int) -> int:
        total_kb = self.survey.nodes[node].mem_kb if node in self.survey.nodes else 0
        return max((total_kb or 0) // 1024 - self.paged_mb(node), 0)

    def node_kept_mb(self, node: int) -> int:
        """What reserved_huge_pages keeps of the node's ordinary memory."""
        kept_mb = self.kept_pages.get((node, SMALL_KB), 0) * SMALL_KB // 1024
        return kept_mb and min(kept_mb, self.node_ordinary_mb(node))

    @cached_property
    def ordinary_mb(self) -> int:
        """What the reserve leaves of it."""
        return max(sum(map(self.node_ordinary_mb, self.survey.home_nodes)) - self.reserved_mb, 0)

    @property
    def placement_mb(self) -> int:
        """What Placement hands out in all. It takes hugepages for memory."""
        total_mb = sum(node.mem_kb or 0 for node in self.survey.nodes.values()) // 1024
        return max(int(((self.file_backed_mb or total_mb) - self.reserved_mb) * self.ram_ratio), 0)

    @property
    def file_backed_mb(self) -> int:
        """If not 0, Nova reports this in place of the host's memory."""
        text = self.merged.of(nova_options.FILE_BACKED).value or ""
        return int(text) if text.isdecimal() else 0

    @property
    def capacity(self) -> Capacity:
        counted = self.sets_known and table.RESERVED_CPUS not in self.unknown
        measured = self.survey.home_nodes and table.RESERVED_MEMORY not in self.unknown
        resized = [arg for arg in self.reshaping if cmdline.key(arg) != "numa"]
        return Capacity(
            self.vcpus if counted and not any(map(cmdline.changes_cpus, resized)) else None,
            None if table.DEDICATED_SET in self.unknown else len(self.dedicated),
            self.ordinary_mb if measured and all(map(cmdline.changes_cpus, resized)) else None,
            sum(size * self.guest_pages(node, size) for node, size in self.pages) // 1024,
        )


def next_state(survey: Survey, merged: Merged, own_args: Sequence[str]) -> HostState:
    """The host after a deploy of these overlays, and a boot with these arguments of ours."""
    args = survey.kernel.next_boot(own_args)
    # What others ask of the kernel again, it will grant again, which may be less.
    as_now = not cmdline.differing(["hugepages"], args, survey.kernel.running_args or ())
    if as_now and not cmdline.hugepages(own_args).pages:
        pages = _running_pages(survey)
    else:
        pools = boot_pools(survey, own_args)
        pages = {(at, pool.size_kb): count for pool in pools for at, count in pool.pages.items()}
    values, unknown = nova_options.read_all(merged)
    state = HostState(survey, merged, values, unknown, own_args, survey.isolated_by(args), pages)
    if _switches_iommu_on(survey.kernel.running_args or ()) and not _switches_iommu_on(args):
        state = replace(state, loses_iommu=True)

    new = {arg for arg in args if cmdline.changes_topology(arg) and not survey.is_shaped_by(arg)}
    if not new:
        return state
    no_smt = set(filter(cmdline.disables_smt, new)) if survey.cores else set()
    lost = cpuset.union(core - {min(core)} for core in survey.cores or () if no_smt)
    return replace(state, lost=lost, reshaping=frozenset(new - no_smt))


def _switches_iommu_on(args: Sequence[str]) -> bool:
    return bool(cmdline.saying("on", args, table.INTEL_IOMMU.name))


def running_state(survey: Survey, overlays: Merged) -> HostState:
    """`overlays` stand in for what the survey does not show of the deployed nova.conf."""
    merged = overlays if survey.deployed is None else _deployed(survey, overlays)
    values, unknown = nova_options.read_all(merged)
    isolated = survey.isolated_by(survey.kernel.running_args or ())
    own_args = survey.kernel.own_boot_args
    return HostState(survey, merged, values, unknown, own_args, isolated, _running_pages(survey))


def _deployed(survey: Survey, overlays: Merged) -> Merged:
    entries = [
        Entry(option.section, option.name, value, _DEPLOYED, 0)
        for option, values in (survey.deployed or {}).items()
        for value in values
    ]
    entries += [
        replace(entry, section=option.section, key=option.name)
        for option in survey.overlooked
        for entry in overlays.of(option).entries
    ]
    return Merged((Parsed(entries),))


def _running_pages(survey: Survey) -> Pages:
    return {
        (node, size): count
        for node, about in survey.nodes.items()
        for size, count in about.pages.items()
        if count
    }
