"""Allocation ratios: how many times Placement hands out the shared CPUs and the memory."""

from collections.abc import Iterator
from typing import Any

from ...module_utils.parameters import CPU_RATIO, RAM_RATIO, Parameter
from ..host import nova_options
from ..host.audit import Audited
from ..host.context import Context
from ..host.nova_options import FILE_BACKED, INITIAL_RATIOS
from ..host.today import Offer, Today
from ..variables import values
from ..variables.model import Intent, optional
from .knob import Knob

CPU = optional(
    "novatune_cpu_allocation_ratio",
    values.ratio,
    "How many VCPUs Placement hands out for each shared thread. Dedicated CPUs are never "
    "overcommitted. If you unset this later, the plan sets Placement back to Nova's initial "
    "ratio.",
)
RAM = optional(
    "novatune_ram_allocation_ratio",
    values.ratio,
    "How many times Placement hands out the memory beyond the reserve. Hugepages are never "
    "overcommitted, so all of the overcommit falls on ordinary memory. If you unset this later, "
    "the plan sets Placement back to Nova's initial ratio.",
)
_VARIABLES = {CPU_RATIO: CPU, RAM_RATIO: RAM}


class Ratios(Knob[dict[Parameter, float]]):
    variables = (CPU, RAM)

    def concerns_nova(self, intent: Intent) -> bool:
        return intent[CPU] is not None or intent[RAM] is not None

    def plan(self, host: Context) -> dict[Parameter, float]:
        if not host.concerns_nova:
            return {}
        if host.intent[RAM] not in (None, 1) and (backed := _file_backed(host)):
            host.findings.refuse(
                "variables-conflict",
                f"{RAM.name} is {host.intent[RAM]:g}, but {backed} sets file_backed_memory, with "
                "which nova-compute starts only at a ratio of 1. Set it to 1.",
            )
        ratios = {}
        for option, variable in _VARIABLES.items():
            if ratio := host.intent[variable] or _after_removal(host, option):
                host.set(option, ratio)
                host.explain(f"{option.name}: {ratio:g}")
                ratios[option] = ratio
        return ratios

    def audit(self, host: Audited) -> None:
        _audit_removed(host)
        _audit_memory(host)

    def adopt(self, host: Today) -> Iterator[Offer]:
        for option, variable in _VARIABLES.items():
            if ratio := host.option(option):
                yield Offer(option.name, {variable: ratio})

    def describe(self, plan: dict[Parameter, float]) -> dict[str, Any]:
        return {option.name: plan.get(option) for option in _VARIABLES}

    def cells(self, plan: dict[Parameter, float]) -> dict[str, str]:
        return {f"{option.name[:3].upper()} ratio": f"{ratio:g}" for option, ratio in plan.items()}


def _file_backed(host: Context) -> str | None:
    """Return where the operator asks for it."""
    backed = nova_options.read_count(host.operators, FILE_BACKED, host.findings)
    return host.operators.of(FILE_BACKED).place if backed else None


def _after_removal(host: Context, option: Parameter) -> float | None:
    """Placement keeps the last ratio that Nova was given, so ours can only be overwritten."""
    line = host.own_line(option)
    if not line or host.operators.of(option).unknown or _number(host.operators.of(option).value):
        return None
    name = _VARIABLES[option].name
    if option is RAM_RATIO and (backed := _file_backed(host)):
        host.findings.note(
            "ratio-reset",
            f"{name} is unset, but our block keeps {option.name} = 1.0, which nova-compute needs "
            "beside file_backed_memory. To drop it from our block, write that line next to "
            f"{backed}.",
        )
        return 1.0
    initial = INITIAL_RATIOS[option]
    host.require_known(initial, f"Set {name}.")
    ratio = _number(host.operators.of(initial).value) or float(initial.default)
    deployed = (host.survey.deployed or {}).get(option, [None])[-1]
    if _number(line) == _number(deployed) == ratio:
        return None
    host.findings.note(
        "ratio-reset",
        f"{name} is unset, but Placement would keep our last ratio. Our block therefore sets "
        f"{option.name} back to {ratio:g}. Deploy Nova and survey, and the next configure drops "
        "that line.",
    )
    return ratio


def _number(text: str | None) -> float:
    """Nova takes 0 for unset."""
    try:
        return float(nova_options.parse(CPU_RATIO, text or "0"))
    except ValueError:
        return 0


def _audit_removed(host: Audited) -> None:
    state = host.state
    for option, variable in _VARIABLES.items():
        deployed = _number((state.survey.deployed or {}).get(option, [None])[-1])
        unset = not state.values[option] and state.unknown.isdisjoint(
            (option, INITIAL_RATIOS[option])
        )
        if deployed and unset and deployed != state.ratio(option):
            host.remarks.warning(
                "ratio-stays",
                f"The deployed nova.conf has {option.name} = {deployed:g} and the overlays do not, "
                f"but Placement keeps {deployed:g} after the deploy. Set {variable.name} to "
                f"{state.ratio(option):g}, or to {deployed:g} if that is to stay.",
            )


def _audit_memory(host: Audited) -> None:
    state, ratio = host.state, host.state.ram_ratio
    if ratio == 1:
        return
    settings = map(state.merged.of, (RAM_RATIO, INITIAL_RATIOS[RAM_RATIO]))
    place = next(setting.place for setting in settings if _number(setting.value))
    source = place if host.plan.intent[RAM] != ratio else RAM.name
    _, _, ordinary_mb, paged_mb = state.capacity
    if ratio > 1:
        on_ordinary = ""
        if paged_mb and ordinary_mb and not host.plan.guarded:
            times = (state.placement_mb - paged_mb) / ordinary_mb
            on_ordinary = (
                " Hugepages are never overcommitted, so with all of them in use that is still "
                f"{times:.1f} times the ordinary memory."
            )
        host.remarks.warning(
            "memory-overcommitted",
            f"{source} lets Nova promise {ratio:g} times the memory, and guests are killed once "
            f"they use it.{on_ordinary} Set the ratio to 1.0. If the host has that much swap, add "
            "memory-overcommitted to novatune_accept.",
        )
    elif ordinary_mb is not None and state.placement_mb < paged_mb:
        host.remarks.warning(
            "hugepages-stranded",
            f"{source} lets Nova promise {ratio:g} times the memory, which is {state.placement_mb} "
            f"MiB, so guests cannot use all {paged_mb} MiB of hugepages. Set the ratio to 1.0.",
        )


RATIOS = Ratios()
