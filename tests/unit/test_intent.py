import pytest

from plugins.plugin_utils.base.findings import Findings
from plugins.plugin_utils.knobs.memory.variables import PageRequest
from plugins.plugin_utils.planner import locations
from plugins.plugin_utils.planner.intent import VARIABLES, parse_intent
from tests.support import CHECKOUT, plan_spec

G = 1 << 20


def parse(**values):
    findings = Findings("cmp1")
    intent = parse_intent({f"novatune_{k}": v for k, v in values.items()}, findings)
    return intent, " ".join(finding.message for finding in findings.errors)


def test_the_argument_spec_is_current():
    written = (CHECKOUT / "roles/plan/meta/argument_specs.yml").read_text()
    assert written == plan_spec.spec(), "run `make docs`"


@pytest.mark.parametrize(
    ("name", "expected", "spellings"),
    [
        ("dedicated_percent", 70, [70, "70", "70%", " 70 % ", 70.0]),
        ("reserved_memory_mb", 16384, [16384, "16384", "16G", "16 GiB", "16gb", "16384M"]),
        ("reserved_memory_mb", "auto", ["auto", "Auto "]),
        ("nested", False, [False, "false", "No", "off", 0, "0"]),
        ("nested", None, [None, ""]),
        ("cpu_dedicated_set", {4, 5, 7}, ["4-7,^6", "4, 5, 7", [4, 5, 7], ["4-5", 7], "[4, 5, 7]"]),
        ("cpu_shared_set", {3}, [3, "3"]),
        ("cpu_shared_set", set(), [[]]),
        ("kernel_args", ("a=1,2", "b"), [["a=1,2", "b"], "a=1,2 b", ["a=1,2 b", "b"]]),
        ("scheduler_filters", ("A", "B"), [["A", "B"], "A, B"]),
        (
            "hugepages",
            (PageRequest(G, {0: 24, 1: 32}, {}),),
            [
                [{"size": "1G", "pages": {0: 24, 1: 32}}],
                [{"size": "1GiB", "pages": {"1": "32", "0": 24}, "host_pages": None}],
                "[{size: 1G, pages: {0: 24, 1: 32}}]",
                {"size": 1048576, "pages": "0:24,1:32"},
                '[{"size": "1GB", "pages": {"0": 24, "1": 32}}]',
            ],
        ),
    ],
)
def test_spellings(name, expected, spellings):
    for spelling in spellings:
        intent, errors = parse(**{name: spelling})
        (variable,) = (each for each in VARIABLES if each.name == f"novatune_{name}")
        assert (intent[variable], errors) == (expected, "")


@pytest.mark.parametrize(
    ("name", "value", "remedy"),
    [
        ("dedicated_percent", 101, "from 1 to 100"),
        ("dedicated_percent", 0.7, "from 1 to 100"),
        ("dedicated_percent", True, "from 1 to 100"),
        ("reserved_cpus", -2, "0 or more"),
        ("reserved_cpus", "0-3", "whole number"),
        ("reserved_memory_mb", "lots", "16G"),
        ("nested", "maybe", "true or false"),
        ("cpu_shared_set", "1,^1", "no CPU is left"),
        ("cpu_shared_set", "0-99999999999", "limit"),
        ("transparent_hugepages", False, "never, madvise or always"),
        ("kernel_args", ["a=$(reboot)"], "would interpret"),
        ("kernel_args", ["--"], "would interpret"),
        ("kernel_args", {"iommu": "pt"}, "list of arguments"),
        ("scheduler_filters", ["pkg.MyFilter"], "without their module"),
        ("hugepages", [{"size": "1G", "count": 4}], "size, pages"),
        ("hugepages", [{"size": "1G", "pages": "0:1,0:2"}], "{node: count}"),
        ("hugepages", [{"size": "1G", "pages": 1, "host_pages": 1}], "{node: count}"),
        (
            "hugepages",
            [{"size": "1G", "pages": 1}, {"size": "1024M", "pages": 2}],
            "each size once",
        ),
        ("hugepages", [{"size": s, "pages": "auto"} for s in ("1G", "2M")], "only one size"),
    ],
)
def test_a_bad_value_is_named_with_its_host_and_remedy(name, value, remedy):
    _, errors = parse(**{name: value})
    assert errors.startswith(f"cmp1: novatune_{name} is {value!r}")
    assert remedy in errors


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("hugepage", "hugepages"),
        ("reserved_memory", "reserved_memory_mb"),
        ("dedicated_set", "cpu_dedicated_set"),
        ("isolcpus", "isolate_cpus"),
        ("Nested", "nested"),
    ],
)
def test_a_misspelt_name_gets_a_suggestion(wrong, right):
    assert f"Did you mean novatune_{right}?" in parse(**{wrong: None})[1]


def test_locations():
    found = locations.find_locations(
        {"a": {"novatune_config_dir": "etc/config/"}, "b": {}}, "/repo"
    )
    assert found == locations.Locations("localhost", "/repo/etc/config", "/repo/etc/novatune")
    two = {"a": {"novatune_state_dir": "/x"}, "b": {"novatune_state_dir": "/y"}}
    with pytest.raises(locations.LocationError, match="'/x' for a and '/y' for b"):
        locations.find_locations(two, "/")
    remote = {"a": {"novatune_config_host": "manager", "novatune_config_dir": "config"}}
    with pytest.raises(locations.LocationError, match="absolute"):
        locations.find_locations(remote, "/")
    with pytest.raises(locations.LocationError, match="Did you mean novatune_state_dir"):
        locations.find_locations({"a": {"novatune_sate_dir": "/x"}}, "/")
