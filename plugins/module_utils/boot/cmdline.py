"""Kernel arguments, compared by what they mean to the kernel and not by their spelling."""

from __future__ import annotations

import contextlib
import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from .. import cpuset, parameters
from ..cpuset import CpuSet
from ..parameters import KERNEL
from . import known

HUGEPAGE_KEYS = parameters.names(KERNEL, "pages")
CPU_LIST_KEYS = parameters.names(KERNEL, "cpus")
_SHAPING = known.TAKE_CPUS | known.TAKE_HIGH_CPUS | known.RESHAPE_MEMORY | known.SET_MEMORY_ASIDE
_TOPOLOGY_KEYS = parameters.names(KERNEL, "topology")
# Those whose values a survey shows. None of them takes a secret.
SURVEYED_KEYS = (parameters.names(KERNEL) | known.MAY_SWITCH_SMT_OFF).union(
    (arg.partition("=")[0] for arg in _SHAPING), known.BIND_DEVICES, ["tsx"]
)
# Each occurrence of these adds something, so another value is no conflict.
REPEATABLE_KEYS = frozenset(
    {"acpi_osi", "console", "memmap", "modprobe.blacklist", "pci", "rd.driver.blacklist"}
    | {"rd.driver.pre", "rd.lvm.lv", "rd.luks.uuid", "rd.md.uuid", "systemd.mask", "video"}
)
# Where others have set one of these just as we would, it becomes ours. Any other stays theirs.
TAKEN_OVER = known.MODELLED | {parameters.TRANSPARENT_HUGEPAGE.name}
# COMMAND_LINE_SIZE on x86, arm64 and POWER, less the NUL. GRUB drops what lies beyond.
MAX_LENGTH = 2047

_SAFE = re.compile(r"\w[\w.,:=/@+%!^-]*", re.ASCII)
_SHIFTS = {"k": 0, "m": 10, "g": 20}
# A plan leaves each node this much, so the usual crash kernel fits beside it.
_SPARE_BYTES = 1 << 30


class Hugepages(NamedTuple):
    default_kb: int | None
    pages: dict[int | None, dict[int | None, int]]
    """Counts by size, then by node. None is the architecture's size, and any node."""


def split(text: str) -> list[str]:
    """What follows `--` is for init."""
    args = [arg.replace('"', "") for arg in re.findall(r'(?:[^\s"]|"[^"]*"?)+', text)]
    return args[: args.index("--")] if "--" in args else args


def key(arg: str) -> str:
    return arg.partition("=")[0].replace("-", "_")


def value(arg: str) -> str:
    return arg.partition("=")[2]


def topic(arg: str) -> str:
    """Arguments on one topic compete. The hugepage ones only have a meaning together."""
    return "hugepages" if key(arg) in HUGEPAGE_KEYS else key(arg)


def is_safe(arg: str) -> bool:
    """Whether the argument stays one plain word through the shell and GRUB."""
    return bool(_SAFE.fullmatch(arg))


def normal(arg: str) -> str:
    return key(arg) + arg[len(key(arg)) :]


def _among(arg: str, listed: Collection[str]) -> bool:
    return key(arg) in listed or normal(arg) in listed


def disables_smt(arg: str) -> bool:
    """A mitigation does so only on a processor that has the flaw, which is not known here."""
    return _among(arg, known.SMT_OFF) or "nosmt" in (key(arg), *value(arg).split(","))


def changes_cpus(arg: str) -> bool:
    return disables_smt(arg) or _among(arg, known.TAKE_CPUS)


def takes_high_cpus(arg: str) -> bool:
    """Only a host with very many CPUs loses any."""
    return _among(arg, known.TAKE_HIGH_CPUS)


def changes_memory(arg: str) -> bool:
    if key(arg) not in known.SET_MEMORY_ASIDE:
        return _among(arg, known.RESHAPE_MEMORY)
    # As in 512M,high or 1G-4G:192M,4G-:256M@16M. reserve_mem alone has its size first.
    at = 0 if key(arg) == "reserve_mem" else -1
    parts = [part.split(":")[at] for part in value(arg).partition("@")[0].split(",")]
    return any((size_bytes(part) or 0) > _SPARE_BYTES for part in parts)


def changes_topology(arg: str) -> bool:
    return key(arg) in _TOPOLOGY_KEYS or changes_cpus(arg) or changes_memory(arg)


def tuning_only(args: Iterable[str], keys: Collection[str] = SURVEYED_KEYS) -> list[str]:
    """Return those that a survey shows, if it has looked for these keys."""
    return [arg for arg in args if key(arg) in keys or _is_in_every_survey(arg)]


def _is_in_every_survey(arg: str) -> bool:
    """These were shown before a survey said what it looks for. So add none here."""
    mitigates = key(arg) == "mitigations" and "nosmt" in value(arg)
    return key(arg) == "nosmt" or mitigates or arg == "acpi=off"


def masked(arg: str, keys: Collection[str] = SURVEYED_KEYS) -> str:
    """For a survey, where a value may be a password: a checksum, too short to give that away."""
    if tuning_only([arg], keys) or "=" not in arg:
        return arg
    return f"{key(arg)}=#{zlib.crc32(arg.encode()) & 0xFFFF:04x}"


def fingerprint(arg: str) -> str:
    """For a survey, which shows neither the name nor the value of another's argument."""
    return "".join(f"{zlib.crc32(text.encode()) & 0xFFFF:04x}" for text in (key(arg), value(arg)))


def is_masked(arg: str) -> bool:
    return value(arg).startswith("#")


def unmasked(args: Iterable[str], candidates: Iterable[str]) -> list[str]:
    """Put back those that are among the candidates, whichever release has masked them."""
    clear = {masked(arg, ()): arg for arg in candidates}
    return [clear.get(arg, arg) for arg in args]


def without(args: Sequence[str], unwanted: Iterable[str]) -> list[str]:
    """Take out one occurrence for each unwanted argument, from the end."""
    left = Counter(unwanted)
    kept = []
    for arg in reversed(args):
        if left[arg]:
            left[arg] -= 1
        else:
            kept.append(arg)
    return kept[::-1]


def saying(word: str, args: Iterable[str], *keys: str) -> list[str]:
    """Those with one of the keys that have the word in their list, as intel_iommu=on,sm_on has."""
    return [arg for arg in args if key(arg) in keys and word in value(arg).split(",")]


def clashes(ours: Sequence[str], others: Iterable[str]) -> list[str]:
    """Return those of the others that repeat or contradict one of ours."""
    topics = {topic(arg) for arg in ours} - REPEATABLE_KEYS
    return [arg for arg in others if arg in ours or topic(arg) in topics]


def on_topic(name: str, args: Iterable[str]) -> list[str]:
    return [arg for arg in args if topic(arg) == name]


def shared_topics(ours: Sequence[str], others: Sequence[str]) -> set[str]:
    """Return the topics on which the others already say all that we would."""
    topics = set(map(topic, ours)).intersection(map(topic, others))
    single = topics - REPEATABLE_KEYS
    said = {name for name in topics - single if set(on_topic(name, ours)).issubset(others)}
    return said | single.difference(differing(single, ours, others))


def combined(others: Sequence[str], ours: Sequence[str]) -> list[str]:
    """Return the command line that both make. What both say stands in it once."""
    shared = shared_topics(ours, others)
    return [*others, *(arg for arg in ours if topic(arg) not in shared)]


def replaced(ours: Sequence[str], others: Sequence[str]) -> list[str]:
    """Return those of the others whose place ours may take."""
    shared = shared_topics(ours, others)
    return [arg for arg in others if topic(arg) in shared and key(arg) in TAKEN_OVER]


def size_kb(text: str) -> int | None:
    match = re.fullmatch(r"(\d+)(?:([kmg])b?)?", text.lower())
    if not match:
        return None
    return int(match[1]) << _SHIFTS[match[2]] if match[2] else int(match[1]) >> 10


def size_bytes(text: str) -> int | None:
    """As the kernel reads an amount of memory."""
    match = re.fullmatch(r"(0x[\da-f]+|\d{1,20})(?:([kmgtpe])i?b?)?", text.lower())
    if not match:
        return None
    number = int(match[1], 16 if "x" in match[1] else 10)
    return number << 10 * " kmgtpe".index(match[2] or " ")


def size_text(kb: int) -> str:
    unit = next(unit for unit in "gmk" if kb % (1 << _SHIFTS[unit]) == 0)
    return f"{kb >> _SHIFTS[unit]}{unit.upper()}"


def hugepages(args: Iterable[str]) -> Hugepages:
    """A count belongs to the size before it, and the first word on a size wins."""
    default = size = None
    pages: dict[int | None, dict[int | None, int]] = {}
    for arg in args:
        if key(arg) == "default_hugepagesz" and default is None:
            default = size = size_kb(value(arg))
        elif key(arg) == "hugepagesz":
            size = size_kb(value(arg))
        elif key(arg) == "hugepages":
            entries = re.findall(r"(?:(\d+):)?(\d+)", value(arg))
            counts = {int(node) if node else None: int(count) for node, count in entries}
            pages.setdefault(size, {node: count for node, count in counts.items() if count})
    if default is not None and None in pages:
        pages[default] = pages.pop(None)
    return Hugepages(default, {size: counts for size, counts in pages.items() if counts})


def cpu_list(arg: str, last_cpu: int = cpuset.MAX_CPU) -> tuple[frozenset[str], CpuSet]:
    """Return the flags and the CPUs of an argument such as isolcpus=managed_irq,domain,2-N."""
    words = value(arg).replace("all", "0-N").replace("N", str(last_cpu)).split(",")
    flags = frozenset(word for word in words if word[:1].isalpha())
    cpus = cpuset.parse_kernel_list(",".join(word for word in words if word not in flags))
    if key(arg) == "isolcpus" and not flags:
        flags = frozenset({"domain"})
    return flags, cpus


def isolated_cpus(args: Iterable[str], last_cpu: int) -> CpuSet:
    """Return the CPUs that the scheduler does not balance. The flag managed_irq alone has none."""
    isolated: CpuSet = frozenset()
    for arg in args:
        if key(arg) == "isolcpus":
            # The kernel ignores a list that it cannot read, or that names CPUs it lacks.
            with contextlib.suppress(ValueError):
                flags, cpus = cpu_list(arg, last_cpu)
                if "domain" in flags and max(cpus) <= last_cpu:
                    isolated |= cpus
    return isolated


def differing(topics: Iterable[str], first: Sequence[str], second: Sequence[str]) -> list[str]:
    """Return the topics on which two command lines mean different things."""
    return sorted(name for name in set(topics) if _meaning(name, first) != _meaning(name, second))


def _meaning(name: str, args: Sequence[str]) -> object:
    if name == "hugepages":
        return hugepages(args)
    relevant = [arg for arg in args if key(arg) == name]
    if name in CPU_LIST_KEYS:
        with contextlib.suppress(ValueError):
            return [meant for meant, _ in groupby(map(cpu_list, relevant))]
    # To say the same again changes nothing.
    return [meant for meant, _ in groupby(map(value, relevant))]
