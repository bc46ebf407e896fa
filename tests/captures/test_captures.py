"""Real machines, captured by hwloc, ghw and OpenShift's cluster-node-tuning-operator."""

import copy
import json
import tarfile
from functools import cache

import pytest

from plugins.module_utils import cpuset
from plugins.module_utils.hardware.survey import take_survey
from plugins.module_utils.sysroot import Sysroot
from plugins.plugin_utils.knobs.cpus.knob import CPUS
from tests.support import CAPTURES, write_tree
from tests.support.planning import plan

pytestmark = pytest.mark.skipif(not CAPTURES.is_dir(), reason="../shared/machines is absent")

NAMES = sorted(path.stem for path in CAPTURES.glob("*.json"))
XEON = "xeon-6230-2s-interleaved"
INTENT = {
    "dedicated_percent": 75,
    "reserved_memory_mb": "auto",
    "hugepages": [{"size": "2M", "pages": "auto"}],
}
REFUSED = {
    "fake-memoryless-nodes": "no-dedicated-cpus",
    "opteron-865-8n-offline": "topology-incomplete",
    "power7-256t-sparse": "page-size-unknown",
    "power9-gpu-cpuless-nodes": "hugepages-per-node-unsupported",
    "qemu-cpuless-memtiers": "no-dedicated-cpus",
    "vm-skylake-offline": "topology-incomplete",
    "xeon-4s-offlines-oldkernel": "topology-incomplete",
    "xeon-e5-2680v3-offline-cpu0": "numa-contradictory",
    "xeon-e5472-buggy-numa": "numa-contradictory",
}


@pytest.fixture(scope="module")
def survey_of(tmp_path_factory):
    @cache
    def survey(name, smt_off=False):
        root = tmp_path_factory.mktemp(name)
        with tarfile.open(CAPTURES / f"{name}.tar.gz") as archive:
            archive.extractall(
                root, **({"filter": "tar"} if hasattr(tarfile, "tar_filter") else {})
            )
        if smt_off:
            siblings = {f"cpu{cpu}/online": 0 for cpu in range(40, 80)}
            write_tree(root / "sys/devices/system/cpu", siblings | {"smt/control": "off"})
        return take_survey(Sysroot(root))

    return survey


def members(text):
    return sorted(cpuset.parse(text))


@pytest.mark.parametrize("name", NAMES)
def test_the_survey_equals_hwlocs_answer(survey_of, name):
    survey, oracle = survey_of(name), json.loads((CAPTURES / f"{name}.json").read_text())
    assert members(survey["cpus"]["online"]) == oracle["cpus_online"]
    assert members(survey["cpus"]["offline"]) == oracle["cpus_offline"]
    assert [members(core) for core in survey["cpus"]["cores"]] == oracle["cores"]
    assert {
        node: {"cpus": members(about["cpus"]), "mem_kb": about["mem_kb"]}
        for node, about in survey["nodes"].items()
    } == oracle["nodes"]
    assert (survey["hugepage_sizes_kb"] or []) == oracle["hugepage_sizes_kb"]
    assert survey["processor"]["vendor"] == oracle["vendor"]
    assert survey["processor"]["family"] == ("x86" if oracle["arch"] == "x86_64" else "power")


@pytest.mark.parametrize("name", NAMES)
def test_each_machine_is_planned_or_refused_for_its_quirk(survey_of, name):
    errors = plan(survey_of(name), **INTENT).codes("error")
    assert errors == ({REFUSED[name]} if name in REFUSED else set())


@pytest.mark.parametrize("name", [name for name in NAMES if name not in REFUSED])
@pytest.mark.parametrize("drift_kb", [-8192, 8192])
def test_drift_changes_no_plan_even_without_a_saved_survey(survey_of, name, drift_kb):
    drifted = copy.deepcopy(survey_of(name))
    for node in drifted["nodes"].values():
        node["mem_kb"] += drift_kb
    assert plan(drifted, **INTENT).document == plan(survey_of(name), **INTENT).document


def test_a_hybrid_processor_dedicates_its_large_cores_first(survey_of):
    hybrid = survey_of("core-i7-1370p-hybrid")
    assert plan(hybrid, dedicated_percent=40).option("cpu_dedicated_set") == ["2-11"]
    assert "dedicated-cores-unlike" in plan(hybrid, dedicated_percent=100).codes("warning")


@pytest.mark.parametrize(
    ("name", "threads", "spread", "smt_off", "reserved"),
    [
        (XEON, 20, False, False, "0,2,4,6,8,10,12,14,16,18,40,42,44,46,48,50,52,54,56,58"),
        (XEON, 20, True, False, "0-9,40-49"),
        (XEON, 4, False, False, "0,2,40,42"),
        (XEON, 4, True, False, "0-1,40-41"),
        ("vm-icelake-12cpu", 1, False, False, "0"),
        (XEON, 20, True, True, "0-19"),
        (XEON, 5, True, True, "0-4"),
        (XEON, 12, False, True, "0,2,4,6,8,10,12,14,16,18,20,22"),
    ],
)
def test_reserved_sets_equal_the_performance_profile_creators(
    survey_of, name, threads, spread, smt_off, reserved
):
    survey = survey_of(name, smt_off)
    planned = plan(survey, dedicated_percent=100, reserved_cpus=threads, reserved_spread=spread)
    assert planned.document["cpus"]["host"] == reserved
    assert CPUS.of(planned.tuning).dedicated == cpuset.parse(
        survey["cpus"]["online"]
    ) - cpuset.parse(reserved)


@pytest.mark.parametrize("spread", [True, False])
def test_an_odd_count_is_rounded_up_and_says_so(survey_of, spread):
    planned = plan(survey_of(XEON), dedicated_percent=100, reserved_cpus=21, reserved_spread=spread)
    assert len(CPUS.of(planned.tuning).host) == 22
    assert "is 21, which was rounded up to 22" in planned.message("note", "reserved-cpus-rounded")


@pytest.mark.parametrize(
    ("threads", "code"), [(100, "reserved-cpus-too-many"), (-2, "variable-invalid")]
)
def test_impossible_counts_are_refused(survey_of, threads, code):
    assert plan(survey_of(XEON), dedicated_percent=100, reserved_cpus=threads).codes("error") == {
        code
    }
