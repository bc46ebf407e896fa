"""Further kernel arguments: the operator's own list, and the rules for the whole command line."""

from collections.abc import Sequence

from ...module_utils.boot import cmdline
from ...module_utils.boot.cmdline import size_text
from ...module_utils.cpuset import to_text
from ..base.findings import Findings
from ..host.audit import Audited
from ..host.context import Context
from ..host.surveys import Survey
from ..variables.model import Intent, Variable
from ..variables.values import as_list
from .cpus.knob import CPUS
from .knob import Knob
from .memory.variables import HUGEPAGES, RESERVE

# What is left is for the distribution's own arguments.
MAX_LENGTH = cmdline.MAX_LENGTH - 512
_BOOT_KEYS = frozenset({"BOOT_IMAGE", "init", "initrd", "rdinit", "ro", "root", "rootfstype", "rw"})


def _arguments(value: object) -> tuple[str, ...]:
    entries = as_list(value)
    if not all(isinstance(entry, str) for entry in entries):
        raise ValueError("write a list of arguments, such as [iommu=pt, nosoftlockup]")
    args = [arg for entry in entries for arg in str(entry).split()]
    for arg in args:
        if not cmdline.is_safe(arg):
            raise ValueError(
                f"GRUB or the shell would interpret {arg!r}; begin with a letter, and use "
                "letters, digits and . , : = / @ + % ! ^ - _ only"
            )
    return tuple(dict.fromkeys(args))


EXTRA = Variable(
    "novatune_kernel_args", _arguments, "A list of further kernel arguments.", default=[]
)


class KernelArgs(Knob[None]):
    variables = (EXTRA,)
    effects = (("kernel-arg-ignored", "no effect"),)
    result = "novatune_kernel_cmdline_result"

    def concerns_nova(self, intent: Intent) -> bool:
        return any(
            cmdline.key(arg) == "isolcpus" or cmdline.changes_topology(arg) for arg in intent[EXTRA]
        )

    def plan(self, host: Context) -> None:
        # The operator's own words, and so the only ones that need no row in the table.
        host.kernel_args += host.intent[EXTRA]

    def check(self, host: Context) -> None:
        _check_extra_args(host)
        _check_next_topology(host)
        if (length := len(" ".join(host.kernel_args))) > MAX_LENGTH:
            host.findings.error(
                "cmdline-too-long",
                f"The kernel arguments have {length} characters, and beyond {MAX_LENGTH} the "
                "command line may be cut off. Use CPU sets with fewer ranges, or fewer arguments.",
            )

    def audit(self, host: Audited) -> None:
        survey, kernel = host.state.survey, host.state.survey.kernel
        running = kernel.running_args or ()
        _audit(survey, kernel.foreign_boot_args, "The boot entry", host.remarks)
        if not set(running) <= {*kernel.foreign_boot_args, *kernel.own_boot_args}:
            _audit(survey, running, "The running kernel's command line", host.remarks)


def _check_extra_args(context: Context) -> None:
    extra = context.intent[EXTRA]
    derived = cmdline.without(context.kernel_args, extra)
    for index, arg in enumerate(extra):
        clashing = cmdline.clashes([arg], [*derived, *extra[:index]])
        if cmdline.key(arg) in cmdline.HUGEPAGE_KEYS:
            problem = "would escape the checks on memory. Use novatune_hugepages"
        elif cmdline.key(arg) in _BOOT_KEYS:
            problem = "decides whether the host boots at all. Leave it to the distribution"
        elif clashing:
            problem = f"competes with {clashing[0]}. Keep one of them"
        else:
            problem = _cpu_list_problem(context.survey, arg)
        if problem:
            context.findings.error(
                "kernel-arg-invalid", f"novatune_kernel_args has {arg}, which {problem}."
            )


def _check_next_topology(context: Context) -> None:
    """The plan is made for the running machine, and the next boot must bring the same."""
    intent, survey, cpus = context.intent, context.survey, CPUS.of(context)
    placed = any((cpus.shared, cpus.dedicated, cpus.legacy, intent[HUGEPAGES]))
    has_smt = any(len(core) > 1 for core in survey.cores or ())
    sources = {
        "novatune_kernel_args": intent[EXTRA],
        "The next boot entry": survey.kernel.foreign_boot_args,
    }
    for source, args in sources.items():
        for arg in filter(cmdline.changes_topology, args):
            matters = placed or (cmdline.key(arg) == "mem" and intent[RESERVE] is not None)
            in_force = survey.kernel.runs_with(arg)
            if matters and not in_force and (has_smt or not cmdline.disables_smt(arg)):
                context.findings.error(
                    "topology-changing",
                    f"{source} has {arg}, which will change the CPUs or memory that this plan is "
                    "made for. Boot with it while the host has no CPU sets and no hugepages, and "
                    "survey again.",
                )


def _cpu_list_problem(survey: Survey, arg: str) -> str:
    if cmdline.key(arg) not in cmdline.CPU_LIST_KEYS:
        return ""
    present = survey.present
    try:
        flags, cpus = cmdline.cpu_list(arg, max(present, default=0))
    except ValueError as error:
        return f"the kernel cannot read: {error}"
    if cpus - present:
        return f"the kernel would ignore. Name only CPUs that the host has: {to_text(present)}"
    if "nohz" in flags:
        return "a kernel without NO_HZ_FULL drops altogether. Use nohz_full= instead of that flag"
    return ""


def _audit(survey: Survey, args: Sequence[str], where: str, findings: Findings) -> None:
    problems = {arg: _cpu_list_problem(survey, arg) for arg in args} | _page_problems(survey, args)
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


KERNEL_ARGS = KernelArgs()
