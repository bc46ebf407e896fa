"""Plugins of others, found by Stevedore in `plugin_path`."""

import ast
import importlib
import importlib.metadata
import re
import sys
import threading
from pathlib import Path

import pytest

from tests.scheduler.support import DISTRIBUTION
from tests.scheduler.support.cloud import host, spec
from tests.scheduler.support.server import wait_for

# isort: split
from novatune_scheduler.runtime import BUILT_IN
from novatune_scheduler.vectors import UNAME

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib  # pytest needs it there.

SOURCE = (Path(__file__).parent / "support/third_party.py").read_text()


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Install the plugins, and return options that find them."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    # Stevedore keeps a cache there, and must do without in Kolla's container.
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file/cache"))
    names = [node.name for node in ast.parse(SOURCE).body if isinstance(node, ast.ClassDef)]
    entries = "".join(f"{name} = acme:{name}\n" for name in names) + "Unimportable = absent:X\n"
    info = tmp_path / "acme-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        f"[nova.scheduler.external_scheduler.filters]\n{entries}"
        f"[nova.scheduler.external_scheduler.weighers]\n{entries}"
    )
    (tmp_path / "acme.py").write_text(SOURCE)
    options = "weight_multiplier = 1\nenabled_filters =\nenabled_weighers =\n"
    yield f"plugin_path = {tmp_path}\n{options}"
    sys.modules.pop("acme", None)


@pytest.fixture
def hosts(prometheus):
    prometheus.vector("heat", {"192.0.2.1:9100": 90, "cold.a.test": 10, "warm": 30})
    prometheus.series[UNAME] = [({"instance": "192.0.2.1:9100", "nodename": "hot.a.test"}, 1)]
    return [host("hot"), host("warm"), host("cold")]


@pytest.mark.parametrize("name", ["Heat", "acme:Heat"])
def test_a_query_is_answered_in_the_background(site, hosts, live, name):
    plugin = live(f"{site}enabled_filters = {name}\nrefresh_interval = 200")
    assert len(plugin.passing(hosts)) == 3
    wait_for(lambda: plugin.passing(hosts) == ["warm", "cold"])


def test_a_pass_sends_nothing(prometheus, site, hosts, scheduler):
    plugin = scheduler(f"{site}enabled_filters = Heat,CpuLoadFilter\nenabled_weighers = Cool")
    prometheus.requests.clear()
    assert len(plugin.rank(hosts)) == 3
    assert not prometheus.requests


def test_a_plugin_reads_its_own_section(servers, site, hosts, scheduler, tmp_path):
    other = servers()
    other.vector("heat", {"warm": 21, "cold": 20})
    file = tmp_path / "plugin.conf"
    file.write_text(f"[global]\nenabled_filters = Heat\n[heat]\nlimit = 20\nendpoint = {other.url}")
    plugin = scheduler(f"{site}config_file = {file}\nusername = admin\npassword = secret")
    plugin.passing(hosts)
    assert plugin.refresh().passing(hosts) == ["hot", "cold"]
    assert not any(request.headers["Authorization"] for request in other.requests)


def test_raw_weights_are_summed_and_then_scaled(prometheus, site, scheduler):
    prometheus.vector("heat", {"a": 90, "b": 30, "c": 10})
    hosts = [host("a", used=100), host("b", used=50), host("c", used=60)]
    plugin = scheduler(f"{site}enabled_weighers = Cool, Used")
    plugin.weights(hosts)
    plugin.refresh()
    # Twice, because the plugin empties the answer that it gets.
    for _ in range(2):
        assert plugin.weights(hosts) == {"a": 0, "b": 0.25, "c": 1}


def test_declared_bounds_are_kept(site, scheduler):
    hosts = [host("low", used=50), host("in", used=125), host("high", used=900)]
    weights = scheduler(f"{site}enabled_weighers = Bounded").weights(hosts)
    assert weights == {"low": 0, "in": 0.25, "high": 1}


@pytest.mark.parametrize(
    "name",
    [
        *("Unknown", "Unimportable", "absent:X", "RaisesAtStart", "RaisesBefore"),
        *("RaisesPerHost", "TooFew", "NotANumber", "Text"),
        *("ExitsBefore", "ExitsPerHost", "ExitsInBatch"),
    ],
)
def test_a_broken_plugin_is_logged_and_skipped(prometheus, site, scheduler, warnings, name):
    loads = {"busy": 0.95, "middling": 0.5, "quiet": 0.1}
    for instance, busy in loads.items():
        prometheus.load(instance, busy)
    enabled = f"enabled_filters = {name},CpuLoadFilter\nenabled_weighers = {name},CpuLoadWeight"
    plugin = scheduler(site + enabled)
    for _ in range(5):
        ranked = plugin.rank([host(instance) for instance in loads])
        assert [state.host for state in ranked] == ["quiet", "middling"]
    assert 1 <= len(warnings(name)) <= 2


def test_a_signal_is_not_taken_for_a_plugins_fault(site, hosts, scheduler):
    with pytest.raises(SystemExit):
        scheduler(f"{site}enabled_filters = Signalled").passing(hosts)


def test_nan_reaches_a_plugin_as_no_value(prometheus, site, hosts, scheduler, warnings):
    prometheus.vector("heat", {"hot": "+Inf", "warm": "NaN", "cold": 10})
    plugin = scheduler(f"{site}enabled_filters = Heat")
    plugin.passing(hosts)
    assert plugin.refresh().passing(hosts) == ["warm", "cold"]
    assert warnings("Heat: NaN for warm")


def test_an_old_answer_is_withheld(site, hosts, scheduler, warnings, skip_ahead):
    plugin = scheduler(f"{site}enabled_filters = Heat")
    plugin.passing(hosts)
    assert plugin.refresh().passing(hosts) == ["warm", "cold"]
    skip_ahead(301)
    assert len(plugin.passing(hosts)) == 3
    assert warnings("Heat: the data is stale")


def test_shadow_mode_and_rebuilds_cover_third_parties(site, hosts, scheduler, caplog):
    options = f"{site}enabled_filters = Stateful\nenabled_weighers = Used\n"
    hosts[0].vcpus_used += 1
    assert scheduler(options).passing(hosts) == []
    assert scheduler(options).passing(hosts, spec(hints={"_nova_check_type": ["rebuild"]}))
    plugin = scheduler(f"{options}shadow = true")
    assert len(plugin.passing(hosts)) == 3
    assert set(plugin.weights(hosts).values()) == {0}
    assert "Stateful (shadow) would refuse 3 of 3" in caplog.text
    assert "Used (shadow) would weigh 3 hosts" in caplog.text


def test_a_changing_query_is_reported_and_evicts_nothing(
    prometheus, site, hosts, scheduler, warnings
):
    plugin = scheduler(f"{site}enabled_filters = Changing,Heat")
    for _ in range(100):
        plugin.passing(hosts)
    assert plugin.refresh().passing(hosts) == ["warm", "cold"]
    assert sum(request.query.startswith("vector") for request in prometheus.requests) == 1
    [warning] = warnings("changes on every pass")
    assert warning.startswith("Changing")


def test_the_cache_is_bounded(prometheus, site, hosts, scheduler, warnings):
    plugin = scheduler(f"{site}enabled_filters = Greedy\nmax_queries = 7")
    plugin.passing(hosts)
    plugin.refresh()
    assert len(prometheus.requests) == 7
    assert warnings("max_queries is reached")


def test_hanging_queries_do_not_starve_the_built_in_plugins(prometheus, site, hosts, live):
    def selective(handler):
        if handler.query.startswith("vector"):
            prometheus.closing.wait()
        handler.reply(200, prometheus.body(handler.query))

    prometheus.misbehave = selective
    prometheus.load("hot", 0.1)
    options = "enabled_filters = Greedy,CpuLoadFilter\nrefresh_interval = 0.1\ntimeout = 0.5"
    plugin = live(f"{site}{options}\nmax_queries = 100")
    plugin.passing(hosts)
    wait_for(lambda: any(request.query.startswith("vector") for request in prometheus.requests))
    prometheus.load("hot", 0.95)
    wait_for(lambda: "hot" not in plugin.passing(hosts))
    assert sum(request.query.startswith("vector") for request in prometheus.requests) < 100


def test_concurrent_passes_do_not_mix_a_plugins_state(site, scheduler):
    plugin = scheduler(f"{site}enabled_filters = Stateful")
    hosts = [host(str(used), used=used) for used in range(1, 9)]
    results = {}

    def one(vcpus):
        results[vcpus] = plugin.passing(hosts, spec(vcpus))

    threads = [threading.Thread(target=one, args=(vcpus,)) for vcpus in range(1, 9)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {vcpus: [str(vcpus)] for vcpus in range(1, 9)}


def test_the_distribution_declares_the_built_in_plugins():
    declared = tomllib.loads((DISTRIBUTION / "pyproject.toml").read_text())["project"]
    for namespace, classes in BUILT_IN.items():
        targets = {k: v.split(":") for k, v in declared["entry-points"][namespace].items()}
        found = {k: getattr(importlib.import_module(m), c) for k, (m, c) in targets.items()}
        assert found == classes


def test_the_distribution_needs_only_what_nova_has_and_pins_nothing():
    declared = tomllib.loads((DISTRIBUTION / "pyproject.toml").read_text())["project"]
    novas = {re.match(r"[\w.-]+", line)[0] for line in importlib.metadata.requires("nova")}
    assert set(declared["dependencies"]) <= novas


@pytest.mark.skipif(sys.version_info < (3, 10), reason="Python 3.9 does not list its own modules")
def test_the_distribution_imports_only_what_it_declares():
    declared = tomllib.loads((DISTRIBUTION / "pyproject.toml").read_text())["project"]
    imported = set()
    for file in DISTRIBUTION.glob("src/**/*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module)
    others = {name.partition(".")[0] for name in imported} - sys.stdlib_module_names
    assert others == {"nova", *(name.replace(".", "_") for name in declared["dependencies"])}
