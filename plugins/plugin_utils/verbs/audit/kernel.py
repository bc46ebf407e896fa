"""Audit the kernel arguments of others, and what the running kernel has made of its own."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils.boot import cmdline
from ....module_utils.boot.cmdline import size_text
from ....module_utils.cpuset import to_text
from ...base.findings import Findings
from ...host.pools import asked_pools
from ...host.state import HostState
from ...host.surveys import Survey
from ...knobs.kernel_args import cpu_list_problem


def audit_kernel(state: HostState, findings: Findings) -> None:
    survey, kernel = state.survey, state.survey.kernel
    running = kernel.running_args or ()
    _check_arguments(survey, kernel.foreign_boot_args, "The boot entry", findings)
    if not set(running) <= {*kernel.foreign_boot_args, *kernel.own_boot_args}:
        _check_arguments(survey, running, "The running kernel's command line", findings)
    _check_granted_pages(survey, running, findings)
    _check_isolation(state, findings)


def _check_arguments(survey: Survey, args: Sequence[str], where: str, findings: Findings) -> None:
    problems = {arg: cpu_list_problem(survey, arg) for arg in args} | _page_problems(survey, args)
    for arg, problem in problems.items():
        if problem:
            findings.warning("kernel-arg-ignored", f"{where} has {arg}, which {problem}.")


def _page_problems(survey: Survey, args: Sequence[str]) -> dict[str, str]:
    problems = {}
    size = None
    sizes: set[int | None] = set()
    counted: set[int | None] = set()
    has_default = any(cmdline.key(arg) == "default_hugepagesz" for arg in args)
    for arg in args:
        key, value = cmdline.key(arg), cmdline.value(arg)
        if key in ("hugepagesz", "default_hugepagesz"):
            size = cmdline.size_kb(value)
            if survey.page_sizes_kb and size not in survey.page_sizes_kb:
                offered = ", ".join(map(size_text, survey.page_sizes_kb))
                problems[arg] = f"is no page size of this host. Choose from {offered}"
            elif key == "hugepagesz" and size in sizes:
                problems[arg] = "repeats a size, and the kernel keeps the first. Remove one"
            elif key == "hugepagesz" and counted == {None} and not has_default and size != 2048:
                problems[arg] = "follows its count, so that gives 2M pages. Put the size first"
            sizes |= {size} if key == "hugepagesz" else set()
        elif key == "hugepages":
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
    return problems


def _check_granted_pages(survey: Survey, running: Sequence[str], findings: Findings) -> None:
    for pool in asked_pools(survey, running):
        granted = {node: about.pages.get(pool.size_kb) for node, about in survey.nodes.items()}
        short = [
            f"{granted[node]} of {count} on node {node}"
            for node, count in pool.pages.items()
            if (granted[node] or 0) < count and granted[node] is not None
        ]
        # The kernel deals a plain total out in an order of its own.
        by_node = ":" in " ".join(arg for arg in running if cmdline.key(arg) == "hugepages")
        if short and (by_node or sum(filter(None, granted.values())) < sum(pool.pages.values())):
            findings.warning(
                "hugepages-short",
                f"The kernel has fewer pages of {size_text(pool.size_kb)} than it was asked for: "
                f"{', '.join(short)}. Ask for fewer there, or find what has resized the pool.",
            )


def _check_isolation(state: HostState, findings: Findings) -> None:
    survey = state.survey
    running = survey.isolated_by(survey.kernel.running_args or ())
    where = ", ".join(survey.kernel.isolcpus_files) or "the kernel command line"
    isolated = state.isolated or running
    if 0 in isolated:
        findings.warning(
            "cpu-zero-taken",
            f"isolcpus= in {where} has CPU 0, which the host needs. Leave its core out.",
        )
    if state.sets_known and isolated & state.floating:
        findings.warning(
            "isolated-cpus-shared",
            f"Unpinned guests may run on CPUs {to_text(isolated & state.floating)}, which "
            f"isolcpus= in {where} isolates, so they pile up on one CPU. Isolate the dedicated "
            "set only, and reboot.",
        )
