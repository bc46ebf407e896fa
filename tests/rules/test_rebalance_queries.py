"""The queries of `rebalance` under `promtool test rules`, with Kolla's labels and intervals."""

import subprocess

import pytest
import yaml

from plugins.plugin_utils.destinations.members import Member, Offer
from plugins.plugin_utils.verbs.rebalance import metrics
from plugins.plugin_utils.verbs.rebalance.settings import Settings

QUERIES = metrics.queries([Member("a", "a", Offer(1, floating=frozenset({1, 10})))], Settings())


def host(name, node, libvirt, wait="", minutes=20):
    """Its shared CPUs are 50% and 90% busy, and its guest keeps 1.5 busy."""

    def grows(per_minute):
        return f"{wait} 0+{per_minute}x{minutes}"

    series = {f'node_uname_info{{instance="{node}",nodename="{name}"}}': f"{wait} 1x{minutes}"}
    for cpu, idle in ((0, 60), (1, 30), (10, 6), (11, 60)):
        series[f'{metrics.HOSTS}{{instance="{node}",cpu="{cpu}",mode="idle"}}'] = grows(idle)
    series[f'{metrics.GUESTS}{{instance="{libvirt}",domain="instance-1"}}'] = grows(90)
    return [{"series": labels, "values": values} for labels, values in series.items()]


@pytest.fixture
def expect(tmp_path):
    def run(series, answers):
        checks = [
            {
                "expr": f"sum by (nodename) (round(100 * ({QUERIES[query]})))",
                "eval_time": "20m",
                "exp_samples": [
                    {"labels": f'{{nodename="{name}"}}', "value": round(100 * value)}
                    for name, value in values.items()
                ],
            }
            for query, values in answers.items()
        ]
        test = {"interval": "1m", "input_series": series, "promql_expr_test": checks}
        (tmp_path / "test.yml").write_text(yaml.safe_dump({"tests": [test]}))
        command = ["promtool", "test", "rules", tmp_path / "test.yml"]
        process = subprocess.run(command, capture_output=True, text=True, check=False)
        assert not process.returncode, process.stdout + process.stderr

    return run


@pytest.mark.parametrize(
    "instances",
    [("192.0.2.1:9100", "192.0.2.1:9177"), ("[2001:db8::1]:9100", "[2001:db8::1]:9177"), "aa"],
)
def test_each_guest_is_found_on_its_own_host(expect, instances):
    series = host("a", *instances) + host("b", "192.0.2.2:9100", "192.0.2.2:9177")
    answers = {"1,10": {"a": 0.7, "b": 0.7}, "guest age": {"a": 0, "b": 0}}
    expect(series, answers | {"guest load": {"a instance-1": 1.5, "b instance-1": 1.5}})


def test_a_host_that_has_just_started_does_not_seem_hot(expect):
    expect(host("a", "a", "a", wait="_x18"), {"1,10": {"a": 0.7}})


def test_the_age_is_that_of_the_last_sample(expect):
    expect(host("a", "a", "a", minutes=16), {"host age": {"a": 240}, "guest age": {"a": 240}})


def test_hosts_behind_one_address_are_unknown_and_spoil_no_other(expect):
    series = host("a", "proxy:1", "proxy:2") + host("b", "proxy:3", "proxy:4") + host("c", "c", "c")
    expect(series, {"1,10": {"c": 0.7}, "guest load": {"c instance-1": 1.5}})
