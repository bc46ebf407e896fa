"""Find the host that differs from those with the same processors."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping

from ...base.findings import Findings
from ...host.outcome import HostPlan
from ...host.surveys import Survey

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
        traits = (
            ({name: _threads_of(survey) for name, survey in surveys.items()}, _threads),
            ({name: _nodes_of(survey) for name, survey in surveys.items()}, _nodes),
            (_memory_sizes(surveys), _memory),
        )
        for values, word in traits:
            _report(values, word, {name: plans[name].findings for name in surveys})


def _report(
    values: Mapping[str, int],
    word: Callable[[int, int], str | None],
    findings: Mapping[str, Findings],
) -> None:
    counts = Counter(values.values())
    usual = max(counts, key=lambda value: (counts[value], value))
    # Three alike are a kind that others are compared with.
    kinds = {usual} | {value for value, count in counts.items() if count > 2}
    examples = {value: name for name, value in reversed(list(values.items()))}
    for name, value in values.items():
        likes = [k for k in kinds - {value} if counts[value] <= max(2, counts[k] // 4)]
        for like in sorted(likes, key=lambda k: (abs(k - value), k)) if value != usual else ():
            if text := word(value, like):
                findings[name].warning(
                    "host-differs",
                    f"Unlike others with its processors, such as {examples[like]}, it {text}.",
                )
                break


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
    return round(sum(survey.nodes[node].mem_kb or 0 for node in survey.home_nodes) / 2**20)


def _memory_sizes(surveys: Mapping[str, Survey]) -> dict[str, int]:
    """Hosts with the same DIMMs differ a little, and all get the size of the largest."""
    exact = {name: _memory_gib(survey) for name, survey in surveys.items()}
    sizes: dict[int, int] = {}
    largest = 0
    for gib in sorted(set(exact.values()), reverse=True):
        if not sizes or gib < largest * (1 - _LEAST_MISSING):
            largest = gib
        sizes[gib] = largest
    return {name: sizes[gib] for name, gib in exact.items()}


def _threads_of(survey: Survey) -> int:
    return max(map(len, survey.cores or ()))


def _nodes_of(survey: Survey) -> int:
    return sum(bool(node.cpus) for node in survey.nodes.values())
