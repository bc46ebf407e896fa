"""Further kernel arguments: the operator's own list, and the whole command line's check."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from ....module_utils.boot import cmdline, effects
from ....module_utils.boot.cmdline import key
from ....module_utils.parameters import DEDICATED_SET, KERNEL, PIN_SET, SHARED_SET, names
from ...base.findings import Findings, Severity
from ...host import nova_options
from ...host.audit import Audited
from ...host.context import Context
from ...host.surveys import Kernel
from ...kolla.overlays import compute_files
from ...variables.model import Intent, Variable
from ...variables.values import as_list
from ..cpus.knob import CPUS
from ..knob import Knob
from ..memory.variables import HUGEPAGES, RESERVE
from .rules import Problem, problems, upsets

# What is left is for the distribution's own arguments.
MAX_LENGTH = cmdline.MAX_LENGTH - 512
_ENTRY = "The boot entry"
_POOL_SYSCTLS = ("sysctl.vm.nr_hugepages", "sysctl.vm.nr_hugepages_mempolicy")


class Arguments(tuple[str, ...]):
    split: Sequence[Sequence[str]] = ()
    """Runs of them that were meant as one. Whether that refuses a host depends on its entry."""


def _arguments(value: object) -> Arguments:
    entries = as_list(value)
    split = effects.split_at_commas(map(str, entries))
    if not all(isinstance(entry, str) for entry in entries):
        if split and any(isinstance(entry, int | float) for entry in entries):
            raise ValueError(f"YAML splits a list at every comma; write {_quoted(split[0])}")
        raise ValueError('write a list of arguments, such as [iommu=pt, "console=ttyS0,115200"]')
    args = Arguments(dict.fromkeys(arg for entry in entries for arg in str(entry).split()))
    args.split = split
    for arg in args:
        if not cmdline.is_safe(arg):
            raise ValueError(
                f"GRUB or the shell would interpret {arg.partition('=')[0]}; begin with a letter, "
                "and use letters, digits and . , : = / @ + % ! ^ - _ only"
            )
    return args


def _quoted(run: Sequence[str]) -> str:
    return f'"{",".join(run)}", with the quotes'


EXTRA = Variable(
    "novatune_kernel_args",
    _arguments,
    "A list of further kernel arguments. Put one that has a comma in quotes.",
    default=[],
)


class KernelArgs(Knob[tuple[str, ...]]):
    """Its plan is how the change of the command line could hurt guests."""

    variables = (EXTRA,)
    result = "novatune_kernel_cmdline_result"

    def concerns_nova(self, intent: Intent) -> bool:
        return any(
            key(arg) == "isolcpus" or cmdline.changes_topology(arg) or cmdline.takes_high_cpus(arg)
            for arg in intent[EXTRA]
        )

    def plan(self, host: Context) -> tuple[str, ...]:
        # The operator's own words, and so the only ones that need no row in the table.
        host.kernel_args += host.intent[EXTRA]
        return tuple(_risks(host.survey.kernel, host.kernel_args))

    def disruptions(self, plan: tuple[str, ...]) -> tuple[str, ...]:
        return plan

    def check(self, host: Context) -> None:
        _check_extra_args(host)
        _check_line(host)
        _check_rivals(host)
        _check_next_topology(host)
        if (length := len(" ".join(host.kernel_args))) > MAX_LENGTH:
            host.findings.error(
                "cmdline-too-long",
                f"The kernel arguments have {length} characters, and beyond {MAX_LENGTH} the "
                "command line may be cut off. Use CPU sets with fewer ranges, or fewer arguments.",
            )

    def audit(self, host: Audited) -> None:
        state, survey, kernel = host.state, host.state.survey, host.state.survey.kernel
        # Not the remarks, which would keep quiet about others' arguments once ours have a finding.
        findings, theirs = host.plan.findings, _of_others(kernel)
        judged = host.plan.tuning.kernel_args if host.plan.tuning else host.plan.intent[EXTRA]
        for problem in problems(survey, cmdline.combined(theirs, state.own_args)):
            # The audit of nesting names a bad value of that.
            if problem.arg not in judged and key(problem.arg) != "kvm_amd.nested":
                _warn(findings, _ENTRY, problem)
        single = (
            names(KERNEL)
            - names(KERNEL, "names")
            - cmdline.HUGEPAGE_KEYS
            - {"isolcpus", "nohz_full"}
        )
        for first, arg in pairwise(sorted(theirs, key=key)):
            if key(first) == key(arg) and key(arg) in single and first != arg:
                _warn(findings, _ENTRY, Problem(arg, "ignored", _competes(first)))
        if kernel.running_args is None:
            host.remarks.note(
                "survey-unknown",
                "The survey could not read /proc/cmdline, so no kernel argument counts as in "
                "force. Survey again, as a user who can read it.",
            )
        running = kernel.running_args or ()
        if not set(running) <= {*kernel.foreign_boot_args, *kernel.own_boot_args}:
            for problem in problems(survey, running):
                _warn(findings, "The running kernel's command line", problem)
        sets = bool(state.shared or state.dedicated or state.legacy)
        for arg in (*kernel.foreign_boot_args, *state.own_args):
            if upsets(survey, arg, sets=sets, pages=bool(state.pages), reserve=False):
                _report_topology(host.remarks, "warning", "The next boot entry", arg)


def _of_others(kernel: Kernel) -> list[str]:
    shown = kernel.foreign_boot_args
    return [*shown, *(arg for arg in kernel.suspect_boot_args or () if arg not in shown)]


def _risks(kernel: Kernel, args: Sequence[str]) -> Iterator[str]:
    coming, going = effects.risky_changes(kernel.own_boot_args, args)
    for arg in coming:
        if kernel.runs_with(arg):
            continue
        if cmdline.disables_smt(arg):
            yield f"{arg} can switch off the second thread of every core"
        # Staging words those that change the machine in another way.
        elif not cmdline.changes_topology(arg):
            yield f"{arg} is not known to be harmless, and needs the trial boot of a rollout"
    for name in dict.fromkeys(map(key, going)):
        # An entry that has never booted is no safer than one without that argument.
        if name not in (*kernel.pending_topics, *map(key, coming)):
            yield f"the host or its guests may need the kernel argument {name} as it is"


def _competes(other: str) -> str:
    return f"competes with {other}. Keep one of them"


def _check_extra_args(context: Context) -> None:
    """What only our own list may not have."""
    extra, kernel = context.intent[EXTRA], context.survey.kernel
    derived = cmdline.without(context.kernel_args, extra)
    for run in extra.split:
        written = all(map(kernel.has_written, run))
        apart = f" If you mean two, put {run[1]} first." if key(run[1]) in effects.NAMES else ""
        context.findings.add(
            "warning" if written else "error",
            "kernel-arg-ignored" if written else "kernel-arg-invalid",
            f"{EXTRA.name} has {' and '.join(run)} as separate arguments, since YAML splits a list "
            f"at every comma. Write {_quoted(run)}.{apart}",
        )
    for index, arg in enumerate(extra):
        clashing = cmdline.clashes([arg], [*derived, *extra[:index]])
        consequence = effects.installed(arg)
        # What an earlier release has written is not refused. If it has booted, it does boot.
        written = kernel.has_written(arg)
        if key(arg) in cmdline.HUGEPAGE_KEYS or key(arg).replace("/", ".") in _POOL_SYSCTLS:
            problem = "would bypass the checks on memory. Use novatune_hugepages instead"
        elif consequence and not kernel.runs_with(arg):
            problem = (
                f"{consequence}. Remove it here, and set it with the tool that installs the host"
            )
        elif kernel.nohz_full and key(arg) == "isolcpus" and "nohz," in arg:
            problem = "a later kernel without NO_HZ_FULL would drop. Use nohz_full= for that flag"
        elif clashing:
            problem, written = _competes(clashing[0]), False
        else:
            continue
        context.findings.add(
            "warning" if written else "error",
            "kernel-arg-invalid",
            f"{EXTRA.name} has {arg}, which {problem}.",
        )


def _check_line(context: Context) -> None:
    kernel, extra = context.survey.kernel, context.intent[EXTRA]
    pieces = {word for run in extra.split for word in run}
    ours = [arg for arg in context.kernel_args if arg not in pieces]
    # `tune` refuses to write beside arguments of others on the same topic.
    theirs = cmdline.without(_of_others(kernel), cmdline.clashes(ours, _of_others(kernel)))
    for problem in problems(context.survey, [*theirs, *ours]):
        arg, where = problem.arg, EXTRA.name if problem.arg in extra else "The plan"
        if arg not in ours or (arg in extra and key(arg) in cmdline.HUGEPAGE_KEYS):
            continue
        if problem.kind == "ignored" or kernel.has_written(arg):
            _warn(context.findings, where, problem)
        else:
            context.findings.error(
                "kernel-arg-invalid", f"{where} has {arg}, which {problem.text}."
            )


def _check_rivals(context: Context) -> None:
    """Better now than in a rollout, once the host is drained."""
    ours, theirs = context.kernel_args, context.survey.kernel.foreign_boot_args
    shared = cmdline.shared_topics(ours, theirs)
    if rivals := [arg for arg in cmdline.clashes(ours, theirs) if cmdline.topic(arg) not in shared]:
        planned = " ".join(cmdline.clashes(rivals, ours))
        context.findings.warning(
            "boot-argument-conflict",
            f"Another file gives the next boot `{' '.join(rivals)}`, and the plan has `{planned}`, "
            "so tune would stop. Set the variables to what that file says and run tune, which "
            "takes those arguments over. Or drain the host and remove them. Then survey again.",
        )


def _warn(findings: Findings, where: str, problem: Problem) -> None:
    text = f"{where} has {problem.arg}, which {problem.text}."
    if problem.kind == "fatal":
        findings.warning("kernel-arg-fatal", text)
    else:
        findings.warning("kernel-arg-ignored", text)


def _check_next_topology(context: Context) -> None:
    intent, survey, cpus = context.intent, context.survey, CPUS.of(context)
    sets = bool(cpus.shared or cpus.dedicated or cpus.legacy)
    pages, reserve = bool(intent[HUGEPAGES]), intent[RESERVE] is not None
    sources = {EXTRA.name: intent[EXTRA], "The next boot entry": survey.kernel.foreign_boot_args}
    for source, args in sources.items():
        for arg in args:
            if upsets(survey, arg, sets=sets, pages=pages, reserve=reserve):
                stays = survey.kernel.has_written(arg) and _keeps_sets_and_pages(context)
                _report_topology(context.findings, "warning" if stays else "error", source, arg)


def _keeps_sets_and_pages(context: Context) -> bool:
    cpus, own = CPUS.of(context), context.survey.kernel.own_boot_args
    merged = context.tree.merge(compute_files(context.name), context.variables)
    values, _ = nova_options.read_all(merged)
    planned = {SHARED_SET: cpus.shared, DEDICATED_SET: cpus.dedicated, PIN_SET: cpus.legacy}
    same_sets = all(values[option] == members for option, members in planned.items())
    return same_sets and not cmdline.differing(["hugepages"], own, context.kernel_args)


def _report_topology(findings: Findings, severity: Severity, source: str, arg: str) -> None:
    findings.add(
        severity,
        "topology-changing",
        f"{source} has {arg}, which will change the CPUs or memory that the host is tuned for. "
        "The planned CPU sets, hugepages or reserves might then not fit. Remove the argument. To "
        "keep it, first boot the host with it while those variables are unset, and then survey "
        "again and set them.",
    )


KERNEL_ARGS = KernelArgs()
