"""Local storage on a host that has guests, and what aggregates and the impact make of it."""

import pytest

from plugins.module_utils.hardware.deployed import PATH
from plugins.plugin_utils.fleet import work
from plugins.plugin_utils.host.outcome import Change
from plugins.plugin_utils.knobs.storage.knob import STORAGE
from plugins.plugin_utils.knobs.storage.kolla import DATA_DIR
from plugins.plugin_utils.report.document import plan_json
from tests.support.guests import Domain
from tests.support.machines import Machine
from tests.support.planning import HOST, NO_GUESTS, OUR_FILE
from tests.support.repository import Repo
from tests.support.storage import mounted

NOVA = "/var/lib/nova"
SSD = {"ssd_devices": ["/dev/sdb"]}
RUNNING = {HOST: Machine(guests=(Domain(),)).saved_guests()}
CENSUSES = {
    "instance-00000001 (web)": RUNNING,
    "(web, shut off)": {HOST: Machine(guests=(Domain(running=False),)).saved_guests()},
    "Its guests are unknown": {},
}
SWITCHED_ON, SWITCHED_OFF = (Change("local storage", *s) for s in (("off", "on"), ("on", "off")))


def deployed(images_type, more=""):
    conf = f"[libvirt]\nimages_type = {images_type}\n{more}"
    return Machine(cores_per_node=4, extra={PATH: conf}).survey()


ON_CEPH = deployed("rbd")
READY = mounted(ON_CEPH, managed=True)
DOWNLOAD = "[glance]\nenable_rbd_download = false\nrbd_user = u\nrbd_pool = p\nrbd_ceph_conf = /c"
ON_SSD = mounted(deployed("raw", DOWNLOAD), managed=True, used_by_nova=True)


def ceph_cloud(survey, files=None):
    return Repo(files, {"nova_backend_ceph": "yes"}, survey)


def written(survey, guests=None):
    """Local storage was configured while the host was empty."""
    repo = ceph_cloud(READY)
    repo.configure(**SSD)
    assert "images_type = raw" in repo.files[OUR_FILE]
    repo.survey, repo.guests = survey, repo.guests if guests is None else guests
    return repo


def job(planned):
    jobs = work.host_jobs(planned.fleet, [HOST])["jobs"]
    return jobs[0].get("storage") if jobs else None


def impact(planned):
    """Without the options, which test_parameters.py follows."""
    found = planned.host.impact
    return found.takes, tuple(change for change in found.changes if "_" not in change.name)


def aggregates(repo, **intent):
    homes = repo.plan(aggregates=True, **intent).fleet.flavors.aggregates_of(HOST)
    return [name for name in homes if "local" in name]


@pytest.mark.parametrize("survey", [ON_CEPH, READY], ids=["no mount", "mounted"])
@pytest.mark.parametrize("named", CENSUSES)
def test_guests_hold_back_the_job_and_the_files(survey, named):
    repo = ceph_cloud(survey)
    repo.guests = CENSUSES[named]
    planned = repo.plan(**SSD)
    message = planned.message("warning", "host-staged")
    assert f"to {NOVA} and images_type changes from rbd to raw" in message
    assert named in message
    assert (job(planned), impact(planned)) == (None, ("drain", (SWITCHED_ON,)))
    repo.configure(**SSD)
    assert not repo.files


@pytest.mark.parametrize("named", CENSUSES)
def test_guests_hold_back_the_removal(named):
    repo = written(ON_SSD, CENSUSES[named])
    files, planned = dict(repo.files), repo.plan()
    assert "images_type changes from raw to rbd" in planned.message("warning", "host-staged")
    assert (job(planned), impact(planned)) == (None, ("drain", (SWITCHED_OFF,)))
    repo.configure()
    assert repo.files == files


def test_a_drained_host_gets_there_and_back_and_its_aggregates_follow():
    local, other = ["novatune-local-storage"], ["novatune-no-local-storage"]
    repo = ceph_cloud(ON_CEPH)
    repo.guests = RUNNING
    assert aggregates(repo, **SSD) == other

    repo.guests = {HOST: NO_GUESTS}
    planned = repo.plan(**SSD)
    assert (job(planned)["state"], impact(planned)) == ("present", ("restart", (SWITCHED_ON,)))
    assert aggregates(repo, **SSD) == other

    repo.survey = READY
    first = plan_json(repo.plan(aggregates=True, **SSD).fleet)
    repo.configure(**SSD)
    assert plan_json(repo.plan(aggregates=True, **SSD).fleet) == first
    assert aggregates(repo, **SSD) == local

    repo.survey, repo.guests = ON_SSD, RUNNING
    planned = repo.plan(audited=True, **SSD)
    assert (planned.host.status, impact(planned)) == ("ok", ("nothing", ()))
    assert "guests-at-risk" not in planned.codes("warning")
    assert aggregates(repo) == local

    repo.guests = {HOST: NO_GUESTS}
    repo.configure()
    assert (repo.files, impact(repo.plan())) == ({}, ("restart", (SWITCHED_OFF,)))
    assert aggregates(repo) == local
    repo.survey = mounted(ON_CEPH, managed=True, used_by_nova=True)
    assert (job(repo.plan()), impact(repo.plan())) == ({"state": "absent"}, ("nothing", ()))
    assert aggregates(repo) == other


def test_a_flavor_for_local_disks_is_counted_while_the_mount_is_awaited():
    flavors = [{"name": "f", "vcpus": 1, "ram": 512, "local_storage": True}]
    result = ceph_cloud(ON_CEPH).plan(flavors=flavors, **SSD).fleet.flavors
    assert result.fits[HOST][0].count
    assert not result.homeless


def test_a_lost_mount_is_mended_under_guests():
    lost = mounted(deployed("raw", DOWNLOAD), filesystem=None, managed=True)
    planned = written(lost, RUNNING).plan(**SSD)
    assert (job(planned)["state"], impact(planned)) == ("present", ("nothing", ()))


def test_a_guest_that_came_before_the_deploy_is_saved_by_taking_the_intent_back():
    repo = written(READY, RUNNING)
    planned = repo.plan(audited=True, **SSD)
    assert f"to {NOVA} and images_type changes to raw" in planned.message(
        "warning", "guests-at-risk"
    )
    assert impact(planned) == ("drain", (SWITCHED_ON,))
    assert "guests-at-risk" not in repo.plan(audited=True).codes("warning")
    repo.configure()
    assert not repo.files


def test_a_guest_that_came_before_the_removal_was_deployed_is_saved_likewise():
    repo = ceph_cloud(ON_SSD)
    repo.guests = RUNNING
    message = repo.plan(audited=True).message("warning", "guests-at-risk")
    assert "moves to nova_compute and images_type changes to rbd" in message
    repo.configure(**SSD)
    assert repo.files == written(ON_SSD).files


def test_a_host_that_is_staged_for_another_reason_stays_at_risk():
    planned = written(READY, RUNNING).plan(audited=True, dedicated_percent=100)
    assert {"host-staged", "guests-at-risk"} <= planned.codes("warning")


@pytest.mark.parametrize("theirs", ["raw", "{{ unseen }}"])
def test_what_nova_once_left_in_the_folder_does_not_show_that_it_is_there(theirs):
    repo = ceph_cloud(ON_SSD, {"nova.conf": f"[libvirt]\nimages_type = {theirs}"})
    repo.guests = RUNNING
    assert "folder moves" in repo.plan(**SSD).message("warning", "host-staged")


def test_a_copy_that_lacks_novas_folders_does_not_show_that_it_is_elsewhere():
    repo = written(mounted(deployed("raw"), managed=True), RUNNING)
    repo.files["nova.conf"] = "[libvirt]\nimages_type = raw"
    assert "folder moves" in repo.plan().message("warning", "host-staged")


def test_a_host_that_was_set_up_by_hand_is_taken_on_under_guests():
    files = {
        "nova.conf": "[libvirt]\nimages_type = raw",
        f"host_vars/{HOST}": f"{DATA_DIR}: {NOVA}",
    }
    repo = ceph_cloud(mounted(deployed("raw"), used_by_nova=True), files)
    repo.guests = RUNNING
    planned = repo.plan(local_storage=True)
    assert (STORAGE.of(planned.tuning).local, impact(planned)) == (True, ("restart", ()))
    assert planned.host.impact.changes[0] == ("enable_rbd_download", "false", "a template")
    assert "root disk" in planned.message("warning", "storage-unguarded")


def test_a_deployed_nova_moves_only_once_its_compute_id_has_been_copied():
    repo = ceph_cloud(mounted(ON_CEPH))
    planned = repo.plan(local_storage=True)
    assert "compute_id" in planned.message("warning", "storage-unguarded")
    assert job(planned) == {"state": "present"}
    assert (repo.configure(local_storage=True).local, repo.files) == (False, {})
    repo.survey = READY
    assert repo.configure(local_storage=True).local
