"""The variables that divide the CPUs, and the Ceph OSDs that the host keeps room for."""

from ....module_utils.cpuset import CpuSet
from ...host.context import Context
from ...variables import values
from ...variables.model import Intent, Variable, optional

THREADS_PER_OSD = 2

RESERVED = optional(
    "novatune_reserved_cpus",
    values.count_or_auto,
    "Threads kept for the host, or C(auto): a core per node and two threads per OSD. With CPU "
    "sets it is C(auto) unless given, and is rounded up to whole cores, lowest first. Without "
    "them it becomes C(reserved_host_cpus).",
)
SPREAD = Variable(
    "novatune_reserved_spread",
    values.boolean,
    "Take the host's cores from the NUMA nodes in turn, or else fill the first node first.",
    default=True,
)
CEPH_OSDS = optional(
    "novatune_ceph_osds",
    values.count,
    "Ceph OSDs on the host, for the reserves of CPUs and memory. By default as surveyed, "
    "stopped ones included.",
)
PERCENT = optional(
    "novatune_dedicated_percent",
    values.percent,
    "The share of each node's guest cores that is dedicated, from 0 to 100 and rounded down to "
    "whole cores. The rest is the shared set.",
)
DEDICATED = optional(
    "novatune_cpu_dedicated_set",
    values.cpu_set,
    "The dedicated CPUs, in Nova's syntax or as a list. It wins over the percentage and passes "
    "the same checks. C([]) means none.",
)
SHARED = optional("novatune_cpu_shared_set", values.cpu_set, "The shared CPUs, likewise.")
POLLING_CPUS = optional(
    "novatune_pmd_cpus",
    values.cpu_set,
    "The CPUs on which Open vSwitch with DPDK polls, in Nova's syntax. Neither guests nor the host "
    "get their cores, and a host without CPU sets gets a shared set for that. It moves no thread: "
    "the plan gives the mask for the switch.",
)


def wants_sets(intent: Intent) -> bool:
    return any(value is not None for value in (intent[PERCENT], intent[DEDICATED], intent[SHARED]))


def polling_cpus(intent: Intent) -> CpuSet:
    cpus = intent[POLLING_CPUS]
    return cpus or frozenset()


def osds(context: Context) -> int:
    if (given := context.intent[CEPH_OSDS]) is not None:
        return given
    if context.survey.ceph_osds is None:
        context.findings.note(
            "survey-unknown",
            "The number of Ceph OSDs is unknown, and the reserves assume none. "
            "Set novatune_ceph_osds.",
        )
    return context.survey.ceph_osds or 0
