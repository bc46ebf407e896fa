"""All that a run prints, Ansible's own lines included, on ten hosts with all sorts of trouble."""

from dataclasses import replace

import pytest

from plugins.plugin_utils.host.surveys import dump
from tests.support.cloud import recap
from tests.support.guests import Domain
from tests.support.machines import Machine

MORE = {"new1": 12, "new2": 20, "new3": 28}


@pytest.fixture
def ten(cloud):
    for name, cores in MORE.items():
        machine = replace(Machine(cores_per_node=cores), guests=(Domain(cores, name),))
        cloud.write(
            {
                f"state/survey/{name}.json": dump(machine.survey()),
                f"state/guests/{name}.json": machine.saved_guests(),
            }
        )
        cloud.set(f"host_vars/{name}", novatune_dedicated_percent=50)
    (cloud.root / "state/guests/new3.json").unlink()
    controllers = {"hosts": dict.fromkeys(("ctl1", "ctl2", "ctl3"))}
    cloud.set("hosts", **{"nova-scheduler": controllers, "new": {"hosts": dict.fromkeys(MORE)}})
    cloud.write(
        {"hosts.yml": cloud.files()["hosts.yml"].replace(b"children:", b"children:\n    new:")}
    )
    cloud.set("host_vars/pin2", novatune_hugepages=[{"size": "1G", "pages": 900}])
    cloud.set("host_vars/plain1", novatune_reserved_cpu=8)
    cloud.set("host_vars/hci1", novatune_dedicated_percent=500)
    return cloud


def in_order(output, *texts):
    places = [output.rindex(text) for text in texts]
    return places == sorted(places)


@pytest.mark.parametrize("playbook", ["plan", "configure"])
def test_the_errors_come_first_and_all_fits_in_a_hundred_lines(ten, playbook):
    output = ten.run(playbook, status=2)
    lines = output.splitlines()
    assert len(lines) <= 100, output
    codes = {line.split()[1].rstrip(":") for line in lines[:15] if line.startswith("ERROR")}
    assert codes == {"hugepages-do-not-fit", "variable-invalid", "variable-unknown"}
    assert recap(output, "failed") == {"pin2", "plain1", "hci1"}
    assert output.count("WARNING host-staged (hurts guests): hci2, new1, new2, new3\n") == 1
    steps = ["compute.tune", "Reboot these", "Next, commit:", "kolla-ansible reconfigure"]
    steps = steps if playbook == "configure" else ["compute.site"]
    assert in_order(output, "Takes", *steps, "compute.survey --limit new3", "compute.rollout")


@pytest.mark.one_release
def test_verbose_has_the_arithmetic_and_each_wording(ten):
    output = ten.run("plan", "-v", status=2)
    assert "CPU reserve: 4 threads" in output
    assert output.count("WARNING host-staged") == 4


@pytest.mark.one_release
def test_an_older_gitignore_gains_the_newer_names_alone(cloud):
    cloud.write({"state/.gitignore": "/guests/\r\nmine"})
    cloud.run("plan")
    lines = cloud.files()["state/.gitignore"].decode().split("\r\n")
    assert (lines[:2], lines.count("/rollout.stop")) == (["/guests/", "mine"], 1)
    assert "/plan.json" not in lines
