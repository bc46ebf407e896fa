"""The polling CPUs of OVS-DPDK. The CPU sets leave them free, and the operator moves the switch."""

from collections.abc import Iterator
from typing import Any

from ....module_utils import cpuset
from ....module_utils.boot import cmdline
from ....module_utils.cpuset import CpuSet, to_text
from ....module_utils.hardware.switch import KOLLAS_FILE
from ....module_utils.parameters import IRQAFFINITY
from ...host.audit import Audited
from ...host.context import Context
from ...host.surveys import Switch
from ...host.today import Offer, Today
from ...live.checks import Check, drift, judged, unknown
from ...live.subject import Subject
from ..kernel_args.knob import EXTRA
from ..knob import Knob
from .variables import POLLING_CPUS

_KOLLAS_DEFAULT: CpuSet = frozenset({1})
_UNWRITTEN = (
    "The plan mends that once it is written. Mend the host's errors, or run "
    "novatune.compute.rollout if it is staged."
)


class Polling(Knob[CpuSet]):
    variables = (POLLING_CPUS,)
    checks = ("pmd-cpus",)

    def plan(self, host: Context) -> CpuSet:
        cpus, switch = host.intent[POLLING_CPUS], host.survey.switch
        if not cpus:
            return frozenset()
        host.explain(f"polling CPUs: {to_text(cpus)}, which is pmd-cpu-mask={_mask(cpus)}")
        if not _sources(switch):
            host.findings.note(
                "survey-unknown",
                f"The survey shows no mask of Open vSwitch, and {POLLING_CPUS.name} alone moves no "
                f"thread. {_remedy(cpus)} Then survey again.",
            )
        elif differing := _differing(switch, cpus):
            host.findings.warning(
                "pmd-mask-differs",
                f"{POLLING_CPUS.name} is {to_text(cpus)}, but {differing}. The variable alone "
                f"moves no thread. {_remedy(cpus)} Then survey again.",
            )
        return cpus

    def audit(self, host: Audited) -> None:
        state, asked = host.state, host.plan.intent[POLLING_CPUS]
        sources = _sources(state.survey.switch)
        enabled = str(host.variables.get("enable_ovs_dpdk")).lower() in ("yes", "true", "on", "1")
        if not sources and (enabled or state.survey.switch):
            sources = {"Kolla's default has Open vSwitch poll on": _KOLLAS_DEFAULT}
        if not sources:
            return
        polled = cpuset.union(sources.values())
        remedy = _remedy(asked) if asked else f"Set {POLLING_CPUS.name} to {to_text(polled)}."
        if state.sets_known and (both := polled & (state.floating | state.dedicated)):
            where = _worded({source: cpus for source, cpus in sources.items() if cpus & both})
            host.remarks.warning(
                "pmd-cpus-taken",
                f"Guests may run on CPUs {to_text(both)}, but {where}. A polling thread takes "
                f"its whole CPU, so those guests stall and packets are lost. "
                + (_UNWRITTEN if asked and both <= asked else remedy),
            )
        args = (*state.survey.kernel.foreign_boot_args, *state.own_args)
        for arg in [arg for arg in args if cmdline.key(arg) == IRQAFFINITY.name][-1:]:
            try:
                both = cmdline.cpu_list(arg, max(state.survey.present))[1] & (asked or polled)
            except ValueError:
                continue
            if both:
                fix = _UNWRITTEN if asked else remedy
                ours = arg in state.own_args and arg not in host.plan.intent[EXTRA]
                host.remarks.warning(
                    "pmd-cpus-interrupted",
                    f"{arg} sends interrupts to the polling CPUs {to_text(both)}, which costs "
                    f"packets. {fix if ours else 'Take them out of that argument.'}",
                )

    def adopt(self, host: Today) -> Iterator[Offer]:
        if known := list(_sources(host.survey.switch).values()):
            yield Offer("the polling CPUs", {POLLING_CPUS: to_text(known[0])})

    def verify(self, plan: CpuSet, host: Subject) -> Iterator[Check]:
        switch, planned = host.live.survey.switch, to_text(plan)
        if plan and (differing := _differing(switch, plan)):
            yield judged("pmd-cpus", planned, differing, drift(_remedy(plan)))
        elif plan and switch and switch.polling:
            yield judged("pmd-cpus", planned, planned, None)
        elif plan:
            yield unknown("pmd-cpus", planned, "no switch shows polling CPUs", _remedy(plan))

    def describe(self, plan: CpuSet) -> dict[str, Any]:
        return {"pmd": {"cpus": to_text(plan), "mask": _mask(plan)} if plan else None}

    def cells(self, plan: CpuSet) -> dict[str, str]:
        return {"Polling mask": _mask(plan)} if plan else {}


def _sources(switch: Switch | None) -> dict[str, CpuSet]:
    """What is known, the present first."""
    if switch is None:
        return {}
    sources = {"Open vSwitch polls on": switch.polling}
    if switch.kollas != switch.polling:
        sources["Kolla's next restart of the switch will make it poll on"] = switch.kollas
    return {source: cpus for source, cpus in sources.items() if cpus}


def _differing(switch: Switch | None, wanted: CpuSet) -> str:
    return _worded({source: cpus for source, cpus in _sources(switch).items() if cpus != wanted})


def _worded(sources: dict[str, CpuSet]) -> str:
    return ", and ".join(f"{source} {to_text(cpus)}" for source, cpus in sources.items())


def _mask(cpus: CpuSet) -> str:
    return hex(sum(1 << cpu for cpu in cpus))


def _remedy(cpus: CpuSet) -> str:
    return (
        f"Write `pmd_coremask = {_mask(cpus)}` into the host's {KOLLAS_FILE}, and run `ovs-vsctl "
        f"set Open_vSwitch . other_config:pmd-cpu-mask={_mask(cpus)}` in ovsdpdk_db."
    )


POLLING = Polling()
