import json
from dataclasses import replace

import pytest

from plugins.module_utils.hardware.survey import take_survey
from plugins.plugin_utils.host import surveys
from plugins.plugin_utils.host.refresh import refreshed
from tests.support import example_state
from tests.support.machines import CPU, NODE, Machine

SMALL = Machine(cores_per_node=2)


def test_files_on_disk_read_like_the_tests_own_in_memory(tmp_path):
    machine = replace(SMALL, osds=2, offline=frozenset({3}))
    assert take_survey(machine.write(tmp_path)) == machine.survey()


def test_the_examples_state_is_current():
    for name, text in example_state.files().items():
        assert (example_state.FOLDER / name).read_text() == text, "run `make docs`"


def test_without_a_numa_folder_there_is_one_node():
    pool = "/sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages"
    survey = Machine({0: 16}, 2, extra={NODE: None, pool: 5}).survey()
    assert survey["nodes"] == {"0": {"cpus": "0-3", "mem_kb": 16492000, "hugepages": {"2048": 5}}}


def test_arm():
    sizes = (64, 2048, 32768, 1048576)
    survey = Machine(threads=1, cores_per_node=2, processor="arm", page_sizes_kb=sizes).survey()
    assert survey["processor"]["family"] == "arm"
    assert survey["cpus"]["cores"] == ["0", "1", "2", "3"]
    assert survey["hugepage_sizes_kb"] == list(sizes)


def test_what_cannot_be_read_is_unknown():
    garbled = {f"{NODE}/node0/meminfo": "MemTotal: lots", f"{CPU}/cpu1/topology": None}
    survey = replace(SMALL, extra={"/proc": None, "/var": None, **garbled}).survey()
    assert survey["nodes"]["0"]["mem_kb"] is None
    assert survey["cpus"]["cores"] is None
    assert survey["kernel"]["release"] is survey["kernel"]["running_args"] is None
    assert survey["ceph_osds"] is survey["processor"]["vendor"] is None


def test_a_link_out_of_a_copy_is_not_followed(tmp_path):
    files = replace(SMALL, extra={"/proc/sys": None}).write(tmp_path / "copy")
    (tmp_path / "version").write_text("Linux version 9.9.9")
    files.path("/proc/version").symlink_to(tmp_path / "version")
    assert take_survey(files)["kernel"]["release"] is None


def test_only_tuning_arguments_are_saved():
    survey = replace(SMALL, cmdline="ro rd.iscsi.password=hunter2 isolcpus=3").survey()
    assert survey["kernel"]["running_args"] == ["isolcpus=3"]
    assert "hunter2" not in json.dumps(survey)


def test_osds_count_once_however_they_are_deployed():
    extra = {
        "/var/lib/ceph/11111111-2222/osd.7/unit.run": "",
        "/var/lib/ceph/11111111-2222/mon.a/unit.run": "",
        "/etc/systemd/system/ceph.target.wants/ceph-11111111-2222@osd.7.service": "",
        "/etc/systemd/system/multi-user.target.wants/ceph-osd@1.service": "",
        "/etc/systemd/system/multi-user.target.wants/ceph-osd@9.service": "",
        "/var/lib/rook/rook-ceph/1111_2222/whoami": "12",
    }
    assert replace(SMALL, osds=2, extra=extra).survey()["ceph_osds"] == 5


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ({}, (True, True)),
        ({f"{CPU}/nohz_full": None}, (False, None)),
        ({"/boot/config-6.8.0-51-generic": "CONFIG_RCU_NOCB_CPU=y"}, (False, True)),
        ({f"{CPU}/nohz_full": None, f"{CPU}/isolated": None}, (None, None)),
    ],
)
def test_support_for_isolation(extra, expected):
    kernel = replace(SMALL, extra=extra).survey()["kernel"]
    assert (kernel["nohz_full"], kernel["rcu_nocbs"]) == expected


def refresh(now, before):
    return json.loads(refreshed(now.survey(), surveys.dump(before.survey())))


def test_the_topology_is_kept_while_cores_are_offline():
    asleep = replace(SMALL, offline=frozenset({1, 3, 5, 7}))
    survey = refresh(asleep, SMALL)
    assert survey["cpus"]["cores"] == ["0,4", "1,5", "2,6", "3,7"]
    assert (survey["cpus"]["complete"], survey["cpus"]["offline"]) == (True, "1,3,5,7")
    assert survey["nodes"]["1"]["cpus"] == "2-3,6-7"
    assert json.loads(refreshed(asleep.survey(), surveys.dump(survey))) == survey


@pytest.mark.parametrize(
    "before", [Machine(cores_per_node=4), replace(SMALL, numbering="interleaved")]
)
def test_the_topology_of_other_hardware_is_not_kept(before):
    assert not refresh(replace(SMALL, offline=frozenset({3, 7})), before)["cpus"]["complete"]


def test_siblings_switched_off_with_smt_are_gone_and_not_hidden():
    nosmt = replace(SMALL, offline=frozenset({4, 5, 6, 7}), extra={f"{CPU}/smt/control": "off"})
    survey = surveys.from_document(refresh(nosmt, SMALL))
    assert (survey.complete, survey.cpus) == (True, {0, 1, 2, 3})
    assert not replace(nosmt, offline=frozenset({3, 4, 5, 6, 7})).survey()["cpus"]["complete"]


@pytest.mark.parametrize(
    ("drift_mb", "kept"), [(-9, True), (9, True), (2000, True), (-200, False), (16384, False)]
)
def test_memory_that_only_drifts_leaves_the_file_as_it_is(drift_mb, kept):
    assert (refresh(replace(SMALL, drift_kb=drift_mb * 1024), SMALL) == SMALL.survey()) == kept


def test_a_damaged_survey_is_replaced_but_not_a_newer_one():
    assert refreshed(SMALL.survey(), '{"format": 1, "cp') == surveys.dump(SMALL.survey())
    with pytest.raises(surveys.NewerSurveyError, match="format 2"):
        refreshed(SMALL.survey(), '{"format": 2}')


def test_smt_off_on_power():
    offline = frozenset(cpu for cpu in range(16) if cpu % 4)
    machine = replace(
        SMALL, threads=4, numbering="adjacent", offline=offline, extra={f"{CPU}/smt/control": "off"}
    )
    assert machine.survey()["cpus"]["complete"]


def test_sleeping_cores_are_not_taken_for_siblings_once_they_have_been_seen():
    awake = replace(SMALL, threads=1, extra={f"{CPU}/smt/control": "forceoff"})
    assert refresh(replace(awake, offline=frozenset({1, 3})), awake)["cpus"]["cores"] == list(
        "0123"
    )
