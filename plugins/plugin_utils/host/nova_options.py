"""The options of nova-compute that tuning touches, read as Nova reads them."""

from __future__ import annotations

import re

from ...module_utils import cpuset
from ...module_utils.cpuset import CpuSet
from ..base.findings import Findings
from ..kolla.ini import Entry
from ..kolla.overlays import Merged

DEDICATED_SET = ("compute", "cpu_dedicated_set")
SHARED_SET = ("compute", "cpu_shared_set")
PIN_SET = ("DEFAULT", "vcpu_pin_set")
RESERVED_CPUS = ("DEFAULT", "reserved_host_cpus")
RESERVED_MEMORY = ("DEFAULT", "reserved_host_memory_mb")
RESERVED_PAGES = ("DEFAULT", "reserved_huge_pages")
POWER_MANAGEMENT = ("libvirt", "cpu_power_management")
POWER_STRATEGY = ("libvirt", "cpu_power_management_strategy")
CPU_MODE = ("libvirt", "cpu_mode")
CPU_MODELS = ("libvirt", "cpu_models")
CPU_FLAGS = ("libvirt", "cpu_model_extra_flags")

DEFAULT_RESERVED_MEMORY_MB = 512

_SIZE = re.compile(r"(\d*\.?\d+)(?:([KMGT])i?)?(b|bit|B)")


def read_cpus(merged: Merged, option: tuple[str, str], findings: Findings) -> CpuSet:
    """Empty if the option is unset, empty or unknown."""
    setting = merged.get(*option)
    if not setting.value:
        return frozenset()
    try:
        cpus = cpuset.parse(setting.value)
    except ValueError:
        cpus = frozenset()
    if not cpus:
        findings.refuse(
            "nova-option-invalid",
            f"{setting.place} sets {option[1]} to {setting.entries[-1].shown}, with which "
            "nova-compute does not start. Write a set such as 4-15,^8,20 that has CPUs in it, and "
            "nothing after it.",
        )
    return cpus


def read_count(merged: Merged, option: tuple[str, str], findings: Findings) -> int | None:
    setting = merged.get(*option)
    if not setting.value:
        return None
    if not re.fullmatch(r"\s*\+?\d+\s*", setting.value):
        findings.refuse(
            "nova-option-invalid",
            f"{setting.place} sets {option[1]} to {setting.entries[-1].shown}, with which "
            "nova-compute does not start. Write a whole number, and nothing after it.",
        )
    return int(setting.value)


def parse_reserved_pages(entry: Entry) -> tuple[int, int, int] | None:
    """Return the node, the size in KiB and the count, or None where Nova would not start."""
    pairs = [
        [word.strip() for word in pair.split(":", 1)] for pair in (entry.value or "").split(",")
    ]
    try:
        fields = dict(pairs)
        if len(fields) < len(pairs):
            return None
        return int(fields["node"]), _size_kb(fields["size"]), int(fields["count"])
    except (ValueError, KeyError):
        return None


def reserved_pages_line(node: int, size_kb: int, count: int) -> str:
    """In KiB, since Nova takes neither 1G nor 2M."""
    return f"node:{node},size:{size_kb},count:{count}"


def _size_kb(text: str) -> int:
    match = _SIZE.fullmatch(text)
    if not match:
        return int(text)
    size = float(match[1]) * 1024 ** " KMGT".index(match[2] or " ")
    return int(size if match[3] == "B" else size / 8) // 1024
