import re

import pytest

from plugins.plugin_utils.planner.locations import Locations
from plugins.plugin_utils.report.next_steps import NextSteps, Written
from tests.support.adoption import RESERVE, tuned
from tests.support.guests import Domain
from tests.support.machines import Machine
from tests.support.planning import HOST, OUR_FILE, SHARED_FILE, plan, section
from tests.support.site import Site

OVERLAYS = ["/etc/kolla/config", "/opt/configuration/environments/kolla/files/overlays"]
PAGES = {"hugepages": [{"size": "1G", "pages": 8}], "reserved_memory_mb": "auto"}


def steps(planned, overlays=OVERLAYS[0], files=(OUR_FILE,), tuned=(), controllers=()):
    where = Locations("localhost", overlays, "/state")
    written = Written([*map(where.overlay, files)], [HOST], controllers=controllers)
    lines = NextSteps(where, ["multinode"], planned.fleet.hosts).after_configure(written, tuned)
    found = r"(?:tune\.compute\.|novatune-|--tags |osism apply (?!novatune)|(?=Reboot))(\w+)"
    return [step.lower() for step in re.findall(found, "\n".join(lines))]


@pytest.mark.parametrize("overlays", OVERLAYS)
def test_the_rules_are_deployed_before_the_scheduler_that_reads_them(overlays):
    files = ["nova/nova-scheduler.conf", "prometheus/novatune.rules"]
    assert steps(plan(), overlays, files) == ["prometheus", "nova"]


@pytest.mark.parametrize("overlays", OVERLAYS)
def test_a_host_is_tuned_once_and_rebooted_before_the_deploy(overlays):
    assert steps(plan(**PAGES), overlays) == ["tune", "reboot", "nova"]
    assert steps(plan(**PAGES), overlays, tuned=[HOST]) == ["reboot", "nova"]


@pytest.mark.parametrize("overlays", OVERLAYS)
def test_a_block_that_repeats_what_nova_runs_with_needs_no_deploy(overlays):
    same, other = (
        plan(tuned(RESERVE, guests=()), {SHARED_FILE: RESERVE}, reserved_memory_mb=mb)
        for mb in (16384, 8192)
    )
    assert steps(same, overlays) == []
    assert steps(same, overlays, controllers=[HOST]) == steps(other, overlays) == ["nova"]


def test_a_host_with_guests_is_never_told_to_reboot():
    busy = Machine(guests=(Domain(),))
    assert steps(plan(busy, transparent_hugepages="never")) == ["tune", "nova", "rollout"]


def test_a_deploy_that_would_hurt_guests_is_left_to_rollout():
    theirs = {SHARED_FILE: section("cpu_dedicated_set = 2-7", name="compute")}
    planned = plan(Machine(guests=(Domain(),)), theirs, reserved_memory_mb="8G")
    assert steps(planned) == ["rollout"]


def test_no_deploy_is_advised_of_files_that_stop_nova():
    theirs = section("cpu_dedicated_set = 2-7", "cpu_shared_set = 6-9", name="compute")
    planned = plan(None, {SHARED_FILE: theirs}, audited=True)
    where = Locations("localhost", OVERLAYS[0], "/state")
    (line,) = NextSteps(where, [], planned.fleet.hosts).after_plan(Written([], []), [])
    assert line == f"Mend what stops Nova before you deploy or reboot these: {HOST}"
    assert steps(planned) == []


def test_an_argument_that_takes_cpus_away_follows_the_deploy():
    written = plan(dedicated_percent=50).written
    assert steps(plan(None, written, kernel_args=["nosmt"])) == ["nova", "site"]


def test_a_host_is_disabled_first_only_if_a_new_guest_could_be_hurt(tmp_path):
    site = Site(tmp_path, {"dedicated_percent": 50})
    for step in (site.configure, site.deploy, site.survey):
        step()

    def first(**intent):
        site.intent = intent
        where = Locations("localhost", OVERLAYS[0], "/state")
        return NextSteps(where, [], site.plan().hosts).after_configure(Written([], []), ())[:2]

    assert first(dedicated_percent=50, reserved_memory_mb="8G") == []
    for hurtful in ({"dedicated_percent": 100}, {"dedicated_percent": 50, **PAGES}):
        heading, hosts = first(**hurtful)
        assert ("disable" in heading, hosts.split()) == (True, [HOST])


def test_plan_names_each_step_that_is_left_and_none_for_a_finished_host(tmp_path):
    site = Site(tmp_path, PAGES | {"nested": False, "kernel_args": ["iommu=pt", "audit=0"]})

    def said():
        where = Locations("localhost", OVERLAYS[0], "/state")
        return "\n".join(NextSteps(where, [], site.plan().hosts).after_plan(Written([], []), []))

    assert "compute.site" in said()
    for step in (site.tune, site.survey, site.configure):
        step()
    assert re.findall("compute.site|Reboot|reconfigure", said()) == ["Reboot", "reconfigure"]
    for step in (site.boot, site.survey):
        step()
    assert re.findall("compute.site|Reboot|reconfigure", said()) == ["reconfigure"]
    for step in (site.deploy, site.survey):
        step()
    assert not said()


def test_arguments_that_the_operator_wrote_alike_need_no_tune_and_no_reboot():
    survey = Machine(cmdline="ro transparent_hugepage=never").survey()
    survey["kernel"] |= {"foreign_boot_args": ["transparent_hugepage=never"]}
    assert steps(plan(survey, transparent_hugepages="never")) == ["nova"]
