import json
from dataclasses import replace

import pytest

from plugins.module_utils.hardware.deployed import PATH
from plugins.module_utils.host import HostError
from plugins.module_utils.ksm import LINK, RUN, UNIT, set_ksm
from plugins.plugin_utils.fleet.work import knob_jobs
from tests.support.guests import Domain
from tests.support.machines import Machine
from tests.support.planning import HOST, plan
from tests.support.site import Site

UNITS = "/etc/systemd/system"


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path, {})
    site.write({RUN: "0\n"})
    site.survey()
    return site


def job(site):
    site.survey()
    return knob_jobs(site.plan().hosts[HOST].tuning).get("ksm")


def test_on_off_and_away(site):
    assert job(site) is None
    for enabled, value in ((True, "1"), (False, "0")):
        site.intent["ksm"] = enabled
        assert (job(site), site.differing()) == ({"enabled": enabled}, {"ksm": "drifted"})
        assert [change.name for change in site.plan().hosts[HOST].impact.changes] == ["ksm"]
        before = site.state()
        assert set_ksm(site.host(check_mode=True), enabled).changed
        assert site.state() == before
        assert [set_ksm(site.host(), enabled).changed for _ in range(2)] == [True, False]
        assert (site.files.text(RUN), site.differing()) == (value, {})
        assert f"echo {value} > {RUN}" in site.files.text(LINK)

    site.write({RUN: "1\n"})
    assert "Something else" in site.checks()["ksm"].remedy
    del site.intent["ksm"]
    assert job(site) == {}
    assert site.plan().hosts[HOST].impact.changes == (("ksm at boot", "off", "unset"),)
    assert set_ksm(site.host(), None).changed
    assert (job(site), site.files.text(RUN)) == (None, "1")
    assert (site.files.exists(UNIT), site.files.link(LINK)) == (False, None)


def test_a_unit_that_was_disabled_or_masked_is_put_back(site):
    site.intent["ksm"] = True
    set_ksm(site.host(), True)
    for name in (LINK, UNIT):
        site.files.put(name, None)
    site.files.path(UNIT).symlink_to("../../../standins/calls")
    assert "not set to on at boot" in site.checks()["ksm"].live
    assert set_ksm(site.host(), True).changed
    assert (site.differing(), site.files.link(UNIT)) == ({}, None)


@pytest.mark.parametrize(
    "sign",
    [{f"{UNITS}/multi-user.target.wants/ksmtuned.service": ""}, {"/proc/9/comm": "ksmtuned"}],
)
def test_nothing_is_changed_under_ksmtuned(site, sign):
    site.write({"/usr/sbin/ksmtuned": "", **sign})
    before = site.state()
    with pytest.raises(HostError, match="disable --now ksmtuned"):
        set_ksm(site.host(), False)
    assert site.state() == before


def test_a_masked_ksmtuned_is_in_nobodys_way(site):
    site.write({"/usr/sbin/ksmtuned": "", f"{UNITS}/multi-user.target.wants/ksmtuned.service": ""})
    site.files.path(f"{UNITS}/ksmtuned.service").symlink_to("/dev/null")
    assert set_ksm(site.host(), True).changed


@pytest.mark.parametrize(
    ("gib", "run", "staged"), [(300, 1, True), (240, 1, False), (300, 0, False)]
)
def test_to_stop_it_is_staged_where_guests_have_more_memory_than_the_host(gib, run, staged):
    conf = "[DEFAULT]\nram_allocation_ratio = 1.5"
    machine = Machine(guests=(Domain(1, "big", 2, gib * 1024),), extra={RUN: run, PATH: conf})
    assert plan(machine, {"nova.conf": conf}, ksm=False).host.staged == staged
    assert not plan(replace(machine, guests=()), {"nova.conf": conf}, ksm=False).host.staged


def test_an_older_survey_leaves_it_unknown():
    survey = json.loads(json.dumps(Machine().survey()))
    del survey["ksm"]
    planned = plan(survey, ksm=False)
    assert planned.host.impact.changes == (("ksm", "unknown", "off"),)
    assert (knob_jobs(planned.tuning)["ksm"], planned.codes("note")) == (
        {"enabled": False},
        {"survey-unknown"},
    )
