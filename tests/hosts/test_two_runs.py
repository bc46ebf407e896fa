"""The second run is a task of the first, so that it comes at a known moment."""

import json

import pytest

from tests.support.cloud import Cloud, ansible_tool
from tests.support.guests import Domain, guest_files
from tests.support.hosts import FakeHost, sandbox
from tests.support.machines import EXAMPLE

pytestmark = pytest.mark.one_release
ELSEWHERE = ["bwrap", "--dev-bind", "/", "/", "--unshare-uts", "--hostname", "elsewhere"]


@pytest.fixture
def cloud(tmp_path):
    return Cloud.example(tmp_path / "cloud")


def role(name, tasks="main"):
    return {"import_role": {"name": f"novatune.compute.{name}", "tasks_from": tasks}}


def shell(script):
    return {"shell": script, "delegate_to": "localhost", "register": "ran", "failed_when": False}


def other_run(playbook, through=()):
    options = "-i hosts.yml --limit pin1 -e novatune_kernel_args=b.x=1 -e novatune_reserved_cpus=6"
    command = [*through, str(ansible_tool("ansible-playbook")), f"novatune.compute.{playbook}"]
    return shell(f"{' '.join(command)} {options} > {playbook}.log 2>&1; echo $? >> statuses")


def play(cloud, *tasks, status):
    return cloud.run([{"hosts": "pin1", "gather_facts": False, "tasks": [*tasks]}], status=status)


def test_a_live_run_keeps_other_intent_out_but_no_plan_and_a_killed_one_nothing(cloud):
    own_pid = "$(grep -o 'process [0-9]*' configure.log | head -n 1 | cut -d ' ' -f 2)"
    others = other_run("configure"), other_run("plan")
    play(cloud, role("nova_compute"), *others, shell(f"kill -9 {own_pid}"), status=-9)
    assert cloud.files()["statuses"].split() == [b"2", b"0"]
    assert b"Wait for it or end it" in cloud.files()["configure.log"]
    before = cloud.overlay("pin1")
    cloud.run("configure", "--limit", "pin1", "-e", "novatune_reserved_cpus=6")
    assert cloud.overlay("pin1") != before


def test_a_run_that_another_controller_has_overtaken_undoes_nothing(cloud, tmp_path):
    fake = FakeHost(tmp_path / "pin1", EXAMPLE["pin1"])
    cloud.set("host_vars/pin1", **sandbox(fake))
    wrapper = fake.root.with_suffix(".python")
    passed_on = '--clearenv --setenv NOVATUNE_RUN "$NOVATUNE_RUN"'
    wrapper.write_text(wrapper.read_text().replace("--clearenv", passed_on))
    late = {"block": [role("kernel_cmdline", "apply")], "rescue": [role("nova_compute")]}
    output = play(cloud, role("plan", "host_jobs"), other_run("tune", ELSEWHERE), late, status=2)
    assert "A run that began after this one" in output
    assert "on elsewhere, since" in output
    assert ("b.x=1" in fake.next_boot, cloud.overlay("pin1")) == (True, None)


def test_an_older_reading_does_not_replace_a_newer_one(cloud, tmp_path):
    EXAMPLE["pin1"].write(tmp_path / "old")
    newer = FakeHost(tmp_path / "new", EXAMPLE["pin1"], None, guest_files(Domain(title="db")))
    newer.write({"/proc/sys/kernel/hostname": "renamed"})
    read = {"novatune.compute.host_survey": {"sysroot": str(tmp_path / "old")}}
    save = {"novatune.compute.save_surveys": None, "delegate_to": "localhost"}
    survey = other_run("survey", [])
    survey["shell"] = survey["shell"].replace(" -i ", f" -e novatune_sysroot={newer.root} -i ")
    output = play(cloud, read | {"register": "__novatune_survey"}, survey, save, status=0)
    assert "Another run has read pin1 since" in output
    saved = cloud.files("state")
    assert json.loads(saved["guests/pin1.json"])["guests"][0]["title"] == "db"
    assert json.loads(saved["survey/pin1.json"])["hostname"] == "renamed"
