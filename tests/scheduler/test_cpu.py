"""What the built-in filter and weigher decide."""

import gc
import random
import threading
import weakref
from collections import Counter

import pytest

from tests.scheduler.support.cloud import aggregate, host, spec

PINNED = {"hw:cpu_policy": "dedicated"}
MIXED = {"hw:cpu_policy": "mixed", "hw:cpu_dedicated_mask": "0-5"}
EXACT = "cpu_load_limit = 0.85\nnew_vcpu_load = 0.5\nsettle_time = 600\nweight_multiplier = 1\n"


def loaded(prometheus, **loads):
    for name, busy in loads.items():
        prometheus.load(name, busy)
    return [host(name) for name in loads]


def test_the_defaults_drop_a_busy_host_and_prefer_the_quietest(prometheus, scheduler):
    hosts = loaded(prometheus, busy=0.95, middling=0.5, quiet=0.1)
    hosts[2].vcpus_used += 20
    ranked = scheduler(stock_weighers=True).rank(hosts)
    assert [state.host for state in ranked] == ["quiet", "middling"]


def test_a_busy_host_is_refused_however_little_is_allocated(prometheus, scheduler):
    prometheus.load("busy", 0.95)
    assert scheduler().passing([host("busy", used=4)]) == []


def test_the_request_must_fit_under_the_limit(prometheus, scheduler):
    hosts = loaded(prometheus, a=0.6)
    plugin = scheduler(EXACT)
    assert plugin.passing(hosts, spec(32)) == ["a"]
    assert plugin.passing(hosts, spec(33)) == []


def test_a_past_peak_lowers_the_rank_but_refuses_nothing(prometheus, scheduler):
    prometheus.load("spiky", 0.1, 0.9)
    prometheus.load("steady", 0.4, 0.5)
    prometheus.load("rising", 0.7, 0.2)
    ranked = scheduler().rank([host("spiky"), host("rising"), host("steady")])
    assert [state.host for state in ranked] == ["steady", "rising", "spiky"]


def test_the_filter_and_the_weigher_each_work_alone(prometheus, scheduler):
    hosts = loaded(prometheus, busy=0.95, quiet=0.1)
    assert scheduler(weigher=False, stock_weighers=True).passing(hosts) == ["quiet"]
    for plugin in (scheduler("enabled_filters ="), scheduler(filter_=False)):
        assert [state.host for state in plugin.rank(hosts)] == ["quiet", "busy"]


def test_pinned_requests_pass_and_are_not_weighed(prometheus, scheduler):
    hosts = loaded(prometheus, busy=0.99, quiet=0.1)
    plugin = scheduler()
    assert plugin.passing(hosts, spec(8, PINNED)) == ["busy", "quiet"]
    assert plugin.weights(hosts, spec(8, PINNED)) == {"busy": 0, "quiet": 0}


def test_only_the_floating_part_of_a_mixed_request_counts(prometheus, scheduler):
    hosts = loaded(prometheus, room=0.83, full=0.84)
    plugin = scheduler(EXACT)
    assert plugin.passing(hosts, spec(8, MIXED)) == ["room"]
    assert plugin.passing(hosts, spec(8)) == []


def test_a_dedicated_only_host_passes_in_silence(prometheus, scheduler, warnings):
    prometheus.load("pinned", 1.0)
    hosts = [host("pinned", total=0, used=0, pinned=30)]
    assert scheduler().passing(hosts) == ["pinned"]
    assert not warnings()


@pytest.mark.parametrize("pinned", [None, 0, 20])
def test_a_host_without_shared_guests_takes_any_flavor_and_ranks_first(
    prometheus, scheduler, pinned
):
    hosts = [*loaded(prometheus, idle=0.0), host("drained", used=0, pinned=pinned)]
    prometheus.load("drained", 0.9)
    ranked = scheduler("new_vcpu_load = 0").rank(hosts, spec(64))
    assert [state.host for state in ranked] == ["drained", "idle"]
    assert scheduler("new_vcpu_load = 1").passing(hosts, spec(64)) == ["drained"]


def test_reserved_cpus_do_not_make_a_host_occupied(prometheus, scheduler):
    [reserved] = loaded(prometheus, reserved=0.5)
    reserved.vcpus_used, reserved.num_instances = 4, 0
    assert scheduler(EXACT).passing([reserved], spec(60)) == ["reserved"]


def test_shared_guests_in_the_place_of_pinned_ones_occupy_a_host(prometheus, scheduler):
    prometheus.load("a", 0.99)
    plugin = scheduler()
    assert plugin.passing([host("a", used=0, pinned=16)]) == ["a"]
    assert plugin.passing([host("a", used=16, pinned=0)]) == []


def test_a_worker_without_requests_forgets_no_host(prometheus, scheduler, skip_ahead):
    hosts = loaded(prometheus, grown=0.5, same=0.5)
    plugin = scheduler()
    plugin.weights(hosts)
    for _ in range(16):
        skip_ahead(86400)
        plugin.refresh()
    hosts[0].vcpus_used += 128
    weights = plugin.weights(hosts)
    assert weights["grown"] < weights["same"]


def test_a_rebuild_passes(prometheus, scheduler):
    hosts = loaded(prometheus, busy=0.99)
    assert scheduler().passing(hosts, spec(hints={"_nova_check_type": ["rebuild"]})) == ["busy"]


def test_a_small_difference_in_load_stays_small(prometheus, scheduler):
    hosts = loaded(prometheus, a=0.500, b=0.501)
    weights = scheduler(EXACT).weights(hosts)
    assert weights["a"] - weights["b"] == pytest.approx(0.001)


def test_an_iterator_of_hosts_is_not_used_up(prometheus, scheduler):
    hosts = loaded(prometheus, busy=0.95, quiet=0.1)
    assert scheduler().filter.filter_all(iter(hosts), spec()) == hosts[1:]


def test_aggregates_set_the_limit_and_the_lowest_wins(prometheus, scheduler, warnings):
    strict, lax = aggregate(cpu_load_limit=0.5), aggregate(cpu_load_limit=2)
    hosts = loaded(prometheus, plain=0.7, strict=0.7, lax=0.95, both=0.7, typo=0.7)
    groups = ([aggregate()], [strict], [lax], [lax, strict], [aggregate(cpu_load_limit="5O%")])
    for state, group in zip(hosts, groups):
        state.aggregates = group
    plugin = scheduler()
    assert plugin.passing(hosts) == ["plain", "lax", "typo"]
    assert warnings("external_scheduler_cpu_load_limit='5O%'")


def test_a_limit_may_be_a_percentage_but_not_a_bare_one(prometheus, scheduler, warnings):
    hosts = loaded(prometheus, plain=0.7, lax=0.7, bare=0.7)
    hosts[1].aggregates = [aggregate(cpu_load_limit="80 %")]
    hosts[2].aggregates = [aggregate(cpu_load_limit=80)]
    assert scheduler("cpu_load_limit = 70%\nnew_vcpu_load = 50%").passing(hosts) == ["lax"]
    assert warnings("external_scheduler_cpu_load_limit='80'")


def test_a_host_that_is_no_candidate_keeps_no_old_snapshot_alive(prometheus, scheduler):
    hosts = loaded(prometheus, full=0.5)
    plugin = scheduler()
    plugin.passing(hosts)
    directory = weakref.ref(plugin.filter.runtime.cpu.feed.current().directory)
    prometheus.load("added", 0.5)
    plugin.refresh()
    gc.collect()
    assert directory() is None


def test_hosts_keep_their_figures_as_others_come_and_go(prometheus, scheduler):
    loads = {f"h{number}": number / 40 for number in range(20)}
    hosts = loaded(prometheus, **loads)
    plugin = scheduler("new_vcpu_load = 0\nweight_multiplier = 1")
    for gone in list(loads)[1:10]:
        prometheus.load(gone, "NaN")
        del loads[gone]
        weights = plugin.refresh().weights(hosts)
        assert {name: 1 - weights[name] for name in loads} == pytest.approx(loads, abs=0.002)


def test_a_changed_aggregate_counts_at_once(prometheus, scheduler):
    [state] = loaded(prometheus, a=0.7)
    plugin = scheduler()
    for limit, passing in (("0.5", []), ("0.8", ["a"])):
        changed = aggregate(cpu_load_limit=limit)
        changed.id, changed.hosts = 1, ["a"]
        plugin.hosts.update_aggregates([changed])
        state.aggregates = plugin.hosts._get_aggregates_info("a")
        assert plugin.passing([state]) == passing


def test_replaced_aggregates_are_let_go(prometheus, scheduler, skip_ahead):
    hosts = loaded(prometheus, stays=0.5, leaves=0.5)
    hosts[0].aggregates = hosts[1].aggregates = [aggregate()]
    plugin = scheduler()
    plugin.rank(hosts)
    old = weakref.ref(hosts[0].aggregates[0])
    skip_ahead(3601)
    hosts = [host("stays", aggregates=[aggregate()]), host("new")]
    plugin.refresh().rank(hosts)
    gc.collect()
    assert old() is None


def test_a_host_with_fewer_shared_cpus_is_judged_by_them_at_once(prometheus, scheduler):
    [state] = loaded(prometheus, a=0.6)
    plugin = scheduler(EXACT)
    assert plugin.passing([state], spec(32)) == ["a"]
    state.vcpus_total = 32
    assert plugin.passing([state], spec(32)) == []
    assert plugin.passing([state], spec(16)) == ["a"]


def test_each_sample_expires_by_its_own_age_between_refreshes(prometheus, scheduler, skip_ahead):
    ages = {"old": 250, "middle": 150, "young": 50}
    for name, age in ages.items():
        prometheus.load(name, 0.95, age=age)
    plugin, hosts = scheduler("max_age = 300"), list(map(host, ages))
    for expired in range(4):
        assert plugin.passing(hosts) == list(ages)[:expired]
        skip_ahead(90)


def test_two_services_with_one_node_name_are_counted_apart(prometheus, scheduler):
    loaded(prometheus, a=0.8, b=0.8)
    hosts = [host("a", used=10, node="localhost"), host("b", used=200, node="localhost")]
    plugin = scheduler(EXACT)
    assert plugin.passing(hosts) == ["a", "b"]
    hosts[1].consume_from_request(spec())
    assert plugin.passing(hosts) == ["a"]


def test_aggregates_set_the_multiplier(prometheus, scheduler):
    hosts = loaded(prometheus, plain=0.5, loud=0.5, nan=0.5)
    hosts[1].aggregates = [aggregate(weight_multiplier=7), aggregate(weight_multiplier=3)]
    hosts[2].aggregates = [aggregate(weight_multiplier="nan")]
    weights = scheduler(EXACT).weights(hosts)
    assert weights["loud"] == pytest.approx(3 * weights["plain"])
    assert weights["nan"] == weights["plain"] > 0


@pytest.mark.parametrize("reported", [True, False], ids=["one request", "separate requests"])
def test_a_burst_spreads_before_any_sample_shows_it(prometheus, scheduler, reported):
    hosts = loaded(prometheus, a=0.1, b=0.35, c=0.35)
    plugin = scheduler(EXACT)
    placed = Counter()
    for _ in range(20):
        if not reported:
            hosts = [host(state.host) for state in hosts]
        best = plugin.rank(hosts)[0]
        best.consume_from_request(spec())
        placed[best.host] += 1
    assert placed == {"a": 12, "b": 4, "c": 4}


def test_an_empty_host_is_empty_only_once(prometheus, scheduler):
    prometheus.load("new", 0.0)
    plugin = scheduler("new_vcpu_load = 1")
    host("new", used=0).consume_from_request(spec(50))
    assert plugin.passing([host("new", used=0)], spec(50)) == []


def test_growth_counts_until_a_sample_has_had_time_to_show_it(prometheus, scheduler, skip_ahead):
    prometheus.load("a", 0.6)
    plugin = scheduler(EXACT)
    assert plugin.passing([host("a", used=100)]) == ["a"]
    assert plugin.passing([host("a", used=132)]) == []
    skip_ahead(605)
    assert plugin.refresh().passing([host("a", used=132)]) == []
    skip_ahead(10)
    assert plugin.refresh().passing([host("a", used=132)]) == ["a"]


def test_a_placement_is_counted_once_and_not_if_it_never_arrives(prometheus, scheduler, skip_ahead):
    hosts = loaded(prometheus, built=0.5, failed=0.5)
    plugin = scheduler(EXACT)
    before = plugin.weights(hosts)
    for state in hosts:
        state.consume_from_request(spec(16))
    skip_ahead(61)
    after = plugin.weights([host("built", used=116), host("failed")])
    assert before["built"] - after["built"] == pytest.approx(16 * 0.5 / 64)
    assert before["failed"] == after["failed"]


def test_pinned_and_deleted_guests_add_nothing(prometheus, scheduler):
    prometheus.load("a", 0.8)
    plugin = scheduler(EXACT)
    assert plugin.passing([host("a", pinned=0)]) == ["a"]
    assert plugin.passing([host("a", pinned=30)]) == ["a"]
    assert plugin.passing([host("a", used=120, pinned=30)]) == []
    assert plugin.passing([host("a", pinned=30)]) == ["a"]


def test_growth_over_a_long_quiet_time_is_mostly_in_the_samples(prometheus, scheduler, skip_ahead):
    prometheus.load("a", 0.7)
    plugin = scheduler(EXACT)
    plugin.passing([host("a", used=20)])
    skip_ahead(86400)
    assert plugin.refresh().passing([host("a", used=200)]) == ["a"]


def test_shadow_mode_logs_and_changes_nothing(prometheus, scheduler, caplog):
    hosts = loaded(prometheus, busy=0.95, quiet=0.1)
    plugin = scheduler("shadow = true")
    assert plugin.passing(hosts) == ["busy", "quiet"]
    assert plugin.weights(hosts) == {"busy": 0, "quiet": 0}
    refusal, ranking = [line for line in caplog.messages if "(shadow)" in line]
    assert "would refuse 1 of 2 hosts" in refusal
    assert refusal.endswith(": busy")
    assert "best: quiet" in ranking


@pytest.mark.parametrize("seed", range(10))
def test_weights_stay_in_bounds_and_only_measured_hosts_are_refused(prometheus, scheduler, seed):
    rng = random.Random(seed)
    hosts, unmeasured = [], set()
    for number in range(30):
        name = f"h{number}"
        hosts.append(host(name, rng.choice([0, 2, 64]), rng.choice([0, 1, 300])))
        value = rng.choice([rng.random(), rng.random(), 1.02, -0.01, "NaN", "+Inf", 85, None])
        if value is not None:
            prometheus.load(name, value)
        if not isinstance(value, float):
            unmeasured.add(name)
    plugin = scheduler("weight_multiplier = 1")
    for _ in range(10):
        request = spec(rng.choice([1, 8, 128]))
        assert unmeasured <= set(plugin.passing(hosts, request))
        assert all(0 <= weight <= 1 for weight in plugin.weights(hosts, request).values())
        rng.choice(hosts).consume_from_request(request)


def test_a_new_guest_weighs_until_it_has_had_time_to_peak(prometheus, scheduler, skip_ahead):
    hosts = loaded(prometheus, grown=0.5, same=0.5)
    plugin = scheduler(EXACT + "peak_settle_time = 86400")
    hosts[0].consume_from_request(spec(16))
    for seconds, difference in ((86000, 16 * 0.5 / 64), (500, 0)):
        skip_ahead(seconds)
        weights = plugin.refresh().weights(hosts)
        assert weights["same"] - weights["grown"] == pytest.approx(difference)


def test_interleaved_requests_get_their_own_weights(prometheus, scheduler):
    hosts = loaded(prometheus, a=0.1, b=0.3, c=0.5)
    plugin = scheduler(EXACT)
    small, large = spec(2), spec(16)
    expected = plugin.weights(hosts, small)
    plugin.passing(hosts, small)
    assert plugin.weights(hosts, small) == expected
    plugin.passing(hosts, large)
    assert plugin.weights(hosts, small) == expected
    plugin.passing(hosts, small)
    assert plugin.weights(hosts[::-1], small) == expected


def test_threads_that_filter_together_get_their_own_weights(prometheus, scheduler):
    hosts = loaded(prometheus, a=0.1, b=0.3, c=0.5)
    plugin = scheduler(EXACT)
    expected = {vcpus: plugin.weights(hosts, spec(vcpus)) for vcpus in range(1, 9)}
    filtered, results = threading.Barrier(len(expected)), {}

    def one(vcpus):
        request = spec(vcpus)
        plugin.passing(hosts, request)
        filtered.wait(30)
        results[vcpus] = plugin.weights(hosts, request)

    threads = [threading.Thread(target=one, args=(vcpus,)) for vcpus in expected]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == expected
