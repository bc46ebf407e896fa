"""The survey: all that planning needs to know of a host. None stands for unknown."""

from __future__ import annotations

from typing import Any

from .. import parameters, scheduler_code
from ..boot.cmdline import SURVEYED_KEYS
from ..hugetlbfs.mounts import read_mounts
from ..ksm import read_ksm
from ..storage.survey import read_storage
from ..sysroot import Sysroot
from . import deployed, topology
from .ceph import count_osds
from .cpu_models import unanswered
from .kernel import read_kernel
from .nesting import read_nesting
from .pci import read_pci
from .processor import read_processor
from .switch import read_switch

FORMAT = 1


def take_survey(files: Sysroot) -> dict[str, Any]:
    nodes = topology.read_nodes(files)
    processor = read_processor(files)
    looked_for = {row.section: parameters.names(row.section) for row in parameters.OPTIONS}
    looked_for[parameters.KERNEL] = SURVEYED_KEYS
    return {
        "format": FORMAT,
        "hostname": files.text("/proc/sys/kernel/hostname"),
        "processor": processor._asdict(),
        "cpu_models": unanswered(files, "the survey is of a copy"),
        "cpus": topology.read_cpus(files),
        "nodes": nodes,
        "hugepage_sizes_kb": topology.read_page_sizes(files, nodes),
        "hugetlbfs": read_mounts(files),
        "kernel": read_kernel(files),
        "nesting": read_nesting(files, processor.vendor),
        "ksm": read_ksm(files),
        "switch": read_switch(files),
        "deployed": deployed.read_compute(files, looked_for),
        "ceph_osds": count_osds(files),
        "scheduler_code": scheduler_code.installed(files),
        "storage": read_storage(files)._asdict(),
        "pci": read_pci(files),
        "looked_for": {section: " ".join(sorted(names)) for section, names in looked_for.items()},
    }
