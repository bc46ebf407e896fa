"""The generated rules under `promtool test rules`."""

import subprocess

import pytest
import yaml

from plugins.plugin_utils.scheduler import rules
from plugins.plugin_utils.scheduler.rules import RuleHost
from plugins.plugin_utils.variables.fleet import FleetIntent

NONE = frozenset()
HOSTS = [
    RuleHost("mixed", None, frozenset({1}), False),
    RuleHost("192.0.2.2", "Other.example.test", frozenset({2, 3}), False),
    RuleHost("plain.example.test", None, NONE, False),
    RuleHost("pinned", "pinned", NONE, True),
]
MIXED = {"instance": "192.0.2.1:9100", "nodename": "mixed.example.test"}
PLAIN = {"instance": "plain", "nodename": "plain"}


def labelled(name, labels):
    return name + "{" + ",".join(f'{key}="{value}"' for key, value in labels.items()) + "}"


def exporter(labels, idle, uname="1x200"):
    """`idle` has each CPU's series: seconds of idle time, a minute apart."""
    instance = {"instance": labels["instance"], "job": "node"}
    series = [{"series": labelled("node_uname_info", labels | instance), "values": uname}]
    for cpu, values in enumerate(idle):
        name = labelled("node_cpu_seconds_total", instance | {"cpu": cpu, "mode": "idle"})
        series.append({"series": name, "values": values})
    return series


def busy(*percents):
    return [f"0+{60 * (100 - percent) // 100}x200" for percent in percents]


def expect(record, minute, *samples):
    return {
        "expr": f"round(100 * {record})",
        "eval_time": f"{minute}m",
        "exp_samples": [
            {"labels": labelled("", labels), "value": value} for labels, value in samples
        ],
    }


def firing(alert, minute, *hosts):
    query = f'count by (nodename) (ALERTS{{alertname="{alert}",alertstate="firing"}})'
    samples = [{"labels": labelled("", {"nodename": h} if h else {}), "value": 1} for h in hosts]
    return {"expr": query, "eval_time": f"{minute}m", "exp_samples": samples}


@pytest.fixture
def promtool(tmp_path):
    def run(series, *expectations, hosts=HOSTS, **intent):
        (tmp_path / "novatune.rules").write_text(rules.rules_text(FleetIntent(**intent), hosts))
        test = {
            "rule_files": ["novatune.rules"],
            "group_eval_order": ["novatune-recent", "novatune-history", "novatune-alerts"],
            "tests": [
                {"interval": "1m", "input_series": series, "promql_expr_test": list(expectations)}
            ],
        }
        (tmp_path / "test.yml").write_text(yaml.safe_dump(test))
        for command in (
            ["check", "rules", "--lint-fatal", "novatune.rules"],
            ["test", "rules", "test.yml"],
        ):
            process = subprocess.run(
                ["promtool", *command], cwd=tmp_path, capture_output=True, text=True, check=False
            )
            assert process.returncode == 0, process.stdout + process.stderr

    return run


def test_each_host_is_judged_by_its_own_shared_cpus(promtool):
    other = {"instance": "192.0.2.2:9100", "nodename": "OTHER.example.test"}
    lookalike = {"instance": "192.0.2.9:9100", "nodename": "mixed2"}
    series = [
        s for host in (MIXED, other, PLAIN, lookalike) for s in exporter(host, busy(0, 100, 50, 10))
    ]
    promtool(
        series, expect(rules.BUSY, 10, (MIXED, 100), (other, 30), (PLAIN, 40), (lookalike, 40))
    )


def test_the_history_follows_the_window_and_the_quantile(promtool):
    # An hour at 90% load, then 10%.
    series = exporter(PLAIN, ["0+6x60 414+54x140"])
    promtool(
        series,
        expect(rules.BUSY_QUANTILE, 120, (PLAIN, 90)),
        expect("rec_host_cpu_idle_q01", 120, (PLAIN, 10)),
        expect("rec_host_cpu_idle_std", 120, (PLAIN, 39)),
    )
    promtool(
        series,
        expect(rules.BUSY_QUANTILE, 120, (PLAIN, 10)),
        expect("rec_host_cpu_idle_std", 120, (PLAIN, 0)),
        prometheus_window="30m",
    )
    promtool(
        series,
        expect(rules.BUSY_QUANTILE, 190, (PLAIN, 10)),
        expect("rec_host_cpu_idle_q01", 190, (PLAIN, 90)),
        prometheus_quantile=0.5,
    )


def test_an_exporter_that_has_just_started_does_not_look_busy(promtool):
    series = exporter(PLAIN, ["_x10 9000+54x20"], uname="_x10 1x20")
    promtool(
        series, expect(rules.BUSY, 11, (PLAIN, 10)), expect(rules.BUSY_QUANTILE, 20, (PLAIN, 10))
    )


def test_a_renamed_host_and_one_without_a_name_spoil_nothing(promtool):
    twin = exporter(MIXED | {"nodename": "mixed"}, [])
    nameless = exporter({"instance": "plain:9100"}, busy(20))[1:]
    promtool(
        exporter(MIXED, busy(0, 100)) + twin + nameless,
        expect(
            f"max by (instance) ({rules.BUSY_NOW})",
            10,
            ({"instance": MIXED["instance"]}, 100),
            ({"instance": "plain:9100"}, 20),
        ),
        expect(
            f'{rules.BUSY}{{nodename="plain"}}',
            10,
            ({"instance": "plain:9100", "nodename": "plain"}, 20),
        ),
    )


def test_a_dead_exporter_stops_the_clock_and_raises_an_alert(promtool):
    series = exporter(PLAIN, ["0+30x20"], uname="1x20") + exporter(MIXED, busy(0, 50))
    promtool(
        series,
        expect(f"{rules.SAMPLE_TIME} / 6000", 23, (PLAIN, 20), (MIXED, 23)),
        firing("NovatuneCpuDataStale", 30),
        firing("NovatuneCpuDataStale", 40, "plain"),
        firing("NovatuneCpuDataAbsent", 60),
    )
    promtool([], firing("NovatuneCpuDataAbsent", 20, None))


def test_a_relabelled_host_is_not_stale(promtool):
    before = exporter(PLAIN | {"instance": "192.0.2.3:9100"}, ["0+30x10"], uname="1x10")
    after = exporter(PLAIN, ["_x10 0+30x50"], uname="_x10 1x50")
    promtool(before + after, firing("NovatuneCpuDataStale", 40))


def test_a_host_whose_first_cpus_are_offline_has_a_clock(promtool):
    uname, *counters = exporter(PLAIN, busy(0, 0, 0, 0, 50))
    promtool(
        [uname, counters[-1]],
        expect(f"{rules.SAMPLE_TIME} / 6000", 10, (PLAIN, 10)),
        expect(rules.BUSY, 10, (PLAIN, 50)),
    )


def test_overload_is_of_shared_cpus_on_compute_hosts(promtool):
    others = [{"instance": name, "nodename": name} for name in ("pinned", "controller")]
    series = exporter(MIXED, busy(0, 90, 0)) + exporter(PLAIN, busy(80))
    series += [s for host in others for s in exporter(host, busy(100))]
    alert = "NovatuneSharedCpusOverloaded"
    promtool(series, firing(alert, 10), firing(alert, 20, MIXED["nodename"]))
    promtool(series, firing(alert, 20, MIXED["nodename"], "plain"), prometheus_overload_percent=75)


@pytest.mark.parametrize("hosts", [[], [RuleHost('a(b"\\', None, frozenset({1}), False)]])
def test_odd_fleets_give_valid_rules(promtool, hosts):
    promtool(exporter(PLAIN, busy(20, 40)), expect(rules.BUSY, 10, (PLAIN, 30)), hosts=hosts)
