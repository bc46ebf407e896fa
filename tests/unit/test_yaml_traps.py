import pytest
import yaml

from plugins.plugin_utils.base.findings import Findings
from plugins.plugin_utils.variables.parser import Unreadable
from plugins.plugin_utils.variables.yaml_traps import Traps


def checked(text, name):
    return Traps({"vars.yml": text}).checked(name, yaml.safe_load(text)[name], "a", [])


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (
            "\n  - size: 1G\n    pages: 1:32",
            "vars.yml:4 has 1:32, which YAML reads as the number 92",
        ),
        (
            "[{size: 1G, pages: 0:24,1:32}]",
            "vars.yml:2 has 1:32, which YAML reads as the number 92",
        ),
        ("[08, 09, 010]", "vars.yml:2 has 010, which YAML reads as the number 8"),
        (
            "[{addresses: [0000:3b:00.0, 0000:18:00.1]}]",
            "vars.yml:2 has 0000:18:00.1, which YAML reads as the number 1080.1",
        ),
        ("[{id: 1234:56}]", "vars.yml:2 has 1234:56, which YAML reads as the number 74096"),
        ("*pages", "vars.yml:1 has 2:4, which YAML reads as the number 124"),
    ],
)
def test_a_misread_number_is_named_with_its_line(value, reason):
    text = f"own: &pages [{{size: 1G, pages: 2:4}}]\nnovatune_x: {value}\n"
    assert checked(text, "novatune_x") == Unreadable(reason, "Put it in quotes")


@pytest.mark.parametrize("value", ["'1:32'", "0:24", "1:32,2:32", "92", "007", "4-010", "8 # 010"])
def test_what_yaml_reads_as_meant_passes(value):
    text = f"mode: 0644\ntime: 1:32\nnovatune_x: {value}\n"
    assert checked(text, "novatune_x") == yaml.safe_load(value)


@pytest.mark.parametrize("name", ["novatune_pmd_cpus", "novatune_cpu_shared_set"])
def test_a_mask_is_not_taken_for_a_cpu(name):
    assert checked(f"{name}: 0x16", name) == Unreadable(
        "vars.yml:1 has 0x16, which YAML reads as the number 22",
        'Write no mask here. This one has the CPUs "1-2,4"',
    )
    assert checked("novatune_reserved_memory_mb: 0x1000", "novatune_reserved_memory_mb") == 4096


def test_a_host_that_overrides_the_value_is_not_blamed():
    files = {"all.yml": "novatune_x: 1:32", "hosts.ini": "[compute]\na novatune_x=1:32\n[b]"}
    assert Traps(files).checked("novatune_x", 32, "a", []) == 32


@pytest.mark.parametrize(("values", "errors"), [([10, 8, 8], 1), ([10, "010", None], 0)])
def test_a_variable_of_an_optional_role_is_blamed_once_if_any_host_has_it(values, errors):
    name, findings = "novatune_rollout_batch", Findings("a")
    Traps({"all.yml": f"{name}: 010"}).refuse([name], [{name: v} for v in values], findings)
    assert ["at all.yml:1 " in error.text for error in findings.errors] == [True] * errors


@pytest.mark.parametrize(
    "files",
    [
        {"host_vars/a.yml": "novatune_x: 010", "host_vars/b.yml": "novatune_x: 8"},
        {"/srv/host_vars/a/cpus.yml": "novatune_x: 010", "group_vars/all": "novatune_x: 8"},
        {"group_vars/all.yml": "novatune_x: 010", "host_vars/b.yaml": "novatune_x: 8"},
        {"group_vars/all.yml": "novatune_x: 010", "group_vars/new.yml": "novatune_x: 8"},
        {"group_vars/old.yml": "novatune_x: 010", "hosts.yml": "new: {vars: {novatune_x: 8}}"},
        {"hosts.yml": "all: {hosts: {a: {novatune_x: 010}, b: {novatune_x: 8}}}"},
        {"hosts.yml": "all: {children: {old: {vars: {novatune_x: 010}}}, vars: {novatune_x: 8}}"},
        {"hosts.yml": "all: {hosts: {c: &c {novatune_x: 010}, a: {<<: *c}}}"},
    ],
)
def test_a_host_that_has_the_number_as_meant_is_not_blamed_for_anothers(files):
    traps = Traps(files)
    assert "has 010" in traps.checked("novatune_x", 8, "a", ["all", "old"]).reason
    assert traps.checked("novatune_x", 8, "b", ["all", "new"]) == 8
