"""Isolation: keep the host's work off the dedicated CPUs, and judge isolated CPUs of any source."""

import contextlib
from collections.abc import Iterator, Mapping

from ...module_utils.boot import cmdline
from ...module_utils.cpuset import CpuSet, to_text
from ...module_utils.parameters import IRQAFFINITY, ISOLCPUS, NOHZ_FULL, RCU_NOCBS
from ..base.filters import NUMA
from ..base.findings import Findings
from ..host.audit import Audited
from ..host.context import Context
from ..host.state import HostState
from ..host.today import Offer, Today
from ..live import boot
from ..live.checks import Check, compared, drift, unknown
from ..live.subject import Subject
from ..variables import values
from ..variables.model import Intent, Variable
from .cpus.knob import CPUS
from .cpus.sets import CpuPlan
from .cpus.variables import wants_sets
from .kernel_args.knob import EXTRA
from .knob import Knob

ISOLATE = Variable(
    "novatune_isolate_cpus",
    values.boolean,
    "Keep the host's work off the dedicated set and C(novatune_pmd_cpus), with C(isolcpus), "
    "C(nohz_full), C(rcu_nocbs) and C(irqaffinity), as far as the kernel has them.",
    default=False,
)
MANAGED_IRQ_SINCE = (5, 6)
_TUNED = "TuneD's cpu-partitioning"


class Isolation(Knob[None]):
    variables = (ISOLATE,)
    checks = ("isolation",)

    def concerns_nova(self, intent: Intent) -> bool:
        return intent[ISOLATE]

    def plan(self, host: Context) -> None:
        if host.intent[ISOLATE]:
            _isolate(host, CPUS.of(host))

    def check(self, host: Context) -> None:
        _check_against_sets(host, CPUS.of(host))

    def audit(self, host: Audited) -> None:
        _audit(host.state, host.remarks)

    def adopt(self, host: Today) -> Iterator[Offer]:
        """Our switch brings four arguments. Whoever has fewer, or others, keeps just those."""
        rows = (ISOLCPUS, NOHZ_FULL, RCU_NOCBS, IRQAFFINITY)
        if args := [arg for row in rows for arg in dict.fromkeys(host.args(row.name))]:
            if host.running.dedicated:
                yield Offer("the isolation", {ISOLATE: True})
            yield Offer("the isolation", {EXTRA: args})

    def verify(self, plan: None, host: Subject) -> Iterator[Check]:
        return _compare(host)


def _isolate(context: Context, cpus: CpuPlan) -> None:
    kernel, findings = context.survey.kernel, context.findings
    isolated = cpus.dedicated | cpus.switch
    if not isolated:
        findings.warning(
            "no-dedicated-cpus",
            "novatune_isolate_cpus is true, but no dedicated set is known, so nothing is "
            "isolated. Set novatune_dedicated_percent, or unset novatune_isolate_cpus.",
        )
        return

    if context.survey.cpus <= isolated:
        findings.refuse(
            "variables-conflict",
            "novatune_isolate_cpus is true and every CPU is dedicated, so none would be left for "
            "the host's own work. Take CPU 0's core out of the dedicated set, or unset "
            "novatune_isolate_cpus.",
        )

    # A flag that the kernel lacks makes it drop the whole argument, so none is used on a guess.
    flags = "managed_irq,domain," if (kernel.version or ()) >= MANAGED_IRQ_SINCE else ""
    context.set(ISOLCPUS, flags + to_text(isolated))
    for argument, supported in ((NOHZ_FULL, kernel.nohz_full), (RCU_NOCBS, kernel.rcu_nocbs)):
        if supported is False:
            findings.note(
                "isolation-partial",
                f"The kernel was built without {argument.name}, so that argument is left out. "
                "Boot a kernel that has it for the lowest latency.",
            )
        else:
            context.set(argument, to_text(isolated))
    context.set(IRQAFFINITY, to_text(context.survey.cpus - isolated))
    if cpus.dedicated:
        context.scheduler_filters.append(NUMA)


def _check_against_sets(context: Context, cpus: CpuPlan) -> None:
    """The kernel balances nothing across isolated CPUs, so shared guests pile up on one."""
    survey, findings = context.survey, context.findings
    ours = survey.isolated_by(context.kernel_args)
    foreign = survey.isolated_by(survey.kernel.foreign_boot_args)
    running = survey.isolated_by(survey.kernel.running_args or ())
    if 0 in ours:
        findings.error(
            "cpu-zero-taken",
            f"CPUs {to_text(ours)} would be isolated, but the kernel always does some of its own "
            "work on CPU 0. Leave CPU 0's core out of the isolated CPUs.",
        )
    sources = {"the planned kernel arguments": ours}
    if ours or wants_sets(context.intent):
        where = ", ".join(survey.kernel.isolcpus_files) or "the boot entry"
        sources[f"an isolcpus= that is not ours, in {where}"] = foreign
    for source, isolated in sources.items():
        if isolated & cpus.shared:
            findings.error(
                "isolated-cpus-shared",
                f"CPUs {to_text(isolated & cpus.shared)} are in the shared set and isolated by "
                f"{source}, so shared guests would pile up on one CPU. Remove that argument: "
                "novatune_isolate_cpus isolates the dedicated CPUs only.",
            )

    floating = cpus.legacy or cpus.shared or (frozenset() if cpus.dedicated else survey.cpus)
    if ours & floating - cpus.shared:
        first_core = next((core for core in survey.cores or () if 0 in core), frozenset({0}))
        remedy = f"novatune_cpu_dedicated_set to {to_text(ours & floating)}"
        if rest := floating - ours - first_core:
            remedy = f"novatune_cpu_shared_set to {to_text(rest)}"
        findings.warning(
            "isolated-cpus-shared",
            f"CPUs {to_text(ours & floating)} would be isolated, and no CPU set keeps unpinned "
            f"guests off them, so those guests could pile up on one CPU. Set {remedy}, or use "
            "novatune_isolate_cpus in place of that argument.",
        )
    elif lingering := (running - foreign - ours) & floating:
        findings.warning(
            "isolated-cpus-shared",
            f"CPUs {to_text(lingering)} are for unpinned guests, but stay isolated until the next "
            "boot, so those guests could pile up on one CPU. Reboot before Kolla deploys this "
            "host.",
        )


def _audit(state: HostState, findings: Findings) -> None:
    survey = state.survey
    running = survey.isolated_by(survey.kernel.running_args or ())
    where = ", ".join(survey.kernel.isolcpus_files) or "the kernel command line"
    isolated = state.isolated or running
    if 0 in isolated:
        findings.warning(
            "cpu-zero-taken",
            f"isolcpus= in {where} has CPU 0, where the kernel always does some of its own work. "
            "Leave CPU 0's core out of that list.",
        )
    if state.sets_known and isolated & state.floating:
        findings.warning(
            "isolated-cpus-shared",
            f"Unpinned guests may run on CPUs {to_text(isolated & state.floating)}, which "
            f"isolcpus= in {where} isolates, so they pile up on one CPU. Isolate the dedicated "
            "set only, and reboot.",
        )


def _compare(host: Subject) -> Iterator[Check]:
    """Each mechanism shows its CPUs in a place of its own."""
    shown, cpus = host.live.isolation, host.tuning.survey.cpus
    planned = _asked_of_the_kernel(host)
    cause = boot.pending(host, *planned) or drift(
        "The kernel was asked for the planned CPUs. See dmesg, and look for what sets the masks."
    )
    housekeeping = shown["tuned"]
    if not planned and housekeeping and host.planned.dedicated and host.tuning.concerns_nova:
        # It leaves the file `isolated` empty, and moves the kernel's work away with masks.
        planned = {_TUNED: cpus - housekeeping}
        workqueue = shown["workqueue"]
        shown = {_TUNED: None if workqueue is None else cpus - workqueue}
        cause = drift("The workqueue mask is not that of tuned.non_isolcpus. Run tuned-adm verify.")
    if not planned:
        return
    live = {name: found & cpus for name in planned if (found := shown[name]) is not None}
    unread = [name for name in planned if name not in live]
    if unread and all(live[name] == planned[name] for name in live):
        yield unknown("isolation", _text(planned), f"the kernel does not show {', '.join(unread)}")
    else:
        yield compared("isolation", _text(planned), _text(live), cause)


def _asked_of_the_kernel(host: Subject) -> dict[str, CpuSet]:
    """rcu_nocbs shows nowhere but on the command line."""
    survey, asked = host.tuning.survey, {}
    last_cpu = max(survey.online | survey.offline, default=0)
    for arg in host.tuning.kernel_args:
        name = cmdline.key(arg)
        if name == "isolcpus":
            asked[name] = host.planned.isolated & survey.cpus
        elif name in ("nohz_full", "irqaffinity"):
            with contextlib.suppress(ValueError):
                cpus = cmdline.cpu_list(arg, last_cpu)[1] & survey.cpus
                # The boot CPU keeps its tick, and always takes interrupts.
                asked[name] = cpus - {0} if name == "nohz_full" else cpus | {0}
    return asked


def _text(mechanisms: Mapping[str, CpuSet]) -> str:
    return "; ".join(f"{name}: {to_text(cpus) or 'none'}" for name, cpus in mechanisms.items())


ISOLATION = Isolation()
