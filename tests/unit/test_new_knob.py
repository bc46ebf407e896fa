"""Add a knob to a copy of the source, as the developers are told to, and see what follows."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support import CHECKOUT

ROWS = """
STATS = Parameter("libvirt", "mem_stats_period_seconds", "count", "restart", "10")
WATCHDOG = Parameter(KERNEL, "watchdog_thresh", "count", "reboot")
"""
MODULE = """
from ...module_utils.parameters import STATS, WATCHDOG
from ..variables import values
from ..variables.model import optional
from .knob import Knob

PERIOD = optional("novatune_period", values.count, "Seconds between two looks.")


class Period(Knob[None]):
    variables = (PERIOD,)

    def plan(self, host):
        if (seconds := host.intent[PERIOD]) is not None:
            host.set(STATS, seconds)
            host.set(WATCHDOG, seconds)
"""
SCRIPT = """
import json, pathlib
from plugins.plugin_utils.report.document import plan_json
from plugins.plugin_utils.report.page import report_html
from plugins.plugin_utils.glue.templates import report_templates
from plugins.plugin_utils.destinations.members import members
from tests.support import plan_spec
from tests.support.planning import HOST, plan
from tests.support.site import Site

site = Site(pathlib.Path("host").resolve(), {"period": 30})
before = json.loads(plan_json(site.plan()))["hosts"][HOST]
waiting = site.differing()
site.finish().survey()
typos = ("[libvirt]\\nmem_stat_period_seconds = 5", "[compute]\\nmem_stats_period_seconds = 5",
         "[libvirt]\\nmem_stats_period_seconds = often")
print(json.dumps({
    "spec": plan_spec.spec(),
    "before": before,
    "waiting": waiting,
    "finished": [site.plan().hosts[HOST].impact.takes, site.differing()],
    "page": report_html(site.plan(), report_templates()),
    "audit": [[*plan(overlays={"nova.conf": t}, audited=True).codes("warning")] for t in typos],
    "misspelt": plan(periode=1).message("error", "variable-unknown"),
    "digests": [members(plan(period=n).fleet, {}, [HOST])[HOST].digest for n in (None, 1, 2)],
}))
"""


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    copy = tmp_path_factory.mktemp("source")
    for folder in ("plugins", "tests/support"):
        shutil.copytree(CHECKOUT / folder, copy / folder)

    def insert(name, before, text):
        file = copy / "plugins" / name
        file.write_text(file.read_text().replace(before, text + before, 1))

    insert("module_utils/parameters.py", "\nTABLE = ", ROWS)
    (copy / "plugins/plugin_utils/knobs/period.py").write_text(MODULE)
    insert("plugin_utils/knobs/order.py", "\nKNOBS", "from .period import Period\n")
    insert("plugin_utils/knobs/order.py", "    STORAGE,", "    Period(),\n")
    command = [sys.executable, "-c", SCRIPT]
    return json.loads(subprocess.run(command, cwd=copy, stdout=subprocess.PIPE, check=True).stdout)


def test_its_variable_is_specified_and_known(seen):
    assert "novatune_period:\n        type: raw\n        description: Seconds" in seen["spec"]
    assert "Did you mean novatune_period?" in seen["misspelt"]


def test_it_is_in_the_impact_and_in_verify_until_it_is_in_force(seen):
    assert seen["before"]["impact"]["changes"] == [
        {"name": "mem_stats_period_seconds", "before": "10", "after": "30"},
        {"name": "kernel: watchdog_thresh", "before": "none", "after": "watchdog_thresh=30"},
    ]
    assert set(seen["waiting"]) == {"kernel-args", "boot-entry", "nova-conf"}
    assert seen["finished"] == ["nothing", {}]
    assert len(set(seen["digests"])) == 3


def test_it_is_in_the_reports(seen):
    assert seen["before"]["nova_options"] == {"libvirt": {"mem_stats_period_seconds": ["30"]}}
    assert "mem_stats_period_seconds" in seen["page"]
    assert "watchdog_thresh=30" in seen["page"]


def test_the_audit_knows_its_option(seen):
    expected = ("option-unknown", "option-misplaced", "nova-option-invalid")
    assert [code in found for code, found in zip(expected, seen["audit"], strict=True)] == [
        True
    ] * 3
