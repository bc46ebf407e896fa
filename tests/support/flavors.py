"""A cloud's flavors and aggregates, and random host shapes, flavors and images."""

from plugins.plugin_utils.flavors.filters import AGGREGATE, READING, Census
from plugins.plugin_utils.flavors.shape import HostShape, NodeShape
from tests.support.machines import GIB

# What `flavors` saves of a cloud without flavors: with the aggregates' filter asked for, and not.
NONE_STRANDED = Census(dict.fromkeys(READING, ()), {AGGREGATE: ()}).dump()
NONE_NEEDING = Census(dict.fromkeys(READING, ())).dump()


def in_nova(name="f", specs=None, **fields):
    sizes = {"vcpus": 2, "ram": 1024, "disk": 5, "ephemeral": 0, "swap": 0}
    rest = {"id": f"id-{name}", "is_public": True, "description": None}
    return {"name": name, "extra_specs": specs or {}, **sizes, **rest, **fields}


def aggregate(name, hosts, **metadata):
    return {"name": name, "hosts": list(hosts), "metadata": metadata}


def random_shape(rng):
    threads = rng.choice([1, 2, 2, 2, 4])
    sizes = rng.choice([(), (2048,), (GIB,), (GIB,), (2048, GIB)])
    kinds = rng.choice([(1, 0), (0, 1), (1, 1), (1, 1), (1, 1)])

    def node():
        # Explicit CPU sets can split a core.
        cores = [rng.choice([threads] * 6 + [1]) for _ in range(rng.randint(0, 8) * kinds[0])]
        pages = {size: rng.randint(0, 20 * GIB // size) for size in sizes}
        ordinary_mb, kept = rng.randint(1024, 24_000), rng.choice([0, 0, 0, 512])
        return NodeShape(
            memory_mb=ordinary_mb + sum(size * count for size, count in pages.items()) // 1024,
            ordinary_mb=ordinary_mb,
            dedicated_cores=tuple(cores),
            shared_cpus=rng.randint(0 if cores else 1, 8) * kinds[1] if kinds[1] or cores else 0,
            pages=tuple(pages.items()),
            ordinary_kept_mb=kept,
        )

    first = node()
    nodes = [first, *(rng.choice([first, node()]) for _ in range(rng.choice([0, 1, 1, 1, 2, 3])))]
    return HostShape(
        nodes=tuple(nodes),
        smt=threads > 1,
        reserved_cpus=0 if kinds[0] else rng.choice([0, 1]),
        reserved_mb=rng.choice([512, 512, 4096]),
        cpu_ratio=rng.choice([1.0, 1.5, 4.0]),
        ram_ratio=rng.choice([1.0, 1.0, 1.5]),
    )


def _some(rng, choices):
    return {key: rng.choice(of) for key, (chance, of) in choices.items() if rng.random() < chance}


def likely_flavor(rng):
    """Return vCPUs, memory and extra specs, which mostly go together."""
    vcpus = rng.choice([1, 2, 2, 3, 4, 4, 6, 8, 12])
    ram_mb = rng.choice([1024, 1536, 2048, 4096, 6144, 16384])
    policy = rng.choice(["shared", "dedicated", "dedicated", "mixed"])
    specs = {"hw:cpu_policy": policy} | _some(
        rng,
        {
            "hw:mem_page_size": (0.6, ["small", "large", "any", "2MB", "1GB", "2048", "4"]),
            "hw:numa_nodes": (0.4, ["1", "2", "2", "3", "4"]),
        },
    )
    if policy != "shared":
        specs |= _some(
            rng,
            {
                "hw:cpu_thread_policy": (0.4, ["prefer", "require", "require", "isolate"]),
                "hw:emulator_threads_policy": (0.4, ["isolate", "isolate", "share"]),
            },
        )
    if policy == "mixed":
        specs["hw:cpu_dedicated_mask"] = rng.choice(["^0", "0", "1", "0,2", "^0-1", "1-2"])
    if specs.get("hw:numa_nodes") == "2" and vcpus > 1 and rng.random() < 0.3:
        specs |= {"hw:numa_cpus.0": "0", "hw:numa_cpus.1": f"1-{vcpus - 1}"}
        specs |= {"hw:numa_mem.0": str(ram_mb // 4), "hw:numa_mem.1": str(ram_mb * 3 // 4)}
    return vcpus, ram_mb, specs


def wild_flavor(rng):
    vcpus, ram_mb, specs = likely_flavor(rng)
    masks = ["^0", "0", "0-1", "0-3", "2-9", "0, 1", "1,^1", "3-1", "x"]
    slips = {
        "hw:cpu_policy": ["shared", "dedicated", "mixed", "Dedicated", "pinned"],
        "hw:cpu_thread_policy": ["prefer", "require", "isolate", "avoid"],
        "hw:emulator_threads_policy": ["share", "shared", "isolate"],
        "hw:cpu_dedicated_mask": masks,
        "hw:mem_page_size": ["1G", "2M", "2MiB", "1048576", "huge", "Large"],
        "hw:numa_nodes": ["0", "2", "5", "two"],
        "hw:numa_cpus.0": ["0", "0-1", "0-40"],
        "hw:numa_mem.0": ["512", str(ram_mb)],
        "hw:cpu_realtime": ["true", "yes", "false"],
        "hw:locked_memory": ["true", "false"],
        "hw:pmu": ["true", "false"],
        "hw:vif_multiqueue_enabled": ["true", "false"],
        "hw:pci_numa_affinity_policy": ["required", "preferred"],
        "hw:cpu_max_sockets": ["1", "2"],
        "hw:cpu_max_cores": ["1", "2", "x"],
        "hw:cpu_max_threads": ["1", "2"],
        "hw:serial_port_count": ["0", "2"],
        "hw:tpm_version": ["1.2", "2.0", "2"],
        "hw:tpm_model": ["tpm-tis", "tpm-crb"],
        "os:secure_boot": ["required", "disabled"],
        "resources:VCPU": [str(vcpus)],
        "resources:PCPU": [str(vcpus), str(vcpus + 1)],
        "trait:HW_CPU_HYPERTHREADING": ["required", "forbidden"],
    }
    specs = {key: value for key, value in specs.items() if rng.random() < 0.85}
    specs |= _some(rng, {key: (0.06, values) for key, values in slips.items()})
    if specs.get("hw:cpu_realtime") in ("true", "yes") and rng.random() < 0.7:
        specs["hw:cpu_realtime_mask"] = rng.choice(masks)
    return vcpus, ram_mb, specs


def random_image(rng):
    properties = {
        "hw_cpu_policy": ["shared", "dedicated", "mixed"],
        "hw_cpu_thread_policy": ["prefer", "require", "isolate"],
        "hw_mem_page_size": ["small", "large", "2MB", "1GB", "1G"],
        "hw_numa_nodes": ["1", "2"],
        "hw_cpu_realtime_mask": ["^0", "1"],
        "hw_cpu_max_cores": ["1", "2"],
        "hw_cpu_sockets": ["1", "2"],
        "hw_serial_port_count": ["1", "4"],
        "hw_tpm_version": ["1.2", "2.0"],
        "hw_tpm_model": ["tpm-tis", "tpm-crb"],
        "os_secure_boot": ["required", "optional"],
        "hw_locked_memory": ["true", "false"],
        "hw_pmu": ["true", "false"],
        "hw_vif_multiqueue_enabled": ["true", "false"],
        "hw_pci_numa_affinity_policy": ["required", "preferred"],
    }
    return _some(rng, {key: (0.15, values) for key, values in properties.items()})
