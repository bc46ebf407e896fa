import jinja2
import pytest

from plugins.plugin_utils.base.filters import ALL_FILTERS, DEFAULT
from plugins.plugin_utils.fleet import writes
from plugins.plugin_utils.fleet.plan import plan_fleet
from plugins.plugin_utils.kolla.overlays import SCHEDULER_FILE, OverlayTree
from plugins.plugin_utils.planner.inputs import Repository
from tests.support.planning import plan, section

NUMA = "NUMATopologyFilter"


def rendered(planned, **variables):
    environment = jinja2.Environment(trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters["bool"] = bool
    lines = environment.from_string(planned.scheduler_text).render(variables).splitlines()
    return (
        [line for line in lines if line.startswith("enabled_filters")][-1]
        .split(" = ")[1]
        .split(",")
    )


def pinned(overlays=None, **intent):
    return plan(None, overlays, dedicated_percent=50, **intent)


def test_novas_defaults_and_blazars_stay():
    assert rendered(pinned(), enable_blazar=False) == [*DEFAULT, NUMA]
    assert rendered(pinned(), enable_blazar=True) == [*DEFAULT, "BlazarFilter", NUMA]


@pytest.mark.parametrize("file", ["global.conf", "nova.conf", SCHEDULER_FILE])
def test_the_operators_list_stays(file):
    overlays = {file: section("enabled_filters = Own, ComputeFilter,\n  Own")}
    planned = pinned(overlays, scheduler_filters=["PciPassthroughFilter"])
    assert rendered(planned) == ["Own", "ComputeFilter", NUMA, "PciPassthroughFilter"]


def test_a_later_edit_of_their_list_comes_through():
    written = pinned({SCHEDULER_FILE: section("enabled_filters = A")}).scheduler_text
    assert rendered(pinned({SCHEDULER_FILE: written.replace("= A\n", "= B\n")})) == ["B", NUMA]


def test_their_template_is_repeated_and_not_frozen():
    planned = pinned({"nova.conf": section('enabled_filters = "A,{% if gpu %}B{% endif %}"')})
    assert rendered(planned, gpu=True) == ["A", "B", NUMA]
    assert rendered(planned, gpu=False) == ["A", NUMA]


@pytest.mark.parametrize(
    "lines",
    [
        [f"enabled_filters = A,{NUMA}"],
        [f"enabled_filters = A{{% if x %}},B{{% endif %}},{NUMA}"],
        [
            "{% if x %}",
            f"enabled_filters = A,{NUMA}",
            "{% else %}",
            f"enabled_filters = {NUMA}",
            "{% endif %}",
        ],
    ],
)
def test_a_list_that_has_our_filters_needs_no_block(lines):
    assert pinned({"nova.conf": section(*lines)}).scheduler_text is None


@pytest.mark.parametrize(
    ("overlays", "filters", "code", "words"),
    [
        (
            {"nova.conf": section("{% if x %}", "enabled_filters = A", "{% endif %}")},
            [],
            "overlay-value-unknown",
            "nova.conf:3",
        ),
        (
            {"nova.conf": section("{% set y = x %}", "enabled_filters = {{ y }}")},
            [],
            "overlay-value-unknown",
            "nova.conf:3",
        ),
        (
            {"nova.conf": section("enabled_filters = RetryFilter")},
            [],
            "filter-removed",
            "nova.conf:2",
        ),
        ({"nova.conf": section("available_filters = own.Own")}, [], "filter-unknown", ALL_FILTERS),
        (
            {"nova/ctl1/nova.conf": section("enabled_filters = A")},
            [],
            "overlay-overrides-ours",
            "nova/ctl1/nova.conf:2",
        ),
        (
            {"nova.conf": "[FILTER_SCHEDULER]\nenabled_filters = A\n"},
            [],
            "overlay-overrides-ours",
            "nova.conf:2",
        ),
        ({}, ["CoreFilter"], "filter-removed", "CoreFilter"),
        (
            {},
            ["AggregateInstanceExtraSpecFilter"],
            "filter-unknown",
            "mean AggregateInstanceExtraSpecsFilter?",
        ),
    ],
)
def test_refusals(overlays, filters, code, words):
    planned = pinned(overlays, scheduler_filters=filters)
    assert planned.fleet.scheduler is None
    assert words in planned.message("error", code)
    assert not planned.refused


def test_a_filter_of_their_own_can_be_added():
    overlays = {
        "nova.conf": section(f"available_filters = {ALL_FILTERS}", "available_filters = own.Own")
    }
    assert rendered(pinned(overlays, scheduler_filters=["Own"]))[-2:] == [NUMA, "Own"]


def test_the_filter_comes_with_pinning_or_pages_and_goes_with_them():
    assert plan(hugepages=[{"size": "1G", "pages": 2}]).fleet.scheduler.filters == (NUMA,)
    assert plan(None, pinned().written, reserved_memory_mb="auto").scheduler_text is None


def test_the_filter_is_written_before_the_sets_and_removed_after_them():
    pinned = plan(dedicated_percent=50)
    assert writes.services(pinned.fleet)[0] == writes.SCHEDULER
    assert writes.services(plan(None, pinned.written).fleet)[-1] == writes.SCHEDULER


def test_a_refused_host_neither_adds_the_filter_nor_loses_it():
    assert plan(dedicated_percent=500).scheduler_text is None
    assert (
        plan(None, pinned().written, dedicated_percent=500).scheduler_text
        == pinned().scheduler_text
    )


@pytest.mark.parametrize(
    ("value", "code"),
    [
        ("ComputeFilter,PciPassthroughFilter # for GPUs", "filter-unknown"),
        ("AggregateInstanceExtraSpecFilter", "filter-unknown"),
        ("RetryFilter,{{ x }}", "filter-removed"),
    ],
)
def test_a_list_that_stops_the_scheduler_is_not_copied(value, code):
    assert pinned({"nova.conf": section(f"enabled_filters = {value}")}).codes("error") == {code}


def test_a_generated_comment_sets_no_filter():
    assert pinned({"nova.conf": "{{ ansible_managed | comment }}\n[DEFAULT]\n"}).scheduler_text


def test_an_inventory_without_compute_hosts_does_not_take_the_filter_away():
    written = pinned().scheduler_text
    planned = plan_fleet([], [], Repository({}, OverlayTree({SCHEDULER_FILE: written})))
    assert planned.scheduler.edit.after == written
