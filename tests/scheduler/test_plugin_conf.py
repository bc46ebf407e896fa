"""An existing plugin.conf of nova-ext-sched."""

import random

import pytest

from tests.scheduler.support.cloud import host, spec
from tests.scheduler.support.server import NOW, SAMPLED

# isort: split
from novatune_scheduler.cpu_samples import RAW_SAMPLED
from novatune_scheduler.vectors import UNAME

ENABLED = "[global]\nenabled_filters = CpuLoadFilter\nenabled_weighers = CpuLoadWeight\n"
SHIPPED = "[cpu_load]\nexclude_alloc = 0.85\nload = 0.85\ndegree = 2.0\n"


@pytest.fixture
def configured(prometheus, scheduler, tmp_path):
    def make(text, idle, deviation=0.05, sampled=SAMPLED):
        prometheus.vector("rec_host_cpu_idle_q01", idle)
        prometheus.vector("rec_host_cpu_idle_std", dict.fromkeys(idle, deviation))
        prometheus.vector(sampled, dict.fromkeys(idle, NOW - 10))
        file = tmp_path / "plugin.conf"
        file.write_text(f"{text}[prometheus]\nendpoint = {prometheus.url}/api/v1/query\n")
        return scheduler(f"config_file = {file}", endpoints="")

    return make


@pytest.mark.parametrize(("section", "load", "degree"), [(SHIPPED, 0.85, 2), ("", 0.8, 1.65)])
def test_it_gives_that_tools_estimate(configured, section, load, degree):
    rng = random.Random(1)
    idle = {f"h{number}": rng.random() for number in range(100)}
    plugin = configured(ENABLED + section, idle)
    hosts = [host(name) for name in idle]
    free = {name: int((load - (1 - (q01 - degree * 0.05))) * 64) for name, q01 in idle.items()}
    for vcpus in (1, 8, 28):
        assert plugin.passing(hosts, spec(vcpus)) == [name for name in idle if vcpus <= free[name]]
    ranks = [free[state.host] for state in plugin.rank(hosts)]
    assert ranks == sorted(ranks, reverse=True)


def test_it_has_none_of_that_tools_faults(configured):
    plugin = configured(ENABLED + SHIPPED, {"busy": 0.05, "empty": 0.9, "pinned": 0, "ok": 0.9})
    hosts = [
        host("busy", used=53),
        host("pinned", total=0, used=0, pinned=4),
        host("unmeasured"),
        host("empty", used=0),
    ]
    assert plugin.passing(hosts, spec(56)) == ["pinned", "unmeasured", "empty"]
    assert plugin.rank([host("ok"), hosts[-1]])[0].host == "empty"


def test_a_burst_stops_at_the_headroom(configured):
    plugin = configured(ENABLED + SHIPPED, {"a": 0.7})
    hosts, placed = [host("a")], 0
    while plugin.passing(hosts) and placed < 100:
        hosts[0].consume_from_request(spec(4))
        placed += 4
    assert placed == 28


def test_an_operators_own_rules(prometheus, configured, warnings):
    idle = {"192.0.2.1:9100": 0.05, "192.0.2.2:9100": 0.05}
    names = ["live", "dead"]
    prometheus.series[UNAME] = [
        ({"instance": instance, "nodename": name}, 1) for instance, name in zip(idle, names)
    ]
    plugin = configured(ENABLED, idle, sampled=RAW_SAMPLED)
    prometheus.vector(RAW_SAMPLED, {"192.0.2.1:9100": NOW - 10, "192.0.2.2:9100": 0})
    assert plugin.refresh().passing([host(name) for name in names]) == ["dead"]
    assert warnings("dead: stale samples")


@pytest.mark.parametrize("position", [0, 1])
def test_the_history_of_a_hosts_former_name_is_ignored(prometheus, configured, position):
    plugin = configured(ENABLED, {})
    old, new = ({"instance": "192.0.2.1:9100", "nodename": name} for name in ("old", "new"))
    prometheus.series[SAMPLED] = [(new, NOW - 10)]
    for query, before, now in (("q01", 0.05, 0.6), ("std", 0.4, 0.0)):
        rows = prometheus.series[f"rec_host_cpu_idle_{query}"] = [(new, now)]
        rows.insert(position, (old, before))
    hosts = [host("new", ip="192.0.2.1")]
    assert plugin.refresh().passing(hosts, spec(4)) == ["new"]
    assert plugin.passing(hosts, spec(40)) == []


def test_a_prometheus_with_only_the_two_series(configured, warnings):
    assert configured(ENABLED, {"busy": 0.05}, sampled="neither").passing([host("busy")]) == []
    assert warnings("a dead exporter will go unnoticed")


def test_the_noop_variants_only_log(configured, caplog):
    text = "[global]\nenabled_filters = CpuLoadNoopFilter\nenabled_weighers = CpuLoadNoopWeight\n"
    plugin = configured(text, {"busy": 0.05, "quiet": 0.9})
    hosts = [host("busy"), host("quiet")]
    assert len(plugin.passing(hosts)) == 2
    assert plugin.weights(hosts) == {"busy": 0, "quiet": 0}
    assert sum("(shadow)" in line for line in caplog.messages) == 2


def test_only_the_default_profile_is_used(configured, warnings):
    text = "[profile:default]\nfilters = Missing, CpuLoadFilter\n[profile:lax]\nfilters =\n"
    plugin = configured(text, {"busy": 0.05, "quiet": 0.9})
    for profile in ("lax", "unknown"):
        request = spec(hints={"ext_sched_profile": [profile]})
        assert plugin.passing([host("busy"), host("quiet")], request) == ["quiet"]
    assert warnings("refusing the profiles lax")
    assert warnings("Skipping the plugin Missing")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("endpoint = http://me:hunter2@vip\n", "does not parse"),
        ("[global]\nenabled_filters = 5%hunter2\n", "does not parse"),
        (f"{ENABLED}[cpu_load]\nload = 0.8 # target\n", "[cpu_load] load is not a number"),
        ("[profile:other]\n", "has no [profile:default]"),
    ],
)
def test_a_bad_file(configured, warnings, caplog, text, cause):
    assert configured(text, {"busy": 0.05}).passing([host("busy")]) == ["busy"]
    assert cause in warnings("Disabled")[0]
    assert "hunter2" not in caplog.text
