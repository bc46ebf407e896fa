"""Nova's real HostManager and handlers over made-up hosts, without a database."""

import itertools
import tempfile
import uuid
from unittest import mock

import nova.conf
from nova import objects
from oslo_utils import timeutils

objects.register_all()

from nova.scheduler import host_manager, manager  # noqa: E402
from nova.virt import hardware  # noqa: E402

CONF = nova.conf.CONF
STOCK_FILTERS = (
    "ComputeFilter,ComputeCapabilitiesFilter,ImagePropertiesFilter,"
    "ServerGroupAntiAffinityFilter,ServerGroupAffinityFilter"
)
_ids = itertools.count(1)


def wiring(filter_=True, weigher=True, stock_weighers=True, numa=False):
    weighers = ["nova.scheduler.weights.all_weighers"] * stock_weighers
    weighers += ["novatune_scheduler.ExternalWeigher"] * weigher
    return f"""
[DEFAULT]
service_down_time = 86400
[filter_scheduler]
track_instance_changes = false
available_filters = nova.scheduler.filters.all_filters
available_filters = novatune_scheduler.ExternalFilter
enabled_filters = {STOCK_FILTERS}{",NUMATopologyFilter" * numa}{",ExternalFilter" * filter_}
weight_classes = {",".join(weighers)}
"""


class Scheduler:
    """`options` continues the section [external_scheduler]."""

    def __init__(self, options="", **choices):
        CONF.reset()
        with tempfile.NamedTemporaryFile("w", suffix=".conf") as file:
            file.write(f"{wiring(**choices)}[external_scheduler]\n{options}\n")
            file.flush()
            CONF([], project="nova", default_config_files=[file.name], default_config_dirs=[])
        self.manager = manager.SchedulerManager.__new__(manager.SchedulerManager)
        database = {"refresh_cells_caches": mock.DEFAULT, "_init_aggregates": mock.DEFAULT}
        with mock.patch.multiple(host_manager.HostManager, **database):
            self.hosts = self.manager.host_manager = host_manager.HostManager()
        self.filter = self.hosts.enabled_filters[-1]
        self.weigher = self.hosts.weighers[-1]

    def rank(self, hosts, request=None):
        """One whole pass: the hosts that remain, best first."""
        return self.manager._get_sorted_hosts(request or spec(), hosts, 0)

    def passing(self, hosts, request=None):
        return [state.host for state in self.hosts.get_filtered_hosts(hosts, request or spec())]

    def weights(self, hosts, request=None):
        weighed = self.hosts.get_weighed_hosts(hosts, request or spec())
        return {item.obj.host: item.weight for item in weighed}


def host(name, total=64, used=100, *, node=None, ip=None, pinned=None, aggregates=()):
    """`total` counts shared CPUs. With `pinned`, there are also 32 dedicated ones."""
    state = host_manager.HostState(name, node or name, "cell")
    state.uuid = str(uuid.uuid5(uuid.NAMESPACE_DNS, f"{name} {node}"))
    state.host_ip = ip
    state.vcpus_total = total
    state.vcpus_used = used + (pinned or 0)
    state.num_instances = -(-state.vcpus_used // 4)
    state.cpu_allocation_ratio = 4.0
    state.total_usable_ram_mb = state.free_ram_mb = 2**20
    state.free_disk_mb = 10**7
    state.hypervisor_version = 8002000
    state.metrics = []
    state.stats = {}
    state.aggregates = list(aggregates)
    now = timeutils.utcnow()
    state.service = {
        "host": name,
        "disabled": False,
        "forced_down": False,
        "last_seen_up": now,
        "created_at": now,
    }
    if pinned is not None:
        cells = [_cell(node, total // 2, (pinned + node) // 2) for node in (0, 1)]
        state.numa_topology = objects.NUMATopology(cells=cells)
    return state


def _cell(node, shared, pinned):
    first = node * (shared + 16)
    return objects.NUMACell(
        id=node,
        pcpuset=set(range(first, first + 16)),
        pinned_cpus=set(range(first, first + pinned)),
        cpuset=set(range(first + 16, first + 16 + shared)),
        siblings=[{cpu} for cpu in range(first, first + 16 + shared)],
        memory=2**19,
        memory_usage=0,
        cpu_usage=0,
        mempages=[],
        socket=node,
    )


def with_memory(state, node_mb, pages):
    """Give each of its nodes that memory, of which some is in pages of 1 GiB."""
    counts = {4: (node_mb - pages * 1024) * 256, 2048: 0, 2**20: pages}
    for cell in state.numa_topology.cells:
        cell.memory = node_mb
        cell.mempages = [
            objects.NUMAPagesTopology(size_kb=size, total=count, used=0, reserved=0)
            for size, count in counts.items()
        ]
    state.total_usable_ram_mb = state.free_ram_mb = 2 * node_mb
    state.ram_allocation_ratio, state.updated = 1.0, timeutils.utcnow()
    return state


def aggregate(**options):
    metadata = {f"external_scheduler_{key}": str(value) for key, value in options.items()}
    number = next(_ids)
    return objects.Aggregate(id=number, name=f"aggregate{number}", metadata=metadata)


def spec(vcpus=4, extra_specs=None, hints=None):
    flavor = objects.Flavor(
        name="flavor",
        vcpus=vcpus,
        memory_mb=2048 * vcpus,
        root_gb=20,
        ephemeral_gb=0,
        swap=0,
        extra_specs=extra_specs or {},
    )
    image = objects.ImageMeta(properties=objects.ImageMetaProps())
    return objects.RequestSpec(
        instance_uuid=str(uuid.UUID(int=next(_ids))),
        project_id="project",
        flavor=flavor,
        image=image,
        ignore_hosts=None,
        force_hosts=None,
        force_nodes=None,
        requested_destination=None,
        requested_resources=[],
        instance_group=None,
        numa_topology=hardware.numa_get_constraints(flavor, image) if extra_specs else None,
        pci_requests=None,
        scheduler_hints=hints or {},
        num_instances=1,
    )
