"""The scheduler filters of Nova 29 to 34."""

ENABLED = ("filter_scheduler", "enabled_filters")
AVAILABLE = ("filter_scheduler", "available_filters")
ALL_FILTERS = "nova.scheduler.filters.all_filters"
NUMA = "NUMATopologyFilter"
PCI = "PciPassthroughFilter"

DEFAULT = (
    "ComputeFilter",
    "ComputeCapabilitiesFilter",
    "ImagePropertiesFilter",
    "ServerGroupAntiAffinityFilter",
    "ServerGroupAffinityFilter",
)
# What Kolla enables if the operator says nothing.
KOLLAS = (
    ",".join(DEFAULT) + "{{ ',BlazarFilter' if enable_blazar | default(false) | bool else '' }}"
)
BUILT_IN = (
    *DEFAULT,
    "AggregateImagePropertiesIsolation",
    "AggregateInstanceExtraSpecsFilter",
    "AggregateIoOpsFilter",
    "AggregateMultiTenancyIsolation",
    "AggregateNumInstancesFilter",
    "AggregateTypeAffinityFilter",
    "AllHostsFilter",
    "DifferentHostFilter",
    "IoOpsFilter",
    "IsolatedHostsFilter",
    "JsonFilter",
    "MetricsFilter",
    NUMA,
    "NumInstancesFilter",
    PCI,
    "SameHostFilter",
    "SimpleCIDRAffinityFilter",
)
REMOVED = (
    "AggregateCoreFilter",
    "AggregateDiskFilter",
    "AggregateRamFilter",
    "AvailabilityZoneFilter",
    "CoreFilter",
    "DiskFilter",
    "RamFilter",
    "RetryFilter",
)
# A line for the operator's class alone would switch Nova's own filters off.
HOW_TO_LOAD = (
    "If it is a class of your own, [filter_scheduler] needs the lines "
    f"`available_filters = MODULE.CLASS` and `available_filters = {ALL_FILTERS}`."
)


def class_name(path: str) -> str:
    return path.rpartition(".")[2]


def may_bring_any_class(path: str) -> bool:
    """Whether an entry of available_filters is a function like all_filters, but not Nova's."""
    return class_name(path).islower() and path != ALL_FILTERS
