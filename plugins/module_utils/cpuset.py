"""Sets of CPU numbers, in the spellings of Nova and of the kernel."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

CpuSet = frozenset[int]

# Eight times the largest NR_CPUS. The limit keeps a slip such as 0-99999999999 from filling memory.
MAX_CPU = 65535

_KERNEL_RANGE = re.compile(r"(\d+)(?:-(\d+)(?::(\d+)/([1-9]\d*))?)?")


# Like hosts have the same cores, which then share their sets too.
@lru_cache(maxsize=4096)
def parse(spec: str) -> CpuSet:
    """Read Nova's syntax: N, A-B, ^N and ^A-B. Exclusions apply last, wherever they stand."""
    included: set[int] = set()
    excluded: set[int] = set()
    for entry in filter(None, map(str.strip, spec.split(","))):
        target, body = (excluded, entry[1:]) if entry.startswith("^") else (included, entry)
        try:
            bounds = [int(bound) for bound in body.split("-", 1)]
        except ValueError:
            raise ValueError(f"'{entry}' is not N, A-B, ^N or ^A-B") from None
        target.update(_span(bounds[0], bounds[-1]))
    return frozenset(included - excluded)


@lru_cache(maxsize=4096)
def parse_kernel_list(text: str) -> CpuSet:
    """Read a list from sysfs or the command line, where 0-15:2/4 is two of every four."""
    cpus: set[int] = set()
    for entry in filter(None, map(str.strip, text.replace("(null)", "").split(","))):
        match = _KERNEL_RANGE.fullmatch(entry)
        if not match:
            raise ValueError(f"'{entry}' is not N or A-B")
        first = int(match[1])
        used, group = int(match[3] or 1), int(match[4] or 1)
        span = _span(first, int(match[2] or first))
        cpus.update(cpu for cpu in span if (cpu - first) % group < used)
    return frozenset(cpus)


def parse_mask(text: str) -> CpuSet:
    """Read a hex mask of comma-separated 32-bit words, the highest first."""
    mask = int("".join(word.strip().zfill(8) for word in text.split(",")), 16)
    return frozenset(cpu for cpu in range(mask.bit_length()) if mask >> cpu & 1)


def to_text(cpus: Iterable[int]) -> str:
    """Write ranges that both Nova and the kernel read."""
    return _ranges(frozenset(cpus))


@lru_cache(maxsize=4096)
def _ranges(cpus: CpuSet) -> str:
    runs: list[list[int]] = []
    for cpu in sorted(cpus):
        if runs and runs[-1][1] == cpu - 1:
            runs[-1][1] = cpu
        else:
            runs.append([cpu, cpu])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)


def union(sets: Iterable[CpuSet]) -> CpuSet:
    return frozenset[int]().union(*sets)


def _span(first: int, last: int) -> range:
    if first > last:
        raise ValueError(f"the range {first}-{last} runs backwards")
    if last > MAX_CPU:
        raise ValueError(f"CPU {last} is beyond the limit of {MAX_CPU}")
    return range(first, last + 1)
