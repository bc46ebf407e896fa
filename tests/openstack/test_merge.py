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


def compare(trees, release, tmp_path):
    """Hold our reading to the real one, and count what we knew."""
    files = compute_files("cmp1")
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
        input=json.dumps({"trees": request, "options": OPTIONS}),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout

    tally = Counter()
    for tree, real in zip(trees, json.loads(output), strict=True):
        merged = OverlayTree(tree).merge(files, INVENTORY)
        assert real is None or not merged.faults, tree
        if real is None:
            tally["fault found" if merged.faults else "fault under a condition"] += 1
            continue
        for section, key, multi in OPTIONS:
            entries = merged.get(section, key).entries
            entries = entries if multi else entries[-1:]
            if any(not entry.certain or entry.value is None for entry in entries):
                tally["unknown"] += 1
                continue
            assert [entry.value for entry in entries] == real[key], (key, tree)
            for entry in entries:
                assert key in tree[entry.file].split("\n")[entry.line - 1], (entry, tree)
            tally["set" if entries else "unset"] += 1
    return tally
