"""Find the host that differs from those with the same processors."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping

from ...host.outcome import HostPlan
from ...host.surveys import Survey
from ...knobs.memory.loss import how_to_expect, is_as_expected

# Like hosts differ by less than the first share, and one DIMM of 32 is more. Beyond the second,
# the host was most likely bought with less, unless its nodes are unlike.
_LEAST_MISSING, _MOST_MISSING = 0.025, 0.3


def compare_with_likes(plans: Mapping[str, HostPlan]) -> None:
    groups: dict[object, dict[str, Survey]] = defaultdict(dict)
    for name, plan in plans.items():
        survey = plan.written.survey if plan.written else None
        if survey and survey.processor.model and survey.cores and survey.complete:
            groups[survey.processor.model, len(survey.cores)][name] = survey
    for surveys in groups.values():
        _report(plans, {name: _threads_of(s) for name, s in surveys.items()}, _threads)
        _report(plans, {name: _nodes_of(s) for name, s in surveys.items()}, _nodes)
        _report(plans, _memory_sizes(surveys), _memory)


def _report(
    plans: Mapping[str, HostPlan],
    values: Mapping[str, int],
    word: Callable[[HostPlan, int, int], str | None],
) -> None:
    counts = Counter(values.values())
    usual = max(counts, key=lambda value: (counts[value], value))
    # Three alike are a kind that others are compared with.
    kinds = {usual} | {value for value, count in counts.items() if count > 2}
    examples = {value: name for name, value in reversed(list(values.items()))}
    for name, value in values.items():
        likes = [k for k in kinds - {value} if counts[value] <= max(2, counts[k] // 4)]
        for like in sorted(likes, key=lambda k: (abs(k - value), k)) if value != usual else ():
            if text := word(plans[name], value, like):
                plans[name].findings.warning(
                    "host-differs",
                    f"Unlike other hosts with the same processors, such as {examples[like]}, it "
                    f"{text}. If that is intended, add host-differs to novatune_accept.",
                )
                break


def _threads(_: HostPlan, own: int, usual: int) -> str:
    return (
        f"has SMT {'off' if own == 1 else 'on'}: {own} threads to a core, not {usual}. Check the "
        "firmware, and nosmt on the kernel command line"
    )


def _nodes(_: HostPlan, own: int, usual: int) -> str:
    return f"has {own} NUMA nodes, not {usual}. Check the firmware's NPS, SNC or interleaving"


def _memory(host: HostPlan, own: int, usual: int) -> str | None:
    survey = host.written and host.written.survey
    said = any(finding.code == "memory-lost" for finding in host.findings.items)
    if not survey or not survey.memory_kb or said or is_as_expected(survey, host.intent):
        return None
    sizes = [node.mem_kb or 0 for node in survey.nodes.values() if node.cpus]
    most = (
        1 if min(sizes, default=0) < max(sizes, default=0) * (1 - _MOST_MISSING) else _MOST_MISSING
    )
    if not _LEAST_MISSING < 1 - own / max(usual, 1) < most:
        return None
    gib = _memory_gib(survey)
    return (
        f"has {gib} GiB of memory, not {usual}. Look for a missing or failed DIMM. "
        f"{how_to_expect(gib)}"
    )


def _memory_gib(survey: Survey) -> int:
    return round((survey.memory_kb or 0) / 2**20)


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
