"""Whatever a knob sets shows in the impact and in `verify`, with no code of its own for that."""

import json

import pytest

from plugins.module_utils import parameters as table
from plugins.module_utils.boot import cmdline
from plugins.module_utils.hardware.deployed import PATH
from plugins.module_utils.parameters import KERNEL, TABLE, Parameter
from plugins.plugin_utils.knobs.ratios import Ratios
from plugins.plugin_utils.knobs.transparent_hugepages import TransparentHugepages
from tests.support.guests import Domain
from tests.support.machines import Machine
from tests.support.planning import HOST, SHARED_FILE, plan, section
from tests.support.site import Site

# Two values of each kind, of which the first is no default.
SAMPLES = {
    "text": ("never", "madvise"),
    "names": ("one", "one,two"),
    "switch": ("true", "false"),
    "count": ("3", "5"),
    "ratio": ("1.5", "2.5"),
    "cpus": ("2-3", "2-5"),
    "pages": ("node:0,size:2048,count:1", "node:0,size:2048,count:2"),
    "json": tuple(json.dumps({"name": n, "vendor_id": "10de", "product_id": "20b5"}) for n in "ab"),
    "topology": ("15G", "16G"),
}
# These three mean something only together.
PAGES = {table.DEFAULT_PAGE_SIZE: "1G", table.PAGE_SIZE: "1G", table.PAGE_COUNT: "0:2"}
OTHER_PAGES = {table.DEFAULT_PAGE_SIZE: "2M", table.PAGE_SIZE: "2M", table.PAGE_COUNT: "0:3"}


@pytest.fixture
def settings(monkeypatch):
    """What a knob sets, that does nothing else."""
    values = {}

    def set_them(self, host):
        # Models need the mode custom, which Kolla may then give.
        host.variables = {**host.variables, "nova_libvirt_cpu_mode": "{{ mode }}"}
        for parameter, value in values.items():
            host.set(parameter, value)

    monkeypatch.setattr(TransparentHugepages, "plan", set_them)
    # It would take the ratios in our block for its own, and reset them.
    monkeypatch.setattr(Ratios, "plan", lambda *_: {})
    return values


def turns(row):
    """Set it, change it, and take it away."""
    if row in PAGES:
        return [PAGES, PAGES | {row: OTHER_PAGES[row]}, {}]
    samples = sorted(row.choices, key=lambda choice: choice == row.default) or SAMPLES[row.kind]
    first, second = samples[:2]
    # Kolla may write the same by itself, so nothing tells that ours is still there.
    removal = [] if first in row.by_kolla else [{row: first}, {}]
    return [{row: first}, {row: second}, *removal]


def impact(site):
    found = site.plan().hosts[HOST].impact
    return found.takes, [change.name for change in found.changes]


@pytest.mark.parametrize("row", TABLE, ids=lambda row: row.name)
def test_a_change_shows_until_it_is_in_force(row, settings, tmp_path):
    site = Site(tmp_path, {})
    if row.section == KERNEL:
        expected = "reboot", [f"kernel: {cmdline.topic(row.name)}"]
        check, waiting, write, apply = "kernel-args", "waiting-for-reboot", site.tune, site.boot
    else:
        expected = "restart", [row.name]
        check, waiting, write, apply = (
            "nova-conf",
            "waiting-for-deploy",
            site.configure,
            site.deploy,
        )

    for values in turns(row):
        settings.clear()
        settings.update(values)
        assert (impact(site), site.differing()[check]) == (expected, "drifted")
        write()
        site.survey()
        assert (impact(site), site.differing()[check]) == (expected, waiting)
        apply()
        site.survey()
        assert (impact(site), site.differing()) == (("nothing", []), {})


def test_a_template_of_ours_shows_until_it_has_been_deployed(settings, tmp_path):
    site = Site(tmp_path, {})
    settings[table.RBD_POOL] = "{{ lookup('env', 'POOL') if glance_backend_ceph else 'images' }}"
    site.configure()
    assert site.plan().hosts[HOST].impact.changes == (("rbd_pool", "none", "a template"),)
    assert site.differing() == {"nova-conf": "waiting-for-deploy"}
    site.deploy()
    site.survey()
    assert (impact(site), site.differing()) == (("nothing", []), {})


def test_what_kolla_writes_by_itself_is_no_change():
    machine = Machine(extra={PATH: section("images_type = rbd", "cpu_mode = none", name="libvirt")})
    assert plan(machine).host.impact.takes == "nothing"


def test_an_option_that_takes_a_drain_waits_for_the_guests_to_leave(settings, monkeypatch):
    monkeypatch.setitem(vars(table.CPU_MODELS), "takes", "drain")
    settings[table.CPU_MODELS] = "epyc"
    busy = plan(Machine(guests=(Domain(1, "web"),), extra={PATH: "[DEFAULT]"}))
    assert "cpu_models would change under its guests" in busy.message("warning", "host-staged")
    assert (busy.host.status, busy.host.impact.takes) == ("staged", "drain")
    empty = plan(Machine(extra={PATH: "[DEFAULT]"})).host
    assert (empty.status, empty.impact.takes) == ("ok", "restart")


def test_an_option_that_is_not_in_the_table_cannot_be_written(settings):
    settings[Parameter("pci", "unheard_of", "text", "restart")] = "gpu"
    with pytest.raises(ValueError, match="unheard_of needs a row"):
        plan()


@pytest.mark.parametrize(
    ("row", "value"),
    [(table.CPU_MODELS, "a\n[api]"), (table.CPU_MODELS, '{"a": 1}'), (table.NUMA, "off $(id)")],
)
def test_a_value_that_could_not_be_surveyed_or_would_be_interpreted_is_refused(
    settings, row, value
):
    settings[row] = value
    assert repr(value)[1:-1] in plan().message("error", "variable-invalid")


def test_a_knob_that_sets_an_option_gets_the_checks_of_the_overlays(settings):
    settings[table.CPU_RATIO] = "2"
    broken = {SHARED_FILE: section("cpu_shared_set = 999", name="compute")}
    assert plan(overlays=broken).codes("error") == {"cpu-missing"}


class TestAnOlderSurvey:
    """It is of a release whose table lacked one row."""

    @staticmethod
    def survey(site, row):
        site.survey()
        saved = json.loads(site.saved)
        names = frozenset(saved["looked_for"][row.section].split()) - {row.name}
        saved["looked_for"][row.section] = " ".join(names)
        saved["deployed"].get(row.section, {}).pop(row.name, None)
        if row.section == KERNEL:
            kernel = saved["kernel"]
            kernel["running_args"] = cmdline.tuning_only(kernel["running_args"], names)
            kernel["own_boot_args"] = [cmdline.masked(a, names) for a in kernel["own_boot_args"]]
        site.saved = json.dumps(saved)

    @pytest.mark.parametrize(
        "row",
        [table.TRANSPARENT_HUGEPAGE, table.MAXCPUS, table.RESERVED_MEMORY, table.CPU_MODELS],
        ids=lambda row: row.name,
    )
    def test_asks_nothing_of_a_finished_host_and_still_shows_a_change(
        self, row, settings, tmp_path
    ):
        settings[row], other = SAMPLES[row.kind]
        site = Site(tmp_path, {}).finish()
        self.survey(site, row)
        host = site.plan().hosts[HOST]
        assert (impact(site), host.planned.reshaping) == (("nothing", []), frozenset())
        notes = [finding.code for finding in host.findings.items]
        assert notes == ([] if row.section == KERNEL else ["survey-unknown"])
        settings[row] = other
        assert impact(site)[0] == row.takes

    def test_still_knows_that_a_reboot_is_due(self, settings, tmp_path):
        settings[table.TRANSPARENT_HUGEPAGE] = "never"
        site = Site(tmp_path, {})
        site.tune()
        self.survey(site, table.TRANSPARENT_HUGEPAGE)
        assert impact(site) == ("reboot", ["kernel: transparent_hugepage"])


def test_a_deployed_value_may_go_on_in_an_indented_line():
    lines = section("cpu_shared_set = 1-3,", "    16-19", "cpu_dedicated_set = 8", name="compute")
    assert plan(Machine(extra={PATH: lines}), {SHARED_FILE: lines}).host.impact.takes == "nothing"
