"""The filter and the weigher that are defined in nova.conf."""

import pytest

from tests.scheduler.support.cloud import aggregate, host, spec

# isort: split
from novatune_scheduler.vectors import UNAME

ONLY = "enabled_filters =\nenabled_weighers =\nweight_multiplier = 1\n"
FILTER = "promql_filters = heat\n[external_scheduler_filter_heat]\nquery = heat\n"
WEIGHER = "promql_weighers = heat\n[external_scheduler_weigher_heat]\nquery = heat\n"


@pytest.fixture
def hosts(prometheus):
    prometheus.vector("heat", {"cold": 10, "warm": 50, "hot": 95, "nan": "NaN"})
    return [host(name) for name in ("cold", "warm", "hot", "nan", "absent")]


def test_the_filter_keeps_a_range(hosts, scheduler, warnings):
    plugin = scheduler(f"{ONLY}{FILTER}minimum = 20\nmaximum = 50")
    assert plugin.passing(hosts) == ["warm", "nan", "absent"]
    assert warnings("for nan, absent")
    assert len(plugin.passing(hosts, spec(hints={"_nova_check_type": ["rebuild"]}))) == 5


def test_pinned_requests_and_empty_hosts_are_judged_too(hosts, scheduler):
    empty = [host(name, used=0, pinned=0) for name in ("cold", "hot")]
    pinned = spec(4, {"hw:cpu_policy": "dedicated"})
    assert scheduler(f"{FILTER}maximum = 50").passing(empty, pinned) == ["cold"]


def test_aggregates_set_the_range_and_the_strictest_wins(hosts, scheduler):
    hosts[0].aggregates = [aggregate(filter_heat_minimum=0), aggregate(filter_heat_minimum=20)]
    hosts[2].aggregates = [aggregate(filter_heat_maximum=100)]
    assert scheduler(f"{ONLY}{FILTER}maximum = 40").passing(hosts[:3]) == ["hot"]


def test_the_weigher_scales_between_fixed_values(hosts, scheduler):
    weights = scheduler(f"{ONLY}{WEIGHER}best = 20\nworst = 80").weights(hosts)
    assert weights == pytest.approx({"cold": 1, "warm": 0.5, "hot": 0, "nan": 0.5, "absent": 0.5})


def test_weighers_mix_by_share(prometheus, hosts, scheduler):
    prometheus.load("cold", 0.6)
    prometheus.load("hot", 0.2)
    options = f"weight_multiplier = 1\nnew_vcpu_load = 0\n{WEIGHER}best = 20\nworst = 80\nshare = 3"
    weights = scheduler(options).weights([hosts[0], hosts[2]])
    assert weights == pytest.approx({"cold": (0.4 + 3) / 4, "hot": 0.8 / 4})


def test_addresses_are_mapped_to_hosts(prometheus, scheduler):
    prometheus.vector("heat", {"192.0.2.1:9100": 95, "192.0.2.2:9100": 95})
    prometheus.series[UNAME] = [({"instance": "192.0.2.1:9100", "nodename": "named"}, 1)]
    hosts = [host("named"), host("addressed", ip="192.0.2.2"), host("other")]
    assert scheduler(f"{ONLY}{FILTER}maximum = 50").passing(hosts) == ["other"]


def test_a_long_query_is_posted(prometheus, scheduler):
    query = "heat" + " + 0" * 1000
    prometheus.vector(query, {"hot": 95})
    assert scheduler(f"{ONLY}{FILTER}query = {query}\nmaximum = 50").passing([host("hot")]) == []
    assert prometheus.requests[0].command == "POST"


def test_a_result_without_instances(prometheus, hosts, scheduler, warnings):
    prometheus.series["heat"] = [({}, 95)]
    assert len(scheduler(f"{ONLY}{FILTER}maximum = 50").passing(hosts)) == 5
    assert warnings("has the label `instance`")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("promql_filters = heat", "has no query"),
        (f"{FILTER}maximum = hot", "maximum is invalid"),
        (f"{FILTER}minimum = 2\nmaximum = 1", "minimum is above maximum"),
        (f"{WEIGHER}best = 0", "best equals worst"),
    ],
)
def test_a_bad_definition_spares_the_others(prometheus, hosts, scheduler, warnings, options, cause):
    prometheus.load("warm", 0.95)
    assert scheduler(options).passing(hosts[:3]) == ["cold", "hot"]
    assert cause in warnings("Skipping the plugin heat")[0]
