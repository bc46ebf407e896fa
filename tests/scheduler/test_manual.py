"""docs/reference/scheduler.md has every option with its default, and its examples work."""

import re
import sys
import types
from pathlib import Path

import pytest

from tests.scheduler.support.cloud import host

# isort: split
from novatune_scheduler.options import FILTER_OPTIONS, OPTIONS, WEIGHER_OPTIONS

PAGE = (Path(__file__).parents[2] / "docs/reference/scheduler.md").read_text()


def example(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


@pytest.mark.parametrize(
    "option", [*OPTIONS, *FILTER_OPTIONS, *WEIGHER_OPTIONS], ids=lambda option: option.name
)
def test_an_option_has_its_row(option):
    row = re.search(rf"^\|[^|]*`{option.name}`.*", PAGE, re.MULTILINE)[0]
    default = option.default
    if isinstance(default, bool):
        assert f"`{str(default).lower()}`" in row
    elif isinstance(default, (int, float)):
        assert f"`{default:g}`" in row
    elif default:
        assert f"`{','.join(default)}`" in row


def test_the_promql_example(prometheus, scheduler):
    text = example("ini")
    heat, pressure = re.findall(r"^query = (.*)", text, re.MULTILINE)
    prometheus.vector(heat, {"hot": 90, "slow": 50, "fine": 50})
    prometheus.vector(pressure, {"hot": 0, "slow": 0.15, "fine": 0.01})
    ranked = scheduler(text).rank([host(name) for name in ("hot", "slow", "fine")])
    assert [state.host for state in ranked] == ["fine", "slow"]


def test_the_plugin_example(prometheus, scheduler, monkeypatch):
    source, module = example("python"), types.ModuleType("rack_power")
    exec(source, vars(module))
    monkeypatch.setitem(sys.modules, "rack_power", module)
    prometheus.vector(re.search(r'query\("(.*)"\)', source)[1], {"hungry:9100": 950})
    plugin = scheduler("enabled_filters = rack_power:RackPower")
    hosts = [host("hungry"), host("other")]
    assert plugin.passing(hosts) == ["hungry", "other"]
    assert plugin.refresh().passing(hosts) == ["other"]
