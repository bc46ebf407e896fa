"""Over generated machines and intents, a plan is either refused or keeps every rule.

The rules are checked on the rendered files and against the machine itself, not its survey.
"""

import json
import random
import re
from collections import Counter
from dataclasses import replace
from itertools import cycle, islice

import pytest

from plugins.module_utils import cpuset
from plugins.plugin_utils.host.refresh import refreshed
from plugins.plugin_utils.host.surveys import dump
from tests.support.generate import random_intent, random_machine
from tests.support.machines import GIB
from tests.support.planning import OUR_FILE, plan

OPERATORS = {"nova/nova-compute.conf": "[DEFAULT]\nreserved_host_cpus = 1\n"}


def options_in(text):
    found = {}
    for key, value in re.findall(r"^(\w+) = ?(.*)$", text or "", re.MULTILINE):
        found.setdefault(key, []).append(value)
    return found


def pages_in(args, machine):
    """Return the pages by (node, size) as the kernel would allocate them."""
    pages, size = {}, None
    with_memory = [node for node, gib in machine.node_gib.items() if gib]
    for key, _, value in (arg.partition("=") for arg in args):
        if key == "hugepagesz":
            size = {"2M": 2048, "1G": GIB}[value]
        elif key == "hugepages" and ":" in value:
            assert not machine.release.startswith("5.15")
            pages |= {(int(n), size): int(c) for n, c in re.findall(r"(\d+):(\d+)", value)}
        elif key == "hugepages":
            pages |= Counter((node, size) for node in islice(cycle(with_memory), int(value)))
    return pages


def check_cpus(machine, intent, planned, options):
    shared, dedicated = (
        cpuset.parse(options.get(f"cpu_{name}_set", [""])[-1]) for name in ("shared", "dedicated")
    )
    host = machine.cpus - shared - dedicated
    assert shared | dedicated <= machine.cpus
    assert not shared & dedicated
    assert 0 not in dedicated
    assert 0 in host or "cpu-zero-taken" in planned.codes("note")
    if shared or dedicated:
        assert options["reserved_host_cpus"] == ["0"]
        assert len(host) >= intent.get("reserved_cpus", 0)
        cores = [core for cores in machine.cores.values() for core in cores]
        whole = all(core <= host or core <= shared or core <= dedicated for core in cores)
        assert whole != any(finding.code == "core-split" for finding in planned.findings)
        explicit = {"cpu_shared_set", "cpu_dedicated_set"} & set(intent)
        assert explicit or (whole and 0 in host)
    for arg in planned.tuning.kernel_args:
        key, _, value = arg.partition("=")
        if key in ("isolcpus", "nohz_full", "rcu_nocbs"):
            assert cpuset.parse(value.removeprefix("managed_irq,domain,")) == dedicated
        elif key == "irqaffinity":
            assert cpuset.parse(value) == machine.cpus - dedicated
    return shared, dedicated


def check_memory(machine, planned, options, pages):
    ordinary_kb = {node: machine.mem_kb(node) for node in machine.node_gib}
    for (node, size), count in pages.items():
        assert size in machine.page_sizes_kb
        ordinary_kb[node] -= size * count
        assert ordinary_kb[node] >= GIB
    reserve_mb = int(options.get("reserved_host_memory_mb", [0])[-1])
    assert sum(kb for n, kb in ordinary_kb.items() if n not in machine.cpuless) >= reserve_mb * 1024
    for line in options.get("reserved_huge_pages", ()):
        node, size, count = map(
            int, re.fullmatch(r"node:(\d+),size:(\d+),count:(\d+)", line).groups()
        )
        assert count <= pages.get((node, size), 0)
    if pages:
        assert any(finding.code == "ordinary-guests-on-hugepages" for finding in planned.findings)


def check_auto_pages(machine, intent, pages, shared, dedicated):
    if [request["pages"] for request in intent.get("hugepages", ())] != ["auto"]:
        return
    kept = intent["hugepages"][0].get("host_pages", {})
    for (node, size), count in pages.items():
        cpus = machine.node_cpus(node)
        share = len(cpus & dedicated) / (len(cpus & (dedicated | shared)) or 1)
        assert (count - kept.get(node, 0)) * size <= share * machine.mem_kb(node)


def check_stability(machine, intent, planned, pages, rng):
    """Boot into the plan, with some drift, and plan again over the files that were written."""
    booted = replace(
        machine,
        cmdline=" ".join([machine.cmdline, *planned.tuning.kernel_args]),
        pools=pages,
        drift_kb=machine.drift_kb + rng.randint(-8192, 8192),
    )
    survey = json.loads(refreshed(booted.survey(), dump(machine.survey())))
    again = plan(survey, OPERATORS | planned.written, **intent)
    assert again.document == planned.document
    assert again.written == planned.written


@pytest.mark.parametrize("seed", range(8))
def test_a_plan_is_refused_or_keeps_every_rule(seed):
    rng = random.Random(seed)
    outcomes = Counter()
    for _ in range(150):
        machine = random_machine(rng)
        intent = random_intent(rng, machine)
        planned = plan(machine, OPERATORS, **intent)
        assert planned.refused == bool(planned.codes("error")), (machine, intent)
        if planned.refused:
            outcomes["refused"] += 1
            continue
        options = options_in(planned.written[OUR_FILE])
        pages = pages_in(planned.tuning.kernel_args, machine)
        shared, dedicated = check_cpus(machine, intent, planned, options)
        check_memory(machine, planned, options, pages)
        check_auto_pages(machine, intent, pages, shared, dedicated)
        check_stability(machine, intent, planned, pages, rng)
        outcomes["with pages" if pages else "without pages"] += 1
    # A planner that refused everything would keep the rules too.
    assert len(outcomes) == 3
    assert min(outcomes.values()) >= 15, outcomes
