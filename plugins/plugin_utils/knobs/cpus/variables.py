"""The variables that divide the CPUs, and the Ceph OSDs that the host keeps room for."""

from ....module_utils.cpuset import CpuSet
from ...host.context import Context
from ...variables import values
from ...variables.model import Intent, Variable, optional

THREADS_PER_OSD = 2

RESERVED = optional(
    "novatune_reserved_cpus",
    values.count_or_auto,
    "How many threads to keep for the host. C(auto) keeps a core for each NUMA node and two "
    "threads for each OSD. With CPU sets, the default is C(auto), and the host gets whole cores, "
    "the lowest first. Without CPU sets, the number becomes C(reserved_host_cpus).",
)
SPREAD = Variable(
    "novatune_reserved_spread",
    values.boolean,
    "C(true) takes the host's cores from the NUMA nodes in turn. C(false) takes them from the "
    "first node first.",
    default=True,
)
CEPH_OSDS = optional(
    "novatune_ceph_osds",
    values.count,
    "How many Ceph OSDs the reserves of CPUs and memory allow for. The default is the number "
    "that the survey found, stopped ones included.",
)
PERCENT = optional(
    "novatune_dedicated_percent",
    values.percent,
    "The percentage of the guests' cores that is dedicated, from 0 to 100. It applies to each "
    "NUMA node, and is rounded down to whole cores. The other cores form the shared set.",
)
DEDICATED = optional(
    "novatune_cpu_dedicated_set",
    values.cpu_set,
    "The dedicated CPUs, in Nova's syntax or as a list. This overrides the percentage. C([]) "
    "means none.",
)
SHARED = optional(
    "novatune_cpu_shared_set",
    values.cpu_set,
    "The shared CPUs, in Nova's syntax or as a list. This overrides the percentage. C([]) means "
    "none.",
)
POLLING_CPUS = optional(
    "novatune_pmd_cpus",
    values.cpu_set,
    "The CPUs on which Open vSwitch with DPDK polls, in Nova's syntax. The plan keeps guests and "
    "the host off their cores. If the host has no CPU sets, it writes a shared set for that. It "
    "does not configure the switch, but prints the mask to give it.",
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
