"""Our effective values against kolla-ansible's merge and oslo.config, on generated overlays."""

import json
import random
import re
import subprocess
from collections import Counter

import pytest

from plugins.plugin_utils.kolla.overlays import OverlayTree, compute_files
from tests.openstack.genconfig import RELEASES
from tests.support import CHECKOUT, tool, write_tree
from tests.support.machines import Machine
from tests.support.pci import A100, GPUS
from tests.support.planning import plan, section

OPTIONS = [
    ("DEFAULT", "reserved_host_cpus", False),
    ("DEFAULT", "reserved_huge_pages", True),
    ("compute", "cpu_shared_set", False),
    ("compute", "cpu_dedicated_set", False),
    ("libvirt", "cpu_mode", False),
]
INVENTORY = {"count": 4, "cpus": "2-3", "yes": True, "no": "false", "nodes": [0, 1], "empty": ""}
# What only Kolla knows, and we must not guess.
KOLLAS = {"enable_x": True, "enable_y": False, "ansible_facts": {"n": 8}, "kollas": "7"}
HEADERS = [f"#jinja2: {name}_blocks: {on}\n" for name in ("trim", "lstrip") for on in (True, False)]


def random_value(rng):
    plain = rng.choice(["1", "2-7,^3", "node:0,size:4,count:1", "a=b", "", "x # why", "a$$b"])
    return rng.choice(
        [
            *[plain] * 12,
            f'"{plain}"',
            f"'\"{plain}\"'",
            f"{plain}\n  more",
            f"{plain}\n\t# indented",
            "{{ count + 1 }}",
            '"{{ cpus }}"',
            "{{ empty }}",
            "{{ nodes | join(',') }}",
            "1{% if no | bool %},2{% endif %},3",
            rng.choice(["{{ kollas | default(1) }}", "2-{{ ansible_facts.n - 1 }}"]),
        ]
    )


def random_lines(rng, depth=0):
    lines = []
    for _ in range(rng.randint(1, 3)):
        section, key, _ = rng.choice(OPTIONS)
        spelling = rng.choice([section] * 30 + [section.lower(), section.upper(), "other"])
        lines += [f"[{spelling}]"] * (not lines or rng.random() < 0.9)
        for _ in range(rng.choice([1, 1, 2])):
            lines.append(key + rng.choice([" = ", "=", ": ", "\t=  "]) + random_value(rng))
        lines += rng.choice([[]] * 9 + [[""], ["# a = 1"], ["; b"], ["{# c #}"]])
        kind = rng.random() if depth < 2 else 1
        if kind < 0.15:
            test = rng.choice(["yes", "no | bool", "count > 9", "enable_x", "enable_y"])
            first, second = random_lines(rng, depth + 1), random_lines(rng, depth + 1)
            lines += [f"{{% if {test} %}}", *first, "{% else %}", *second, "{% endif %}"]
        elif kind < 0.2:
            line = "reserved_huge_pages = node:{{ n }}"
            lines += ["[DEFAULT]", "{% for n in nodes %}", line, "{% endfor %}"]
        elif kind < 0.25 and not depth:
            lines += ["{% include 'part' %}", "", ""]
        elif 0.3 < kind < 0.34:
            lines += [
                "{% macro m(v) %}",
                f"{key} = {{{{ v }}}}",
                "{% endmacro %}",
                "{{ m(count) }}",
            ]
        elif 0.4 < kind < 0.44:
            for test in rng.choices(
                ["cpus == '2-3'", "cpus in ['1']", "kollas == '7'"], [2, 9, 1], k=6
            ):
                lines += [f"{{% if {test} %}}", f"{key} = {len(lines)}", "{% endif %}", "# d"]
        elif kind < 0.254:
            lines += [rng.choice(["no separator", "[open", "\n  orphan"])]
    return lines


def random_tree(rng):
    texts = {
        name: rng.choice([""] * 16 + HEADERS)
        + rng.choice(["\n"] * 5 + ["\r\n"]).join(random_lines(rng))
        + rng.choice(["\n", ""])
        for name in compute_files("cmp1")
        if rng.random() < 0.6
    }
    part = "\n".join(random_lines(rng, 2)) + "\n"
    return texts | dict.fromkeys(("part", "nova/part", "nova/cmp1/part"), part)


@pytest.mark.parametrize("release", RELEASES)
def test_every_value_that_we_claim_to_know_is_the_real_one(release, tmp_path):
    rng = random.Random(4)
    tally = compare([random_tree(rng) for _ in range(400)], release, tmp_path)
    assert tally["set"] > 3 * tally["unknown"] > 0, tally
    assert tally["fault found"] > tally["fault under a condition"], tally


@pytest.mark.parametrize("release", RELEASES)
def test_also_with_indented_tags_which_the_releases_read_differently(release, tmp_path):
    rng = random.Random(5)

    def indented(text):
        return re.sub(r"(?m)^(?=\{[%#])", lambda _: rng.choice(["", "", "  ", "\t"]), text)

    trees = [{name: indented(text) for name, text in random_tree(rng).items()} for _ in range(150)]
    tally = compare(trees, release, tmp_path)
    assert min(tally["set"], tally["unknown"]) > 75, tally


@pytest.mark.parametrize("release", RELEASES)
def test_the_operators_lines_for_devices_stay_beside_ours(release, tmp_path):
    # Kolla's own template has this line before all overlays.
    kollas = '[{"physical_network": "p1", "devname": "eno1"}]'
    overlays = {
        "global.conf": section(f"passthrough_whitelist = {kollas}", name="pci"),
        "nova.conf": section(
            'device_spec = {"address": {"bus": "^7[0-3]$"},',
            '  "note": "$$x"}',
            'device_spec = {"address": "{{ kollas }}:00.0"}',
            'alias = {"name": "qat", "vendor_id": "8086", "product_id": "4941"}',
            name="pci",
        ),
    }
    planned = plan(Machine(cards=GPUS[:1]), overlays, pci_devices=[{"name": "a100", "id": A100}])
    options = [("pci", key, True) for key in ("passthrough_whitelist", "device_spec", "alias")]
    trees = [overlays, overlays | planned.written]
    before, after = (
        {key: list(map(json.loads, lines)) for key, lines in real.items()}
        for real in by_kolla(trees, compute_files("cmp1"), options, release, tmp_path)
    )
    assert [len(lines) for lines in before.values()] == [1, 2, 1]
    assert after["device_spec"].pop()["address"] == GPUS[0].address
    assert after["alias"].pop()["name"] == "a100"
    assert after == before


def by_kolla(trees, files, options, release, tmp_path):
    for index, tree in enumerate(trees):
        write_tree(tmp_path / str(index), tree)
    request = [
        {
            "sources": [f"{tmp_path}/{index}/{name}" for name in files],
            "variables": INVENTORY | KOLLAS,
        }
        for index in range(len(trees))
    ]
    output = subprocess.run(
        [tool(release, "python"), CHECKOUT / "tests/openstack/in_kolla/merge.py"],
        input=json.dumps({"trees": request, "options": options}),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    return json.loads(output)


def compare(trees, release, tmp_path):
    """Hold our reading to the real one, and count what we knew."""
    files = compute_files("cmp1")
    tally = Counter()
    for tree, real in zip(trees, by_kolla(trees, files, OPTIONS, release, tmp_path), strict=True):
        merged = OverlayTree(tree).merge(files, INVENTORY)
        assert real is None or not merged.faults, tree
        if real is None:
            tally["fault found" if merged.faults else "fault under a condition"] += 1
            continue
        for group, key, multi in OPTIONS:
            entries = merged.get(group, key).entries
            entries = entries if multi else entries[-1:]
            if any(not entry.certain or entry.value is None for entry in entries):
                tally["unknown"] += 1
                continue
            assert [entry.value for entry in entries] == real[key], (key, tree)
            for entry in entries:
                assert key in tree[entry.file].split("\n")[entry.line - 1], (entry, tree)
            tally["set" if entries else "unset"] += 1
    return tally
