"""Find the host that differs from those with the same processors."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping

from ..findings import Findings
from ..planner.memory import home_nodes
from ..planner.outcome import HostPlan
from ..surveys.model import Survey

# Like hosts differ by less than the first share, and one DIMM of 32 is more. Beyond the second,
# the host was most likely bought with less.
_LEAST_MISSING, _MOST_MISSING = 0.025, 0.3


def compare_with_likes(plans: Mapping[str, HostPlan]) -> None:
    groups: dict[object, dict[str, Survey]] = defaultdict(dict)
    for name, plan in plans.items():
        survey = plan.written.survey if plan.written else None
        if survey and survey.processor.model and survey.cores and survey.complete:
            groups[survey.processor.model, len(survey.cores)][name] = survey
    for surveys in groups.values():
        for measure, word in _TRAITS:
            values = {name: measure(survey) for name, survey in surveys.items()}
            _report(values, word, {name: plans[name].findings for name in surveys})


def _report(
    values: Mapping[str, int],
    word: Callable[[int, int], str | None],
    findings: Mapping[str, Findings],
) -> None:
    counts = Counter(values.values())
    usual = max(counts, key=lambda value: (counts[value], value))
    example = next(name for name, value in values.items() if value == usual)
    for name, value in values.items():
        # Many alike are a kind of their own.
        odd = value != usual and counts[value] <= max(2, counts[usual] // 4)
        if odd and (text := word(value, usual)):
            findings[name].warning(
                "host-differs", f"Unlike others with its processors, such as {example}, it {text}."
            )


def _threads(own: int, usual: int) -> str:
    return (
        f"has SMT {'off' if own == 1 else 'on'}: {own} threads to a core, not {usual}. Check the "
        "firmware, and nosmt on the kernel command line"
    )


def _nodes(own: int, usual: int) -> str:
    return f"has {own} NUMA nodes, not {usual}. Check the firmware's NPS, SNC or interleaving"


def _memory(own: int, usual: int) -> str | None:
    if not _LEAST_MISSING < 1 - own / max(usual, 1) < _MOST_MISSING:
        return None
    return f"has {own} GiB of memory, not {usual}. Look for a missing or failed DIMM"


def _memory_gib(survey: Survey) -> int:
    return round(sum(survey.nodes[node].mem_kb or 0 for node in home_nodes(survey)) / 2**20)


_TRAITS: list[tuple[Callable[[Survey], int], Callable[[int, int], str | None]]] = [
    (lambda survey: max(map(len, survey.cores or ())), _threads),
    (lambda survey: sum(bool(node.cpus) for node in survey.nodes.values()), _nodes),
    (_memory_gib, _memory),
]
