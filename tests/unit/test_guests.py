import json
from datetime import timedelta

import pytest

from plugins.module_utils.guests.census import take_census
from plugins.module_utils.guests.domain import parse_domain
from plugins.module_utils.host import Completed, Host, copied_host
from plugins.module_utils.sysroot import Sysroot
from plugins.plugin_utils.host import guests
from tests.support import write_tree
from tests.support.guests import READ_AT, VOLUME, Domain, guest_files

PINNED = Domain(1, "db", pins=("4", "36"), emulator="2-3", mb=2048, node=1, page_kb=1 << 20)
QEMU = {"/proc/7/comm": "qemu-kvm", "/proc/7/cmdline": "qemu-kvm\0-name\0guest=other,debug"}


def census(root, files, **engines):
    """Each engine is a mapping from the word after its name to the answer."""
    write_tree(root, files)
    if not engines:
        return take_census(copied_host(Sysroot(root)))
    return take_census(
        Host(
            Sysroot(root), lambda call: Completed(*engines[call[0]][call[1]]), engines.__contains__
        )
    )


def test_running_and_shut_off_guests_with_their_memory_pins_and_pages(tmp_path):
    found = census(tmp_path, guest_files(PINNED, Domain(2, cpuset="4-7,^5", running=False)))
    first, second = found["guests"]
    assert found["gaps"] == []
    assert (first["title"], first["running"], second["running"]) == ("db", True, False)
    assert (first["vcpus"], first["emulator"]) == (["4", "36"], "2-3")
    assert first["memory"] == [{"mb": 2048, "node": 1, "page_kb": 1 << 20}]
    assert second["vcpus"] == ["4,6-7", "4,6-7"]
    assert second["memory"] == [{"mb": 4096, "node": None, "page_kb": None}]
    assert "hunter2" not in json.dumps(found)


def test_the_status_of_a_running_guest_beats_its_definition(tmp_path):
    files = guest_files(Domain(cpuset="4-7")) | {f"{VOLUME}/instance-00000001.xml": Domain().xml()}
    assert census(tmp_path, files)["guests"][0]["vcpus"][0] == "4-7"


def test_a_guest_runs_if_only_its_process_says_so(tmp_path):
    files = {name: text for name, text in guest_files(Domain()).items() if "/run/" not in name}
    assert census(tmp_path, files)["guests"][0]["running"]


@pytest.mark.parametrize(
    ("backing", "sizes"),
    [
        ("<hugepages/>", [2048, 2048]),
        ("<hugepages><page size='1' unit='G' nodeset='1'/></hugepages>", [None, 1 << 20]),
        ("<hugepages><page size='2048'/><page size='4' nodeset='0'/></hugepages>", [None, 2048]),
    ],
)
def test_pages_by_cell(backing, sizes):
    xml = (
        "<domain><name>a</name><memory unit='GiB'>3</memory><vcpu current='1'>4</vcpu>"
        f"<memoryBacking>{backing}</memoryBacking><numatune><memory nodeset='0-1'/>"
        "<memnode cellid='1' nodeset='8'/></numatune><cpu><numa><cell id='0' memory='1048576'/>"
        "<cell id='1' memory='2' unit='GiB'/></numa></cpu></domain>"
    )
    guest = parse_domain(xml.encode(), 2048)
    assert guest["vcpus"] == [None]
    assert [tuple(part.values()) for part in guest["memory"]] == [
        (1024, None, sizes[0]),
        (2048, 8, sizes[1]),
    ]


@pytest.mark.parametrize(
    ("model", "feature", "sees"),
    [
        ("EPYC-Rome", "policy='require' name='lbrv'", True),
        ("EPYC-Rome", "policy='disable' name='svm'", False),
        ("Cascadelake-Server", "policy='require' name='vmx'", True),
        ("Cascadelake-Server", "policy='require' name='ss'", False),
    ],
)
def test_nesting_as_libvirt_spells_out_a_host_model(model, feature, sees):
    cpu = f"<cpu mode='custom' check='full'><model>{model}</model><feature {feature}/></cpu>"
    xml = f"<domstatus>{Domain().xml().replace('<cpu></cpu>', cpu)}</domstatus>"
    assert parse_domain(xml.encode(), 2048)["sees_nesting"] is sees


@pytest.mark.parametrize(
    "files",
    [
        {"/proc/1/comm": "systemd"},
        {f"{VOLUME}/networks/default.xml": "<network/>"},
        QEMU | {"/proc/7/cmdline": "qemu-kvm\0-S\0-machine\0none,accel=kvm"},
    ],
)
def test_an_empty_host(tmp_path, files):
    found = census(tmp_path, files)
    assert (found["format"], found["gaps"], found["guests"]) == (1, [], [])


@pytest.mark.parametrize(
    ("files", "gap"),
    [
        (QEMU, "QEMU process 7"),
        ({"/ps": "USER PID\n42436 81 1.0 /usr/libexec/qemu-kvm -name guest=x"}, "process 81"),
        ({f"{VOLUME}/a.xml": Domain().xml()[:90]}, "a.xml cannot be read"),
        ({f"{VOLUME}/a.xml": ""}, "a.xml cannot be read"),
        ({f"{VOLUME}/a.xml": Domain(cpuset="9-1").xml()}, "a.xml cannot be read"),
        ({"/etc/systemd/system/kolla-nova_libvirt-container.service": ""}, "was not found"),
    ],
)
def test_what_cannot_be_read_is_a_gap(tmp_path, files, gap):
    assert gap in census(tmp_path, files)["gaps"][0]


def test_a_volume_that_leads_out_of_a_copy_is_a_gap(tmp_path):
    (tmp_path / "copy/var/lib").mkdir(parents=True)
    (tmp_path / "copy/var/lib/docker").symlink_to(tmp_path)
    assert "cannot be listed" in census(tmp_path / "copy", {})["gaps"][0]


ELSEWHERE = {"/srv/engine/volumes/nova_libvirt_qemu/_data/a.xml": Domain().xml()}
NO_VOLUME = (1, "", "Error response from daemon: get nova_libvirt_qemu: no such volume")
DOWN = (1, "", "Cannot connect to the Docker daemon")


@pytest.mark.parametrize("engine", ["docker", "podman"])
def test_the_engine_says_where_the_volume_is(tmp_path, engine):
    answer = {"volume": (0, "/srv/engine/volumes/nova_libvirt_qemu/_data\n", "")}
    assert len(census(tmp_path, ELSEWHERE, **{engine: answer})["guests"]) == 1


@pytest.mark.parametrize(
    ("files", "docker", "count", "complete"),
    [
        ({}, {"volume": NO_VOLUME, "inspect": (1, "", "No such object")}, 0, True),
        ({}, {"volume": NO_VOLUME, "inspect": (0, "false", "")}, 0, False),
        ({}, {"volume": (0, "/gone", "")}, 0, False),
        ({}, {"volume": DOWN}, 0, False),
        (guest_files(Domain(running=False)), {"volume": DOWN}, 1, True),
        (
            ELSEWHERE | {"/etc/docker/daemon.json": '{"data-root": "/srv/engine/"}'},
            {"volume": DOWN},
            1,
            True,
        ),
    ],
)
def test_an_engine_without_an_answer(tmp_path, files, docker, count, complete):
    found = census(tmp_path, files, docker=docker)
    assert (len(found["guests"]), not found["gaps"]) == (count, complete)


@pytest.mark.parametrize("text", [None, "", "[]", '{"format": 1}', '{"format": 2, "guests": []}'])
def test_a_saved_list_that_cannot_be_read_is_not_an_empty_host(text):
    assert not guests.load(text).empty


def test_a_list_ages(tmp_path):
    saved = guests.load(guests.dump(census(tmp_path, {}), READ_AT))
    hour = timedelta(hours=1)
    assert saved.aged(READ_AT + hour, hour).empty
    assert not saved.aged(READ_AT + 2 * hour, hour).empty
    assert saved.aged(READ_AT + 2 * hour, timedelta()).empty


def test_a_tenants_name_cannot_steer_the_terminal(tmp_path):
    found = census(tmp_path, guest_files(Domain(title="a\u009b2J\u202e\nb")))
    assert guests.load(guests.dump(found, READ_AT)).guests[0].title == "a?2J??b"
