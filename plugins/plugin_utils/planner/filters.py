"""The scheduler filters of Nova 29 to 34."""

from __future__ import annotations

ALL_FILTERS = "nova.scheduler.filters.all_filters"

DEFAULT = (
    "ComputeFilter",
    "ComputeCapabilitiesFilter",
    "ImagePropertiesFilter",
    "ServerGroupAntiAffinityFilter",
    "ServerGroupAffinityFilter",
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
    "NUMATopologyFilter",
    "NumInstancesFilter",
    "PciPassthroughFilter",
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
