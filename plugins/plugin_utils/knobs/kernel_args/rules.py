"""The rules for a command line, whoever has written it.

A message quotes an argument whole or by its name, so that a vaulted one can be masked.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ....module_utils.boot import cmdline, effects, known
from ....module_utils.boot.cmdline import key, size_text
from ....module_utils.cpuset import CpuSet, to_text
from ...host.surveys import Survey

# Before this, the kernel kept one set of housekeeping CPUs for isolcpus and nohz_full.
SEPARATE_ISOLATION_SINCE = (5, 18)
# APIC ids have gaps, so a host with more CPUs than this may have one above 255.
_FEW_CPUS = 128
_GIGANTIC_KB = 1 << 20
_ISOLCPUS_FLAGS = frozenset({"domain", "managed_irq", "nohz"})


class Problem(NamedTuple):
    arg: str
    kind: Literal["fatal", "unreadable", "ignored"]
    text: str
    """Goes on from "which"."""


def problems(survey: Survey, args: Sequence[str]) -> Iterator[Problem]:
    for arg in args:
        if cmdline.is_masked(arg):
            continue
        if consequence := effects.fatal(arg) or _device_taken(survey, arg):
            yield Problem(arg, "fatal", f"{consequence}. Remove it")
        elif name := effects.right_name(key(arg)):
            yield Problem(arg, "ignored", f"the kernel ignores. The name is spelt {name}")
        elif word := effects.right_value(arg):
            yield Problem(arg, "ignored", f"has a word that the kernel ignores. Write {word}")
        elif text := _cpu_list_problem(survey, arg):
            yield Problem(arg, "unreadable", text)
    yield from _isolation_problems(survey, args)
    for arg, text in _page_problems(survey, args).items():
        yield Problem(arg, "ignored", text)


def upsets(survey: Survey, arg: str, *, sets: bool, pages: bool, reserve: bool) -> bool:
    """Whether the next boot changes what these were made for, which is the running machine."""
    if survey.kernel.runs_with(arg):
        return False
    if cmdline.disables_smt(arg):
        return (sets or pages) and any(len(core) > 1 for core in survey.cores or ())
    if cmdline.takes_high_cpus(arg):
        return (sets or pages) and len(survey.present) > _FEW_CPUS
    # The first two can also leave a node's CPUs without memory, or put them on another node.
    if key(arg) in ("mem", "numa") or cmdline.changes_cpus(arg):
        return sets or pages or (reserve and key(arg) == "mem")
    return cmdline.changes_topology(arg) and (pages or reserve)


def _device_taken(survey: Survey, arg: str) -> str:
    """These take every device with an ID from its driver. A host that runs so has got by."""
    pci = survey.pci
    if key(arg) not in known.BIND_DEVICES or pci is None or survey.kernel.runs_with(arg):
        return ""
    entries = cmdline.value(arg).lower().replace("0x", "").split(",")
    ids = {":".join(part.zfill(4) for part in entry.split(":")[:2]) for entry in entries}
    for address, why in pci.needed.items():
        if address in pci.devices and pci.devices[address].id in ids:
            return f"takes {address} from the host at boot, and that device {why}"
    return ""


def _cpu_list_problem(survey: Survey, arg: str) -> str:
    # rcu_nocbs alone lets CPUs be offloaded later.
    if key(arg) not in cmdline.CPU_LIST_KEYS or arg == "rcu_nocbs":
        return ""
    present = survey.present
    try:
        flags, cpus = cmdline.cpu_list(arg, max(present, default=0))
    except ValueError:
        return "the kernel cannot read. Write a list of CPUs such as 2-15,18-31"
    if cpus - present:
        return f"the kernel would ignore. Name only CPUs that the host has: {to_text(present)}"
    if "nohz" in flags and not survey.kernel.nohz_full:
        return "a kernel without NO_HZ_FULL drops altogether. Use nohz_full= instead of that flag"
    return ""


def _isolation_problems(survey: Survey, args: Sequence[str]) -> Iterator[Problem]:
    kernel = survey.kernel
    # Enterprise Linux 9 has much of later kernels.
    has_one_set = (kernel.version or SEPARATE_ISOLATION_SINCE) < SEPARATE_ISOLATION_SINCE and (
        ".el9" not in (kernel.release or "")
    )
    taken: list[tuple[str, frozenset[str], CpuSet]] = []
    for arg in args:
        if key(arg) not in ("isolcpus", "nohz_full") or _cpu_list_problem(survey, arg):
            continue
        flags, cpus = cmdline.cpu_list(arg, max(survey.present, default=0))
        flags = flags or frozenset({"nohz"})
        rivals = [first for first, same, set_ in taken if set_ != cpus and same & flags]
        if key(arg) == "nohz_full" and kernel.nohz_full is False:
            yield Problem(arg, "ignored", "this kernel was built without. Remove it")
        elif flags - _ISOLCPUS_FLAGS:
            text = "has a flag that the kernel does not know. It has domain and managed_irq"
            yield Problem(arg, "ignored", text)
        elif rivals:
            yield Problem(arg, "ignored", f"the kernel drops after {rivals[0]}. Keep one of them")
        elif has_one_set and taken and taken[0][2] != cpus:
            yield Problem(
                arg,
                "ignored",
                f"kernel {kernel.release} drops, because {taken[0][0]} comes first with other "
                "CPUs. Give both the same CPUs, or boot kernel 5.18 or later",
            )
        else:
            taken.append((arg, flags, cpus))


def _page_problems(survey: Survey, args: Sequence[str]) -> dict[str, str]:
    problems = {}
    size = None
    sizes: set[int | None] = set()
    counted: set[int | None] = set()
    has_default = any(key(arg) == "default_hugepagesz" for arg in args)
    for arg in args:
        name, value = key(arg), cmdline.value(arg)
        if name in ("hugepagesz", "default_hugepagesz"):
            size = cmdline.size_kb(value)
            if survey.page_sizes_kb and size not in survey.page_sizes_kb:
                offered = ", ".join(map(size_text, survey.page_sizes_kb))
                problems[arg] = f"is no page size of this host. Choose from {offered}"
            elif name == "hugepagesz" and size in sizes:
                problems[arg] = "repeats a size, and the kernel keeps the first. Remove one"
            elif name == "hugepagesz" and counted == {None} and not has_default and size != 2048:
                problems[arg] = "follows its count, so that gives 2M pages. Put the size first"
            sizes |= {size} if name == "hugepagesz" else set()
        elif name == "hugepages":
            nodes = {part.partition(":")[0] for part in value.split(",") if ":" in part}
            if size in counted:
                problems[arg] = (
                    "is a second count for one size, and the kernel keeps the first. Remove one"
                )
            elif missing := nodes - set(map(str, survey.nodes)):
                problems[arg] = (
                    f"names node {min(missing)}, so the kernel allocates none of those pages. "
                    f"Choose from nodes {', '.join(map(str, survey.nodes))}"
                )
            counted.add(size)
        elif name == "hugetlb_cma" and _GIGANTIC_KB in cmdline.hugepages(args).pages:
            problems[arg] = "makes the kernel skip the 1G pages that the boot asks for. Remove it"
    return problems
