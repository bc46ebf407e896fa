import jinja2
import pytest
import yaml

from plugins.module_utils import scheduler_code
from plugins.plugin_utils.knobs.storage.knob import STORAGE
from plugins.plugin_utils.knobs.storage.kolla import BACKEND, DATA_DIR, KOLLA_VARIABLES
from plugins.plugin_utils.variables.values import boolean
from tests.support.planning import HOST, OUR_FILE
from tests.support.repository import BARE, GLOBALS, VERSION, Repo
from tests.support.storage import mounted

NOVA = "/var/lib/nova"
VARS = f"host_vars/{HOST}.yml"
SHARED = "nova/nova-compute.conf"


def test_no_intent_is_no_work():
    repo = Repo(survey=mounted(BARE))
    storage = repo.configure(local_storage="false", ssd_devices=[])
    assert (storage.job, storage.local, storage.disruption, repo.files) == (None, False, None, {})


def test_nothing_is_written_until_the_survey_shows_the_mount():
    repo = Repo(survey={name: part for name, part in BARE.items() if name != "storage"})
    storage = repo.configure(ssd_devices="/dev/sda, /dev/sdb", ssd_raid_level="raid1")
    assert (storage.local, repo.files) == (False, {})
    assert storage.job == {
        "state": "present",
        "devices": ("/dev/sda", "/dev/sdb"),
        "filesystem": "xfs",
        "raid_level": 1,
    }
    assert storage.disruption
    assert "not yet told" in repo.plan(local_storage=True).message("warning", "storage-not-mounted")


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ({}, VARS),
        ({VARS: "---\r\nmine: 1"}, VARS),
        (
            {f"host_vars/{HOST}/": "", f"host_vars/{HOST}/vars.yml": "mine: 1\n"},
            f"host_vars/{HOST}/zz-novatune.yml",
        ),
    ],
)
def test_from_intent_to_its_removal(theirs, ours):
    repo = Repo(theirs, {"nova_backend_ceph": "yes"})
    storage = repo.configure(local_storage=True)
    assert storage.local
    assert storage.disruption == (
        f"the guests' folder moves from nova_compute to {NOVA} and images_type changes from rbd "
        "to raw"
    )
    assert "images_type = raw\n" in repo.files[OUR_FILE]
    assert yaml.safe_load(repo.files[ours])[DATA_DIR] == NOVA
    assert tuple(storage.variables) == KOLLA_VARIABLES

    written = dict(repo.files)
    repo.variables = yaml.safe_load(repo.files[ours])
    assert (repo.configure(local_storage=True).disruption, repo.files) == (None, written)

    storage = repo.configure()
    assert (storage.job, storage.local, repo.files) == ({"state": "leaving"}, False, theirs)
    assert storage.disruption.endswith("to nova_compute and images_type changes from raw to rbd")
    # An inventory that has not been synchronised still has our variables.
    assert repo.configure().job == {"state": "leaving"}
    repo.variables = {}
    storage = repo.configure()
    assert (storage.job, storage.disruption) == ({"state": "absent"}, None)


def test_a_lost_mount_leaves_the_configuration_as_it_is():
    repo = Repo()
    repo.configure(local_storage=True)
    written, repo.survey = dict(repo.files), BARE
    storage = repo.configure(local_storage=True)
    assert (storage.local, storage.disruption, repo.files) == (True, None, written)
    assert "cannot start" in repo.plan(local_storage=True).message("warning", "storage-not-mounted")


@pytest.mark.parametrize("lost", [VARS, OUR_FILE])
def test_a_half_written_host_is_finished(lost):
    repo = Repo()
    repo.configure(local_storage=True)
    written = dict(repo.files)
    del repo.files[lost]
    disruption = repo.configure(local_storage=True).disruption
    assert ("moves" in disruption, "images_type" in disruption) == (lost == VARS, lost != VARS)
    assert repo.files == written


@pytest.mark.parametrize(
    ("lines", "former"),
    [
        ("[libvirt]\nimages_type = raw", None),
        ("[libvirt]\nimages_type = flat", None),
        ("[DEFAULT]\nuse_cow_images = false", None),
        ("[libvirt]\nimages_type = default", "qcow2"),
        ("", "qcow2"),
        ("[libvirt]\nimages_type = {{ unseen }}", f"what {SHARED}:2 sets"),
    ],
)
def test_a_host_that_was_set_up_by_hand(lines, former):
    repo = Repo({SHARED: lines, VARS: f"{DATA_DIR}: {NOVA}/\n{BACKEND}: default\n"})
    assert "storage-variable-repeated" in repo.plan(local_storage=True).codes("note")
    storage = repo.configure(local_storage=True)
    assert storage.disruption == (former and f"images_type changes from {former} to raw")
    assert repo.files[VARS].count(DATA_DIR) == 1


@pytest.mark.parametrize("used", [True, False])
def test_a_groups_folder_counts_only_if_nova_has_used_it(used):
    survey = mounted(BARE, used_by_nova=used)
    repo = Repo({SHARED: "[libvirt]\nimages_type = raw"}, survey=survey, **{DATA_DIR: NOVA})
    assert (repo.configure(local_storage=True).disruption is None) == used


@pytest.mark.parametrize("first", ["local_storage", "external_scheduler"])
def test_a_host_that_is_a_scheduler_too(first):
    repo = Repo({VARS: "mine: 1\n"}, survey=mounted(BARE) | {"scheduler_code": [VERSION]})
    repo.configure(**{first: True})
    alone = repo.files[VARS]
    repo.configure(local_storage=True, external_scheduler=True)
    both = repo.files[VARS]
    variables = yaml.safe_load(both)
    assert variables[DATA_DIR] == NOVA
    assert variables["novatune_scheduler_volumes"] == [scheduler_code.volume(VERSION)]

    planned = repo.plan(local_storage=True, external_scheduler=True)
    assert (
        planned.fleet.scheduler.volumes[HOST].after == STORAGE.of(planned.tuning).edit.after == both
    )
    repo.configure(**{first: True})
    assert repo.files[VARS] == alone
    repo.configure()
    assert repo.files == {VARS: "mine: 1\n"}


@pytest.mark.parametrize(
    ("repo", "code", "named"),
    [
        (Repo(extra={DATA_DIR: "nova_compute"}), "storage-variable-masked", GLOBALS),
        (
            Repo({f"host_vars/{HOST}/": "", f"host_vars/{HOST}/zzz.yml": f"{DATA_DIR}: /srv"}),
            "storage-variable-masked",
            "zzz.yml",
        ),
        (Repo({VARS: "$ANSIBLE_VAULT;1.1;AES256\n6162"}), "host-vars-unsupported", VARS),
        (Repo({OUR_FILE: "[LIBVIRT]\nimages_type = rbd\n"}), "overlay-overrides-ours", OUR_FILE),
    ],
)
def test_what_would_beat_our_values(repo, code, named):
    planned = repo.plan(local_storage=True)
    assert planned.refused
    assert named in planned.message("error", code)


@pytest.mark.parametrize(
    ("extra", "code"),
    [
        ({DATA_DIR: "/srv"}, "storage-variable-masked"),
        ({BACKEND: "default"}, "rbd-download-unavailable"),
    ],
)
def test_a_masked_variable_is_reported_once(extra, code):
    repo = Repo(extra={"glance_backend_ceph": "yes"} | extra, **dict.fromkeys(extra, "ours"))
    for intent, reporter in (({"local_storage": True}, code), ({}, "variable-masked")):
        findings = repo.plan(audited=True, **intent).findings
        assert [finding.code for finding in findings if GLOBALS in finding.text] == [reporter]


def test_an_extra_var_that_agrees_masks_nothing():
    assert Repo(extra={DATA_DIR: NOVA}).configure(local_storage=True).local


def test_host_vars_must_be_known_and_the_hosts_own():
    repo = Repo({VARS: ""})
    repo.inputs["host_vars_targets"] = {VARS: "/same", "host_vars/cmp2.yml": "/same"}
    assert "cmp2.yml" in repo.plan(local_storage=True).message("error", "overlay-shared")
    repo.inputs = {"host_vars": None}
    message = repo.plan(local_storage=True).message("error", "variables-conflict")
    assert "novatune_inventory_dir" in message


@pytest.mark.parametrize(
    ("intent", "said"),
    [
        ({"ssd_devices": "sdb"}, "write paths of disks"),
        ({"ssd_devices": ["/dev/sdb", "/dev/sdb/"]}, "name /dev/sdb once"),
        ({"ssd_wipe": True}, "write paths of disks"),
        ({"ssd_wipe": ["/dev/sdc"]}, "novatune_ssd_wipe has /dev/sdc"),
        ({"ssd_filesystem": "btrfs"}, "write xfs or ext4"),
        ({"ssd_raid_level": 0}, "write 1 or 10"),
        ({"ssd_raid_level": 1}, "needs 2 disks"),
        ({"ssd_devices": "/dev/sdb /dev/sdc", "ssd_raid_level": "10"}, "needs 3 disks"),
        ({"local_storage": False}, "asks for local storage"),
    ],
)
def test_bad_intent(intent, said):
    planned = Repo().plan(**{"ssd_devices": ["/dev/sdb"]} | intent)
    assert planned.refused
    assert said in " ".join(finding.text for finding in planned.findings)


def test_what_is_left_to_the_operator():
    repo = Repo(survey=mounted(BARE, at_boot=False, managed=True))
    planned = repo.plan(ssd_devices="/dev/sdb", ssd_wipe="/dev/sdb")
    assert planned.codes("warning") == {"storage-not-persistent", "ssd-wipe-left"}


@pytest.mark.parametrize(
    ("glance", "extra", "said"),
    [
        ("show_multiple_locations = True", {}, None),
        ("show_image_direct_url = false", {}, "show_image_direct_url"),
        ("show_image_direct_url = true", {BACKEND: "default"}, GLOBALS),
        ("show_image_direct_url = true", {"nova_backend_ceph": "no"}, "keyring"),
        ("", {"glance_backend_ceph": "no"}, None),
    ],
)
def test_what_would_keep_images_on_http(glance, extra, said):
    ceph = {"glance_backend_ceph": "yes", "nova_backend_ceph": "yes"}
    planned = Repo({"glance.conf": f"[DEFAULT]\n{glance}"}, ceph | extra).plan(local_storage=True)
    found = [f.text for f in planned.findings if f.code == "rbd-download-unavailable"]
    assert [said in text for text in found] == [True] * bool(said)


def test_the_operators_own_download_options_stay():
    planned = Repo({SHARED: "[glance]\nrbd_user = glance"}).plan(local_storage=True)
    assert planned.option("rbd_user") is None
    assert planned.option("rbd_pool")


@pytest.mark.parametrize("lacking", [None, "cinder", "ceph.conf", "ceph.client.cinder.keyring"])
def test_kolla_is_never_asked_for_ceph_files_that_it_lacks(lacking):
    present = {f"/config/nova/{n}" for n in ("ceph.conf", "ceph.client.cinder.keyring")}
    environment = jinja2.Environment(undefined=jinja2.StrictUndefined)
    environment.filters["bool"] = boolean
    environment.tests["file"] = (present - {f"/config/nova/{lacking}"}).__contains__
    backend = environment.from_string(Repo().configure(local_storage=True).variables[BACKEND])
    assert backend.render(
        node_custom_config="/config",
        ceph_nova_user="cinder",
        nova_backend_ceph="no",
        glance_backend_ceph="yes",
        cinder_backend_ceph=lacking != "cinder",
    ) == ("default" if lacking else "rbd")
