"""The kernel arguments of a host, as far as its kernel supports them."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ....module_utils.boot import cmdline
from ....module_utils.boot.cmdline import size_text
from ....module_utils.cpuset import to_text
from ...host.context import Context
from ...host.pools import Pool
from ..cpus.sets import CpuPlan
from ..kernel_args import check_extra_args, check_isolation, check_next_topology

PAGES_PER_NODE_SINCE = (5, 16)
# Until then, the kernel took the number of nodes for the highest node id.
SPARSE_NODES_SINCE = (5, 19)
MANAGED_IRQ_SINCE = (5, 6)
# What is left is for the distribution's own arguments.
MAX_LENGTH = cmdline.MAX_LENGTH - 512


def plan_kernel_args(context: Context, cpus: CpuPlan, pools: Sequence[Pool]) -> list[str]:
    intent = context.intent
    args = _hugepage_args(context, [pool for pool in pools if pool.pages])
    if intent.transparent_hugepages:
        args.append(f"transparent_hugepage={intent.transparent_hugepages}")
    if intent.isolate_cpus:
        args += _isolation_args(context, cpus)
    check_extra_args(context, args)
    args += intent.kernel_args
    check_next_topology(context, cpus)
    check_isolation(context, cpus, args)

    if len(" ".join(args)) > MAX_LENGTH:
        context.findings.error(
            "cmdline-too-long",
            f"The kernel arguments have {len(' '.join(args))} characters, and beyond {MAX_LENGTH} "
            "the command line may be cut off. Use CPU sets with fewer ranges, or fewer arguments.",
        )
    return args


def _hugepage_args(context: Context, pools: Sequence[Pool]) -> list[str]:
    """Each count follows its size. In the other order the kernel silently takes 2M."""
    args = [f"default_hugepagesz={size_text(pool.size_kb)}" for pool in pools[:1]]
    for pool in pools:
        args += [f"hugepagesz={size_text(pool.size_kb)}", f"hugepages={_counts(context, pool)}"]
    return args


def _counts(context: Context, pool: Pool) -> str:
    survey, findings = context.survey, context.findings
    release, version = survey.kernel.release, _version(context)
    per_node = ",".join(f"{node}:{count}" for node, count in pool.pages.items())
    sparse = max(pool.pages) >= len(survey.nodes)
    needed = SPARSE_NODES_SINCE if sparse else PAGES_PER_NODE_SINCE
    needed_text = ".".join(map(str, needed))
    on_power = survey.processor.family == "power"
    too_old = version is not None and version < needed

    # Any kernel deals a plain total out evenly over the nodes that have memory.
    counts = [pool.pages.get(node, 0) for node, about in survey.nodes.items() if about.mem_kb]
    if len(survey.nodes) == 1 or ((too_old or on_power) and len(set(counts)) == 1):
        return str(sum(pool.pages.values()))

    even = f"give every node with memory the same number (now {per_node})"
    if on_power:
        findings.error(
            "hugepages-per-node-unsupported",
            f"On POWER the kernel ignores hugepages per node. In novatune_hugepages, {even}.",
        )
    elif too_old and not re.search(r"\.el9", release or ""):
        findings.error(
            "kernel-too-old",
            f"Kernel {release} cannot allocate hugepages per node, which needs {needed_text}. "
            f"Boot a newer kernel and survey again, or in novatune_hugepages {even}.",
        )
    elif too_old or version is None:
        findings.note(
            "survey-unknown",
            f"Hugepages per node need kernel {needed_text} or a backport, and whether kernel "
            f"{release or 'unknown'} has them is unknown. Count the pages after the first reboot.",
        )
    return per_node


def _isolation_args(context: Context, cpus: CpuPlan) -> list[str]:
    kernel, findings = context.survey.kernel, context.findings
    if not cpus.dedicated:
        findings.warning(
            "no-dedicated-cpus",
            "novatune_isolate_cpus is true, but no dedicated set is known, so nothing is isolated. "
            "Set novatune_dedicated_percent, or unset it.",
        )
        return []

    dedicated = to_text(cpus.dedicated)
    # A flag that the kernel lacks makes it drop the whole argument, so none is used on a guess.
    flags = "managed_irq,domain," if (_version(context) or ()) >= MANAGED_IRQ_SINCE else ""
    args = [f"isolcpus={flags}{dedicated}"]
    for name, supported in (("nohz_full", kernel.nohz_full), ("rcu_nocbs", kernel.rcu_nocbs)):
        if supported is False:
            findings.note(
                "isolation-partial",
                f"The kernel was built without {name}, so that argument is left out. "
                "Boot a kernel that has it for the lowest latency.",
            )
        else:
            args.append(f"{name}={dedicated}")
    return [*args, f"irqaffinity={to_text(context.survey.cpus - cpus.dedicated)}"]


def _version(context: Context) -> tuple[int, ...] | None:
    match = re.match(r"(\d+)\.(\d+)", context.survey.kernel.release or "")
    return tuple(map(int, match.groups())) if match else None
