"""Whether a survey's CPUs and nodes can be planned on."""

from collections import Counter
from functools import lru_cache

from ...module_utils import cpuset
from ...module_utils.cpuset import CpuSet
from ..base.findings import Findings
from .surveys import Survey


def require_consistent_nodes(survey: Survey, findings: Findings) -> None:
    nodes = tuple(node.cpus for node in survey.nodes.values())
    contradiction = _contradiction(nodes, tuple(survey.cores or ()), survey.online)
    if contradiction:
        findings.refuse(
            "numa-contradictory",
            f"The kernel's NUMA description contradicts itself: {contradiction}. CPUs and pages "
            "cannot be placed by it. Check the firmware's NUMA settings, and survey again.",
        )


def require_cores(survey: Survey, purpose: str, remedy: str, findings: Findings) -> None:
    if survey.cores is None:
        findings.refuse(
            "topology-unknown",
            f"The survey found no cores in sysfs, so {purpose} cannot be derived. "
            f"Survey the live host, or {remedy}.",
        )
    if not survey.complete:
        findings.refuse(
            "topology-incomplete",
            f"CPUs {cpuset.to_text(survey.offline)} are offline, which hides their cores, and no "
            f"survey was saved while they were online, so {purpose} cannot be derived. Bring them "
            f"online (stop nova_compute first if it manages their power) and survey, or {remedy}.",
        )


def cores_by_node(survey: Survey) -> dict[int, list[CpuSet]]:
    """Lowest cores first, and the node of the lowest CPU before the others."""
    cores = sorted(survey.cores or (), key=min)
    nodes = sorted(survey.nodes, key=lambda node: cores[0].isdisjoint(survey.nodes[node].cpus))
    return {
        node: [core for core in cores if core <= survey.nodes[node].cpus]
        for node in nodes
        if survey.nodes[node].cpus
    }


@lru_cache(maxsize=256)
def _contradiction(
    nodes: tuple[CpuSet, ...], cores: tuple[CpuSet, ...], online: CpuSet
) -> str | None:
    for kind, groups in (("node", nodes), ("core", cores)):
        claims = Counter(cpu for group in groups for cpu in group)
        repeated = [cpu for cpu, times in claims.items() if times > 1]
        if repeated:
            return f"CPUs {cpuset.to_text(repeated)} are in more than one {kind}"
    homeless = online - cpuset.union(nodes)
    if homeless:
        return f"CPUs {cpuset.to_text(homeless)} are online but in no node"
    for core in cores:
        if not any(core <= node for node in nodes):
            return f"the core with CPUs {cpuset.to_text(core)} is in no single node"
    return None
