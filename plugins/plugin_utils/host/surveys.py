"""A saved survey, checked and typed."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from ...module_utils import cpuset
from ...module_utils.boot import cmdline
from ...module_utils.cpuset import CpuSet
from ...module_utils.hardware.processor import Processor
from ...module_utils.hardware.survey import FORMAT
from ...module_utils.hugetlbfs.mounts import Mounts
from ...module_utils.parameters import FIRST_LOOKED_FOR, KERNEL, OPTIONS, Parameter
from ...module_utils.storage.survey import Storage
from .cpu_models import CpuModels, load_cpu_models
from .pci import Pci, load_pci
from .saved import count, optional, optional_count, read_json, typed, words

# More than a saved survey may overstate a node by. It also moves the steps of the rounding away
# from round sizes, which is where real nodes are.
_MARGIN_MB = 168


class SurveyError(ValueError):
    """The message goes on from the file's name."""


class NewerSurveyError(SurveyError):
    pass


@dataclass(frozen=True)
class Node:
    cpus: CpuSet
    mem_kb: int | None
    pages: dict[int, int]
    """The pools as they are now, by size in KiB."""
    pages_known: bool = True
    """If not, a pool that could not be read shows as empty."""

    @property
    def usable_mb(self) -> int:
        """Rounded down, so that like hosts get like plans although their MemTotal differs."""
        mb = max((self.mem_kb or 0) // 1024 - _MARGIN_MB, 0)
        return mb - mb % (1024 if mb >= 8192 else 128)


@dataclass(frozen=True)
class Kernel:
    release: str | None
    nohz_full: bool | None
    rcu_nocbs: bool | None
    looked_for: frozenset[str]
    """The keys whose arguments are shown. The host may have any other."""
    running_args: tuple[str, ...] | None
    foreign_boot_args: tuple[str, ...]
    """What the next boot gets from others. From the running kernel, if the entry is unknown."""
    own_boot_args: tuple[str, ...]
    """Masked, unless they were looked for."""
    pending_topics: tuple[str, ...]
    """Those of ours in which the next boot differs from this one."""
    isolcpus_files: tuple[str, ...]
    hugepage_sysctl_files: tuple[str, ...]
    hugepage_sysctl_count: int | None
    """The pages of the default size that those leave, if that is known."""
    suspect_boot_args: tuple[str, ...] | None
    """Those of others that are fatal or misspelt. None if the survey did not look."""
    settled_args: frozenset[str]
    """Fingerprints of the arguments of others that are not shown, and are known to be in force."""

    @property
    def version(self) -> tuple[int, ...] | None:
        match = re.match(r"(\d+)\.(\d+)", self.release or "")
        return tuple(map(int, match.groups())) if match else None

    def runs_with(self, arg: str) -> bool:
        """Of those that were not looked for, only our own and the settled ones are known."""
        if cmdline.tuning_only([arg], self.looked_for):
            return arg in (self.running_args or ())
        is_ours = self.has_written(arg) and cmdline.topic(arg) not in self.pending_topics
        return is_ours or self.is_settled(arg)

    def is_settled(self, arg: str) -> bool:
        return cmdline.fingerprint(arg) in self.settled_args

    def next_boot(self, own_args: Sequence[str]) -> list[str]:
        return cmdline.combined(self.foreign_boot_args, own_args)

    def has_written(self, arg: str) -> bool:
        return arg in cmdline.unmasked(self.own_boot_args, [arg])


class NestedOption(NamedTuple):
    place: str
    text: str
    enables: bool | None
    """None for a value that stops the module loading."""


class Ksm(NamedTuple):
    running: bool | None
    """None where the kernel has no KSM."""
    has_own_unit: bool
    own_at_boot: bool | None
    packaged_unit: bool
    ksmtuned: bool


class Switch(NamedTuple):
    """Open vSwitch with DPDK. An empty set is unknown."""

    polling: CpuSet
    kollas: CpuSet
    """Where it will poll once Kolla has restarted it."""


@dataclass(frozen=True)
class Survey:
    hostname: str | None
    processor: Processor
    cpu_models: CpuModels | str
    """Or why libvirt has not told."""
    cpuinfo: str
    """The kernel's flags of the processor, where libvirt has not told. Empty is unknown."""
    online: CpuSet
    offline: CpuSet
    smt_disabled: bool
    complete: bool
    """Whether cores and nodes cover every CPU that could come online."""
    cores: tuple[CpuSet, ...] | None
    sockets: tuple[CpuSet, ...]
    governors: dict[str, CpuSet]
    nodes: dict[int, Node]
    page_sizes_kb: tuple[int, ...] | None
    hugetlbfs: Mounts | None
    """None if the survey did not look."""
    kernel: Kernel
    nested: bool | None
    """None while the module is not loaded."""
    own_nested_option: bool | None
    nested_options: tuple[NestedOption, ...]
    """Those of others."""
    ksm: Ksm | None
    """None if the survey did not look."""
    switch: Switch | None
    """None if the survey found none, or did not look."""
    deployed: dict[Parameter, tuple[str | None, ...]] | None
    """The lines of our options in the host's nova.conf, if it has one."""
    overlooked: tuple[Parameter, ...]
    """The options that were not looked for, and so are unknown."""
    ceph_osds: int | None
    scheduler_code: tuple[str, ...]
    """The versions that are installed."""
    storage: Storage
    former_memory_kb: int | None
    """What an earlier survey found, for as long as the host has less."""
    pci: Pci | None
    """None if the survey did not look, or could not see."""

    @cached_property
    def cpus(self) -> CpuSet:
        """The CPUs that can run a guest, now or once they are online."""
        if self.complete:
            return self.online | cpuset.union(self.cores or ())
        return self.present

    @property
    def present(self) -> CpuSet:
        """All CPUs that the kernel numbers, the threads that SMT has switched off among them."""
        return self.online | self.offline

    @cached_property
    def home_nodes(self) -> tuple[int, ...]:
        """The nodes whose memory counts. That of a GPU or a CXL card does not."""
        with_memory = [node for node, about in self.nodes.items() if about.mem_kb]
        # A node whose CPUs are all offline looks like one that has none.
        with_cpus = [node for node in with_memory if self.nodes[node].cpus or not self.complete]
        return tuple(with_cpus or with_memory)

    @cached_property
    def memory_kb(self) -> int | None:
        """That of the home nodes. None if some of it could not be read."""
        if any(node.mem_kb is None and node.cpus for node in self.nodes.values()):
            return None
        return sum(self.nodes[node].mem_kb or 0 for node in self.home_nodes) or None

    def is_shaped_by(self, arg: str) -> bool:
        """SMT can be switched on again under a plain nosmt, which lasts until the next boot."""
        undone = arg == "nosmt" and any(len(core & self.online) > 1 for core in self.cores or ())
        return self.kernel.runs_with(arg) and not undone

    def isolated_by(self, args: Iterable[str]) -> CpuSet:
        return cmdline.isolated_cpus(args, max(self.present, default=0))


def dump(document: dict[str, Any]) -> str:
    return json.dumps(document, indent=2) + "\n"


def load(text: str) -> Survey:
    try:
        document = read_json(text)
        if count(document["format"]) > FORMAT:
            raise NewerSurveyError(
                f"has format {document['format']}, and this version reads up to {FORMAT}. "
                "Upgrade novatune.compute."
            )
        return from_document(document)
    except NewerSurveyError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise SurveyError(
            f"is damaged ({type(error).__name__}: {error}). Run novatune.compute.survey again."
        ) from None


def from_document(document: dict[str, Any]) -> Survey:
    cpus, kernel, sizes = document["cpus"], document["kernel"], document["hugepage_sizes_kb"]
    processor, suspects = document["processor"], kernel.get("suspect_boot_args")
    looked_for = {
        section: frozenset(names.split())
        for section, names in document.get("looked_for", FIRST_LOOKED_FOR).items()
    }
    nodes = {
        count(node): Node(
            cpuset.parse(about["cpus"]),
            optional_count(about["mem_kb"]),
            {count(size): count(pages or 0) for size, pages in about["hugepages"].items()},
            None not in about["hugepages"].values(),
        )
        for node, about in document["nodes"].items()
    }
    return Survey(
        hostname=str(document["hostname"] or "") or None,
        processor=Processor(
            optional(processor["family"], str),
            optional(processor["vendor"], str),
            optional(processor["model"], str),
            optional(processor["can_virtualize"], bool),
        ),
        cpu_models=load_cpu_models(document),
        cpuinfo=typed(document.get("cpu_models", {}).get("cpuinfo", ""), str),
        online=cpuset.parse(cpus["online"]),
        offline=cpuset.parse(cpus["offline"]),
        smt_disabled=typed(cpus["smt_disabled"], bool),
        complete=typed(cpus["complete"], bool),
        cores=tuple(map(_core, cpus["cores"])) if cpus["cores"] else None,
        sockets=tuple(sorted(map(cpuset.parse, cpus["sockets"].values()), key=sorted)),
        governors={name: cpuset.parse(members) for name, members in cpus["governors"].items()},
        nodes=dict(sorted(nodes.items())),
        page_sizes_kb=tuple(map(count, sizes)) if sizes else None,
        hugetlbfs=_mounts(document["hugetlbfs"]) if "hugetlbfs" in document else None,
        kernel=Kernel(
            release=None if kernel["release"] is None else str(kernel["release"]),
            nohz_full=optional(kernel["nohz_full"], bool),
            rcu_nocbs=optional(kernel["rcu_nocbs"], bool),
            looked_for=looked_for[KERNEL],
            running_args=None if kernel["running_args"] is None else words(kernel["running_args"]),
            foreign_boot_args=words(kernel["foreign_boot_args"]),
            own_boot_args=words(kernel["own_boot_args"]),
            pending_topics=words(kernel["pending_topics"]),
            isolcpus_files=words(kernel["isolcpus_files"]),
            hugepage_sysctl_files=words(kernel["hugepage_sysctl_files"]),
            hugepage_sysctl_count=optional_count(kernel.get("hugepage_sysctl_count")),
            suspect_boot_args=None if suspects is None else words(suspects),
            settled_args=frozenset(typed(kernel.get("settled_args", ""), str).split()),
        ),
        nested=optional(document["nesting"]["running"], bool),
        own_nested_option=optional(document["nesting"].get("own_option"), bool),
        nested_options=tuple(
            NestedOption(
                str(option["place"]), str(option["text"]), optional(option["enables"], bool)
            )
            for option in document["nesting"]["foreign_options"]
        ),
        ksm=_ksm(document["ksm"]) if "ksm" in document else None,
        switch=_switch(document["switch"]) if document.get("switch") else None,
        deployed=None if document["deployed"] is None else _options(document["deployed"]),
        overlooked=tuple(row for row in OPTIONS if row.name not in looked_for.get(row.section, ())),
        ceph_osds=optional_count(document["ceph_osds"]),
        scheduler_code=words(document["scheduler_code"]),
        storage=Storage(**document.get("storage", {})),
        former_memory_kb=optional_count(document.get("former_memory_kb")),
        pci=load_pci(document["pci"]) if document.get("pci") else None,
    )


def _options(sections: dict[str, Any]) -> dict[Parameter, tuple[str | None, ...]]:
    return {
        row: tuple(None if line is None else str(line) for line in lines)
        for row in OPTIONS
        if (lines := sections.get(row.section, {}).get(row.name))
    }


def _ksm(saved: dict[str, Any]) -> Ksm:
    return Ksm(
        optional(saved["running"], bool),
        typed(saved["has_own_unit"], bool),
        optional(saved["own_at_boot"], bool),
        typed(saved["packaged_unit"], bool),
        typed(saved["ksmtuned"], bool),
    )


def _switch(saved: dict[str, Any]) -> Switch:
    return Switch(cpuset.parse(saved["polling"] or ""), cpuset.parse(saved["kollas"] or ""))


def _mounts(saved: dict[str, Any]) -> Mounts:
    mounted, listed = saved["mounted"], saved["listed"]
    return Mounts(
        optional_count(saved["default_kb"]),
        None if mounted is None else {folder: count(size) for folder, size in mounted.items()},
        list(words(saved["overlooked"])),
        {folder: optional_count(size) for folder, size in saved["foreign_at_boot"].items()},
        {folder: count(size) for folder, size in saved["own_at_boot"].items()},
        None if listed is None else list(words(listed)),
    )


def _core(text: str) -> CpuSet:
    if not (cpus := cpuset.parse(text)):
        raise ValueError("a core has no CPU")
    return cpus
