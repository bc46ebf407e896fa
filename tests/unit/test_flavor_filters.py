"""A filter waits for the flavors that it would strand, and stays for those that need it."""

import pytest

from plugins.plugin_utils.flavors.cloud import Cloud
from plugins.plugin_utils.flavors.filters import AGGREGATE, CAPABILITIES, PCI, TYPE_AFFINITY
from plugins.plugin_utils.flavors.present import take_census
from plugins.plugin_utils.flavors.wanted import Wanted, wanted
from tests.support.flavors import NONE_NEEDING, NONE_STRANDED, aggregate, in_nova
from tests.support.planning import HOST, plan, section

SCOPE = "aggregate_instance_extra_specs:"
NUMA = "NUMATopologyFilter"


def look(planned, *flavors, aggregates=(), services=(HOST,)):
    """What the playbook `flavors` would save."""
    goal = wanted(planned.fleet.flavors, [HOST], planned.fleet.scheduler.choice)
    cloud = Cloud(services, aggregates, flavors)
    return {"flavors": take_census(Wanted.unpack(goal.pack()), cloud).dump()}


def added(planned):
    return planned.fleet.scheduler.filters


@pytest.mark.parametrize(
    "intent",
    [
        {"aggregates": True},
        {"flavors": [{"name": "f", "vcpus": 1, "ram": 512}]},
        {"scheduler_filters": [AGGREGATE]},
    ],
)
def test_it_waits_for_a_look_at_the_cloud_and_once_written_stays(intent):
    first = plan(**intent)
    assert not added(first)
    assert "Run novatune.compute.flavors" in first.message("warning", "aggregate-filter-new")
    second = plan(given=look(first, in_nova()), **intent)
    assert added(second) == (AGGREGATE,)
    for given in (None, look(second, in_nova(specs={"group_policy": "none"}))):
        third = plan(overlays=second.written, given=given, **intent)
        assert third.written == second.written
        assert not third.codes("warning")


@pytest.mark.parametrize(
    ("name", "specs", "metadata", "waits"),
    [
        (AGGREGATE, {"group_policy": "none"}, [{}, {}], True),
        (AGGREGATE, {f"{SCOPE}gpus": ">= 2"}, [{"gpus": "4"}, {}], False),
        (AGGREGATE, {f"{SCOPE}gpus": ">= 8"}, [{"gpus": "4"}, {}], True),
        (AGGREGATE, {f"{SCOPE}a": "1", f"{SCOPE}b": "1"}, [{"a": "1"}, {"b": "1"}], True),
        (TYPE_AFFINITY, {}, [{"instance_type": "x"}, {"instance_type": "y"}], True),
        (TYPE_AFFINITY, {}, [{"instance_type": "x"}, {"instance_type": "y, old"}], False),
        (CAPABILITIES, {"capabilities:host": "x"}, [{}, {}], True),
        (CAPABILITIES, {}, [{}, {}], False),
    ],
)
def test_it_waits_for_the_flavors_that_it_would_strand(name, specs, metadata, waits):
    asked = {"overlays": {"nova.conf": section("enabled_filters = A")}, "scheduler_filters": [name]}
    hosts = [HOST, "other"]
    groups = [aggregate(h, [h], **about) for h, about in zip(hosts, metadata, strict=True)]
    given = look(plan(**asked), in_nova("old", specs), aggregates=groups, services=hosts)
    planned = plan(given=given, **asked)
    assert (name not in added(planned)) == waits
    assert not waits or "leave old without" in planned.message("warning", "aggregate-filter-new")


def test_the_hosts_that_match_must_be_able_to_build_it():
    flavor = in_nova("old", {f"{SCOPE}a": "1", "hw:cpu_policy": "dedicated"})
    first, groups = plan(aggregates=True), [aggregate("a", [HOST], a="1")]
    for services, waits in (([HOST, "other"], True), ([HOST], False)):
        given = look(first, flavor, aggregates=groups, services=services)
        assert (not added(plan(aggregates=True, given=given))) == waits


@pytest.mark.parametrize(
    "saved",
    [NONE_NEEDING, "", "[]", '{"needing": 1}', NONE_STRANDED.replace('"format": 1', '"format": 2')],
)
def test_a_census_from_before_the_wish_or_a_damaged_one_vouches_for_nothing(saved):
    assert not added(plan(aggregates=True, given={"flavors": saved}))


@pytest.mark.parametrize(
    ("theirs", "waits"),
    [("A", True), (f"A,{AGGREGATE}", False), (f"A,{{% if x %}}{AGGREGATE}{{% endif %}}", True)],
)
def test_it_is_new_unless_the_operator_surely_has_it(theirs, waits):
    planned = plan(overlays={"nova.conf": section(f"enabled_filters = {theirs}")}, aggregates=True)
    assert ("aggregate-filter-new" in planned.codes("warning")) == waits


@pytest.mark.parametrize(
    ("name", "specs"),
    [
        (AGGREGATE, {f"{SCOPE}pinned": "false"}),
        (NUMA, {"hw:numa_nodes": "2"}),
        (PCI, {"pci_passthrough:alias": "gpu:1"}),
    ],
)
def test_it_stays_until_no_flavor_needs_it(name, specs):
    before = plan(scheduler_filters=[name], given={"flavors": NONE_STRANDED})
    kept = plan(overlays=before.written, given=look(before, in_nova("old", specs)))
    assert added(kept) == (name,)
    assert "for old" in kept.message("note", "filter-kept-for-flavors")
    assert not added(plan(overlays=before.written, given=look(kept, in_nova("old"))))


@pytest.mark.parametrize("saved", [None, "", NONE_STRANDED])
def test_the_aggregates_filter_goes_only_after_a_new_look(saved):
    before = plan(aggregates=True, given={"flavors": NONE_STRANDED})
    assert added(plan(overlays=before.written, given={"flavors": saved})) == (AGGREGATE,)
