import re

import pytest

from plugins.plugin_utils.kolla.overlays import OverlayTree, compute_files

FILE = "nova/nova-compute.conf"
UNKNOWN = object()


def merge(texts, **variables):
    texts = {FILE: texts} if isinstance(texts, str) else texts
    return OverlayTree(texts).merge(compute_files("cmp1"), variables)


def test_later_files_win_and_each_value_has_its_place():
    texts = {name: f"\n[s]\nk = {name}\n" for name in compute_files("cmp1")}
    for name in reversed(compute_files("cmp1")):
        setting = merge(texts).get("s", "k")
        assert (setting.value, setting.place) == (name, f"{name}:3")
        del texts[name]
    assert not merge(texts).get("s", "k").entries


def test_lines_add_up_within_a_file_and_are_replaced_across_files():
    merged = merge({"nova.conf": "[s]\nk = 1\nj = 1\n", FILE: "[s]\nk = 2\n[t]\n[s]\nk = 3\n"})
    assert [entry.value for entry in merged.get("s", "k").entries] == ["2", "3"]
    assert merged.get("s", "j").value == "1"


def test_a_section_in_capitals_can_beat_a_later_file():
    merged = merge(
        {"nova.conf": "[COMPUTE]\nk = 1\n", FILE: "[compute]\nk = 2\n[default]\nj = 1\n"}
    )
    assert merged.get("compute", "k").place == "nova.conf:2"
    assert not merged.get("DEFAULT", "j").entries


@pytest.mark.parametrize(
    ("text", "value", "line"),
    [
        ("k: 'a=b'", "a=b", 2),
        ("k = 1 # why", "1 # why", 2),
        ("; c\r\nk=1\r\n", "1", 3),
        ("k = a,\n  b\n\t# c", "a,\nb\n# c", 2),
        ("k =", "", 2),
        ("k = a$$b", "a$b", 2),
        ("k = $other", UNKNOWN, 2),
        ('k = "{{ cpus }}"', "2-5", 2),
        ("{# a\nb #}\nk = {{ count + 1 }}", "4", 4),
        (
            "{% if count > 5 %}\nk = 1\n{% elif on | bool %}\nk = 2\n{% endif %}",
            "2",
            5,
        ),
        ("{% for n in range(count) %}\nk = {{ n }}\n{% endfor %}", "2", 3),
        ("{% set x = count * 2 %}\nk = {{ x }}", "6", 3),
        ("{% raw %}\nk = {{ x }}\n{% endraw %}", UNKNOWN, 3),
        ("{% if enable_x %}\nj = 1\n{% endif %}\nk = 1", "1", 5),
        ("j = {{ secret }}\n# {{ ansible_managed }}\nk = 1", "1", 4),
        ("j = {{ cpus.missing.more }}\nk = 1", "1", 3),
        ("{{ anything }}\nk = 1", "1", 3),
        ("k = {{ missing | default(1) }}", UNKNOWN, 2),
        ("k = {{ templated }}", UNKNOWN, 2),
        ("k = {{ enable_x }}", UNKNOWN, 2),
        ("k = {{ cpus | ansible.utils.ipaddr }}", UNKNOWN, 2),
        ("k = {{ lookup('pipe', 'reboot') }}", UNKNOWN, 2),
        ("k = {{ cpus.__class__ }}", UNKNOWN, 2),
        ("k = a{% if missing %},b{% endif %},c", UNKNOWN, 2),
        ("k = 1\n{% if missing %}\nk = 2\n{% endif %}", UNKNOWN, 4),
        ("k = 1\n{% if missing %}\n  more\n{% endif %}", UNKNOWN, 2),
        ("{% if missing %}\n[t]\n{% endif %}\nk = 1", UNKNOWN, 5),
        ("{% if missing %}{% set count = 9 %}{% endif %}\nk = {{ count }}", UNKNOWN, 3),
        ("{% for count in missing %}\nk = {{ count }}\n{% endfor %}", UNKNOWN, 3),
        ("k = 1\n{{ anything }}", UNKNOWN, 3),
        ("{% macro m(a, b=2) %}\nk = {{ a }}-{{ b }}\n{% endmacro %}\n{{ m(1) }}", "1-2", 3),
        ("{% macro m() %}1\nk = {{ missing }}{% endmacro %}\nj = {{ m() }}", UNKNOWN, 3),
        (
            "{% for a, b in [(1, 2), (3, 4)] if a > 1 %}\nk = {{ loop.index }}{{ b }}{% endfor %}",
            "14",
            3,
        ),
        ("{% for n in [1, 2] %}\nk = {{ n }}\n{% break %}{% endfor %}", UNKNOWN, 3),
        (
            "{% set l = [] %}{% for n in [1] %}{% do l.append(n) %}{% endfor %}\nk = {{ l }}",
            UNKNOWN,
            3,
        ),
        ("{% if count %}\nk = 1\n{% elif missing %}\nk = 2\n{% endif %}", "1", 3),
        ("k = {{ 9 ** (9 ** 9) }}{{ cpus * 10 ** 12 }}", UNKNOWN, 2),
        ("[t]\n{{ anything }}[s]\nk = 1", UNKNOWN, 4),
        ("k = 1\n{% include 'absent' %}", UNKNOWN, 3),
    ],
)
def test_values(text, value, line):
    variables = {"cpus": "2-5", "count": 3, "on": "yes", "templated": "{{ x }}", "enable_x": True}
    merged = merge(f"[s]\n{text}\n", **variables)
    setting = merged.get("s", "k")
    assert (UNKNOWN if setting.unknown else setting.value) == value
    assert (setting.place, merged.faults) == (f"{FILE}:{line}", [])


def test_a_section_opened_in_one_branch_does_not_reach_into_the_other():
    merged = merge("[s]\n{% if missing %}\n[t]\nk = 1\n{% else %}\nj = 1\n{% endif %}\n")
    assert not merged.get("s", "k").entries
    assert not merged.get("t", "j").entries


def test_an_included_line_has_its_own_place_and_loses_its_last_line_end():
    texts = {FILE: "[s]\n{% include 'part' %}\n\nj = 1\n", "nova/part": "\nk = {{ n }}\n"}
    setting = merge(texts, n=7).get("s", "k")
    assert (setting.value, setting.place) == ("7", "nova/part:2")
    texts[FILE] = "[s]\n{% include 'part' %}\nj = 1\n"
    assert merge(texts, n=7).get("s", "k").value == "7j = 1"


@pytest.mark.parametrize(
    ("header", "text", "value"),
    [
        ("trim_blocks: False", "k = {% if 1 %}1{% endif %}\n 2", "1\n2"),
        ("lstrip_blocks: True", "k = 0\n  {% if 1 %}\nk = 1\n  {% endif %}", "1"),
        ("variable_start_string:'<<', variable_end_string:'>>'", "k = << 1 >>{{ a }}", "1{{ a }}"),
    ],
)
def test_a_header_is_obeyed(header, text, value):
    assert merge(f"#jinja2: {header}\n[s]\n{text}").get("s", "k").value == value


@pytest.mark.parametrize(
    ("joint", "test"),
    [
        ("{% elif ", "name == 'h@'"),
        ("{% elif ", "'g@' in mine or name == 'x@'"),
        ("{% endif %}\n\n# next\n{% if ", "name in groups.g@ and 1"),
    ],
)
def test_a_thousand_branches(joint, test):
    branches = (f"{test} %}}\nk = @\n".replace("@", str(n)) for n in range(1000))
    tree = OverlayTree({FILE: f"[s]\n{{% if {joint.join(branches)}{{% endif %}}\n"})
    groups = {f"g{n}": [f"h{n}"] for n in range(1000)}

    def setting(**variables):
        return tree.merge([FILE], {"groups": groups, **variables}).get("s", "k")

    values = [setting(name=f"h{n}", mine=[f"g{n}"]).value for n in (0, 617, 999, 1000)]
    assert values == ["0", "617", "999", None]
    assert len(setting().candidates) == 1000


@pytest.mark.parametrize("form", ["n is match(@)", "n is search(@)", "n | regex_search(@)"])
def test_the_index_of_patterns_loses_no_branch(form):
    patterns = ["^ab?$", "abc*", "ab{0}c", r"a\.b", "a.b", "x|ab", "(?i)AB", "ab+c", "b", "[ab]c"]
    text = "".join(
        f"{{% if {form.replace('@', repr(p))} %}}\nk = {p}\n{{% endif %}}\n" for p in patterns
    )
    tree = OverlayTree({FILE: f"[s]\n{text}"})
    find = re.match if "match" in form else re.search
    for name in ("a", "ab", "ac", "abbc", "a.b", "a-b", "cab", "x", ""):
        entries = tree.merge([FILE], {"n": name}).get("s", "k").entries
        assert [entry.value for entry in entries] == [p for p in patterns if find(p, name)]


def test_a_branch_may_change_what_the_next_ones_test():
    tests = "".join(
        f"{{% if a == '{n}' %}}{{% set a = '{n + 1}' %}}{{% endif %}}" for n in range(9)
    )
    assert merge(f"[s]\n{tests}k = {{{{ a }}}}", a="0").get("s", "k").value == "9"


def test_one_template_gives_each_host_its_own_value():
    tree = OverlayTree({FILE: "[s]\nk = {{ n }}\n"})
    assert [tree.merge([FILE], {"n": n}).get("s", "k").value for n in (1, 2)] == ["1", "2"]


@pytest.mark.parametrize(
    ("text", "place", "reason"),
    [
        ("\ufeff[s]\n", ":1", "byte-order mark"),
        ("[s]\nhunter2\n", ":2", "neither"),
        ("[s]\n=======\n", ":2", "merge conflict"),
        ("[s\n", ":1", "section header"),
        ("[s]\n  k = hunter2\n", ":2", "indented"),
        ("[s]\n{% if x %}\n", ":2", "Jinja"),
        ("# caf\udce9\n", "", "UTF-8"),
        ("[s]\n".encode("utf-16-le").decode(), "", "UTF-8"),
        ("#jinja2: hunter2\n[s]\n", ":1", "Jinja"),
    ],
)
def test_what_stops_kolla_is_named_without_its_text(text, place, reason):
    (fault,) = merge(text).faults
    assert fault.place == FILE + place
    assert reason in fault.reason
    assert "hunter2" not in fault.reason
