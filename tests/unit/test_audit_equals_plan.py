"""One layout gets the same findings from the planner as variables, and from the audit by hand."""

import random
from collections import Counter
from dataclasses import replace

from plugins.module_utils.cpuset import to_text
from tests.support.machines import GIB, Machine
from tests.support.planning import SHARED_FILE, plan

# The planner adds the filter itself, and only the audit knows the guests and flavors.
ELSEWHERE = {"filter-missing", "reserved-memory-too-small"}


def random_layout(rng):
    """Return a machine, the intent, and the same as an overlay and as kernel arguments."""
    machine = Machine(
        rng.choice([{0: 64}, {0: 64, 1: 64}, {0: 128, 1: 128}, {0: 64, 1: 0}]),
        rng.choice([2, 4]),
        osds=rng.choice([0, 0, 0, 2]),
        page_sizes_kb=rng.choice([(2048, GIB)] * 9 + [(2048,)]),
    )
    reserve = rng.choice([512, 20_000, 20_000, 20_000, 50_000, 300_000])
    intent, args = {"reserved_memory_mb": reserve}, ""
    lines = ["[DEFAULT]", f"reserved_host_memory_mb = {reserve}"]
    if rng.random() < 0.5 and machine.node_gib.get(1) != 0:
        pages = {node: rng.choice([1, 8, 24, 56, 70]) for node in machine.node_gib}
        kept = {rng.choice([0, 0, 0, 3]): rng.choice([1, 9])} if rng.random() < 0.5 else {}
        kept = kept or ({} if GIB in machine.page_sizes_kb else {0: 1})
        intent["hugepages"] = [{"size": "1G", "pages": pages, "host_pages": kept}]
        args = f"hugepagesz=1G hugepages={','.join(f'{n}:{c}' for n, c in pages.items())}"
        lines += [f"reserved_huge_pages = node:{n},size:1GB,count:{c}" for n, c in kept.items()]
    if rng.random() < 0.2:
        intent["reserved_cpus"] = rng.choice([2, len(machine.cpus)])
        lines.append(f"reserved_host_cpus = {intent['reserved_cpus']}")
    else:
        sets = {"cpu_shared_set": set(), "cpu_dedicated_set": set(), "host": set()}
        for core in (core for cores in machine.cores.values() for core in cores):
            sets["host" if 0 in core and rng.random() < 0.8 else rng.choice([*sets])] |= core
        lines.append("[compute]")
        for name in ("cpu_shared_set", "cpu_dedicated_set"):
            if not sets[name] or rng.random() < 0.2:
                sets[name].add(rng.randint(1, len(machine.cpus)))
            intent[name] = to_text(sets[name])
            lines.append(f"{name} = {intent[name]}")
    return machine, intent, "\n".join(lines), args


def codes(planned):
    return {finding.code for finding in planned.findings} - ELSEWHERE


def test_the_same_layout_gives_the_same_codes():
    rng, seen = random.Random(14), Counter()
    for _ in range(300):
        machine, intent, overlay, args = random_layout(rng)
        planned = plan(machine, **intent)
        asked = intent["hugepages"][0]["pages"] if args else {}
        pools = {(node, GIB): count for node, count in asked.items()}
        audited = plan(
            replace(machine, cmdline=args, pools=pools), {SHARED_FILE: overlay}, audited=True
        )
        # The planner stops at a refusal, and the audit goes on.
        assert codes(planned) <= codes(audited), (intent, machine)
        assert planned.refused or codes(planned) == codes(audited), (intent, machine)
        seen.update([*codes(planned), planned.host.status])
    assert min(seen["ok"], seen["refused"]) > 50, seen
    assert seen.keys() >= {
        *("core-split", "cpu-missing", "cpu-sets-overlap", "cpu-zero-taken", "host-cpus-too-few"),
        *("host-pages-exceed-pool", "hugepages-do-not-fit", "hugepages-mismatch", "node-missing"),
        *("node-without-memory", "ordinary-guests-on-hugepages", "ordinary-memory-short"),
        *("page-size-missing", "reserved-cpus-too-many", "reserved-memory-too-large"),
    }


def test_a_flag_that_needs_nesting():
    overlays = {SHARED_FILE: "[libvirt]\ncpu_model_extra_flags = +vmx\n"}
    by_hand = Machine(extra={"/etc/modprobe.d/kvm.conf": "options kvm_intel nested=0"})
    assert "nesting-required" in codes(plan(None, overlays, nested=False))
    assert "nesting-required" in codes(plan(by_hand, overlays, audited=True))
