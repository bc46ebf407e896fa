"""Which series belongs to which host."""

import pytest

from tests.scheduler.support.cloud import host
from tests.scheduler.support.server import BUSY, PEAK, SAMPLED


@pytest.mark.parametrize("nova", [("cmp1", "cmp1"), ("cmp1", "cmp1.a.test"), ("Cmp1.a.test",) * 2])
@pytest.mark.parametrize("nodename", ["cmp1", "CMP1.a.test"])
@pytest.mark.parametrize("instance", ["192.0.2.1:9100", "cmp1", "cmp1.a.test:9100", "rack-4"])
def test_every_spelling_matches(prometheus, scheduler, instance, nodename, nova):
    prometheus.load(instance, 0.95, nodename=nodename)
    prometheus.load("192.0.2.10:9100", 0.1, nodename="cmp10")
    assert scheduler().passing([host(nova[0], node=nova[1]), host("cmp10")]) == ["cmp10"]


@pytest.mark.parametrize(
    ("instance", "ip"), [("192.0.2.1:9100", "192.0.2.1"), ("[2001:DB8:0::1]:9100", "2001:db8::1")]
)
def test_the_address_matches_where_names_do_not(prometheus, scheduler, instance, ip):
    prometheus.load(instance, 0.95, nodename="localhost")
    assert scheduler().passing([host("cmp1", ip=ip), host("192", ip="192.0.2.2")]) == ["192"]


def test_the_same_short_name_in_two_domains(prometheus, scheduler, warnings):
    prometheus.load("192.0.2.1:9100", 0.95, nodename="cmp1.a.test")
    prometheus.load("192.0.2.2:9100", 0.1, nodename="cmp1.b.test")
    names = ["cmp1.a.test", "cmp1.b.test", "cmp1.c.test", "cmp1"]
    assert scheduler().passing([host(name) for name in names]) == names[1:]
    assert warnings("cmp1.c.test, cmp1: no series matches")


def test_the_address_settles_a_shared_name(prometheus, scheduler):
    prometheus.load("192.0.2.1:9100", 0.95, nodename="cmp1")
    prometheus.load("192.0.2.2:9100", 0.1, nodename="cmp1")
    hosts = [host("cmp1.a.test", ip="192.0.2.1"), host("cmp1.b.test", ip="192.0.2.2")]
    assert scheduler().passing(hosts) == ["cmp1.b.test"]


def test_a_relabelled_host_is_found_under_its_new_label(prometheus, scheduler):
    prometheus.load("192.0.2.1:9100", 0.1, nodename="cmp1")
    plugin = scheduler()
    assert plugin.passing([host("cmp1")]) == ["cmp1"]
    prometheus.series[BUSY] = prometheus.series[SAMPLED] = []
    prometheus.load("cmp1", 0.95)
    assert plugin.refresh().passing([host("cmp1")]) == []


@pytest.mark.parametrize("position", [0, 1])
def test_a_host_does_not_inherit_the_peak_of_a_predecessor(prometheus, scheduler, position):
    prometheus.load("192.0.2.1:9100", 0.1, 0.2, nodename="new")
    prometheus.series[PEAK].insert(position, ({"instance": "192.0.2.1:9100", "nodename": "old"}, 1))
    weights = scheduler("new_vcpu_load = 0\nweight_multiplier = 1").weights(
        [host("new"), host("other")]
    )
    assert weights["new"] == pytest.approx(0.8)


def test_names_never_enter_a_query(prometheus, scheduler):
    prometheus.load("odd(name", 0.95)
    assert scheduler().passing([host("odd(name")]) == []
    assert not any("odd" in request.query for request in prometheus.requests)


def test_a_thousand_unmatched_hosts_make_one_short_warning(prometheus, scheduler, warnings):
    prometheus.load("other", 0.95)
    assert len(scheduler().rank([host(f"cmp{number}") for number in range(1000)])) == 1000
    [warning] = warnings()
    assert "cmp9 and 990 more" in warning
