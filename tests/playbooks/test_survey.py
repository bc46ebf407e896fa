import json
import shutil
from dataclasses import replace

import pytest

from plugins.plugin_utils.host.surveys import dump
from tests.support.cloud import recap
from tests.support.guests import Domain
from tests.support.machines import EXAMPLE

LIMIT = ("--limit", "hci1,plain1")


@pytest.fixture
def copies(cloud, tmp_path):
    """Let the cloud survey copies of its hosts, and return a function that writes one."""
    cloud.set("group_vars/all", novatune_sysroot=f"{tmp_path}/{{{{ inventory_hostname }}}}")

    def write(host, **changes):
        shutil.rmtree(tmp_path / host, ignore_errors=True)
        replace(EXAMPLE[host], **changes).write(tmp_path / host)

    for host in ("hci1", "plain1"):
        write(host)
        # The example's own has an answer of libvirt, which a copy cannot give.
        cloud.write({f"state/survey/{host}.json": dump(EXAMPLE[host].survey())})
    return write


def test_surveys_are_saved_the_same_by_every_ansible_and_despite_drift(cloud, copies):
    expected = {name: cloud.files("state/survey")[name] for name in ("hci1.json", "plain1.json")}
    shutil.rmtree(cloud.root / "state")
    cloud.run("survey", *LIMIT)
    assert cloud.files("state/survey") == expected
    copies("hci1", drift_kb=-5000)
    assert not recap(cloud.run("survey", *LIMIT), "changed")


@pytest.mark.one_release
def test_a_host_whose_dedicated_cores_sleep_keeps_its_plan(cloud, copies):
    cloud.write({"overlays/nova.conf": "[libvirt]\ncpu_power_management = true\n"})
    cloud.run("site", *LIMIT)
    planned, overlays = cloud.plan, cloud.files("overlays")
    copies("hci1", offline=frozenset({*range(12, 20), *range(52, 60)}))
    assert "not tuned, since novatune_sysroot is set" in cloud.run("site", *LIMIT)
    assert json.loads(cloud.files()["state/survey/hci1.json"])["cpus"]["offline"] == "12-19,52-59"
    assert (cloud.plan, cloud.files("overlays")) == (planned, overlays)
    assert not recap(cloud.run("site", *LIMIT), "changed")


def test_a_host_is_staged_until_a_survey_finds_it_empty(cloud, copies):
    copies("hci1", guests=(Domain(title="{{ 6 * 7 }}"),))
    assert "({{ 6 * 7 }})" in cloud.run("site", "--check", *LIMIT)
    assert "({{ 6 * 7 }})" in cloud.run("site", *LIMIT)
    assert (cloud.plan["hosts"]["hci1"]["status"], cloud.overlay("hci1")) == ("staged", None)
    copies("hci1")
    cloud.run("site", *LIMIT)
    assert "cpu_dedicated_set" in cloud.overlay("hci1")


def test_a_first_dry_run_plans_on_surveys_that_it_does_not_save(cloud, copies):
    shutil.rmtree(cloud.root / "state")
    before = cloud.files()
    assert "+cpu_shared_set = 4-11" in cloud.run("site", "--check", "--diff", *LIMIT)
    assert cloud.files() == before


@pytest.mark.one_release
def test_neither_a_wrong_folder_nor_an_older_collection_costs_a_survey(cloud, copies):
    cloud.write({"state/survey/hci1.json": '{"format": 2}'})
    before = cloud.files()
    output = cloud.run("survey", "--limit", "hci1,plain1,pin1", status=2)
    assert recap(output, "failed") == {"hci1", "pin1"}
    assert "has neither sys nor proc" in output
    changed = {name for name, data in cloud.files().items() if before.pop(name, None) != data}
    assert (changed, before) == ({"state/guests/plain1.json"}, {})


def test_site_does_not_configure_a_host_that_it_could_not_survey(cloud, copies):
    output = cloud.run("site", "--limit", "plain1,plain2", status=2)
    assert (bool(cloud.overlay("plain1")), cloud.overlay("plain2")) == (True, None)
    assert recap(output, "failed") == {"plain2"}
