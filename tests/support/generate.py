"""Random machines and intents, sound and unsound."""

from plugins.module_utils.cpuset import to_text
from tests.support.machines import GIB, Machine


def random_machine(rng):
    ids = rng.choice([[0], [0, 1], [0, 1], [0, 1, 2, 3], [0, 8], [0, 1, 4, 5]])
    size = rng.choice([8, 32, 96, 256, 1024])
    node_gib = {node: rng.choice([size] * 8 + [size // 2, 0 if node else size]) for node in ids}
    cpuless = (250,) if rng.random() < 0.1 else ()
    return Machine(
        node_gib=node_gib | dict.fromkeys(cpuless, 16),
        cores_per_node=rng.choice([2, 4, 6, 11]),
        threads=rng.choice([1, 2, 2, 4]),
        numbering=rng.choice(["block", "interleaved", "adjacent"]),
        cpuless=cpuless,
        release=rng.choice(["6.8.0"] * 6 + ["5.15.0"]),
        page_sizes_kb=rng.choice([(2048, GIB)] * 9 + [(2048,)]),
        drift_kb=rng.randint(-300_000, 0),
        osds=rng.choice([0, 0, 0, 1, 3]),
    )


def random_intent(rng, machine):
    def some_cpus():
        cores = [core for cores in machine.cores.values() for core in cores]
        chosen = set().union(*rng.sample(cores, rng.randint(1, max(len(cores) // 3, 1))))
        return to_text(
            chosen | {rng.randint(0, len(machine.cpus))} if rng.random() < 0.3 else chosen
        )

    def request(size, auto):
        per_gib = 1 if size == "1G" else 512
        nodes = rng.sample(list(machine.node_gib), rng.randint(1, len(machine.node_gib)))
        nodes += [3] * (rng.random() < 0.05)
        by_node = {n: rng.randint(0, machine.node_gib.get(n, 1) * per_gib) for n in nodes}
        total = rng.randint(0, sum(machine.node_gib.values()) * per_gib)
        pages = rng.choice([by_node, total, *["auto"] * (3 * auto)])
        kept = {"host_pages": {nodes[0]: rng.randint(0, 3)}} if rng.random() < 0.3 else {}
        return {"size": size, "pages": pages, **kept}

    sizes = rng.sample(["1G", "2M"], rng.choice([1, 1, 1, 2]))
    choices = {
        "dedicated_percent": (0.75, rng.choice([0, 50, 75, 100, rng.randint(1, 100)])),
        "reserved_cpus": (0.3, rng.randint(0, len(machine.cpus) // 2)),
        "reserved_spread": (0.3, rng.random() < 0.5),
        "reserved_memory_mb": (0.7, rng.choice(["auto", "auto", rng.randint(0, 40_000)])),
        "cpu_dedicated_set": (0.15, some_cpus()),
        "cpu_shared_set": (0.15, some_cpus()),
        "isolate_cpus": (0.5, True),
        "hugepages": (0.7, [request(size, auto=size == sizes[0]) for size in sizes]),
    }
    return {name: value for name, (chance, value) in choices.items() if rng.random() < chance}
