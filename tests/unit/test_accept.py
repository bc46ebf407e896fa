"""novatune_accept turns a finding that only costs speed or margin into a note."""

import json

import pytest

from plugins.plugin_utils.flavors.cloud import Cloud
from plugins.plugin_utils.flavors.reconcile import reconcile
from plugins.plugin_utils.flavors.wanted import Wanted, wanted
from plugins.plugin_utils.fleet.plan import plan_fleet
from plugins.plugin_utils.host.surveys import dump
from plugins.plugin_utils.kolla.overlays import SCHEDULER_FILE, OverlayTree
from plugins.plugin_utils.planner.inputs import InventoryHost, Repository
from plugins.plugin_utils.report.document import plan_json
from plugins.plugin_utils.verbs.audit.fleet import audit_fleet
from tests.support.flavors import in_nova
from tests.support.machines import Machine
from tests.support.planning import HOST, SHARED_FILE, plan, section

MACHINE = Machine({0: 32, 1: 32}, 4)
ZERO = {"cpu_dedicated_set": "0-3,8-11", "cpu_shared_set": "5-7,13-15"}


def test_a_refusal_says_how_to_accept_it_and_the_host_is_then_planned():
    refused = plan(MACHINE, **ZERO)
    assert refused.refused
    assert "add cpu-zero-taken to novatune_accept" in refused.message("error", "cpu-zero-taken")

    planned = plan(MACHINE, audited=True, accept=["cpu-zero-taken"], **ZERO)
    assert planned.option("cpu_dedicated_set") == ["0-3,8-11"]
    findings = json.loads(plan_json(planned.fleet))["hosts"][HOST]["findings"]
    (found,) = (finding for finding in findings if finding["code"] == "cpu-zero-taken")
    assert found["severity"] == "note"
    assert "Accepted in novatune_accept" in found["message"]


def test_the_checks_after_an_accepted_error_still_run():
    sets = {"cpu_dedicated_set": "0-3", "cpu_shared_set": "5-7,13-15"}
    assert "core-split" in plan(MACHINE, accept="cpu-zero-taken", **sets).codes("warning")
    sets["cpu_dedicated_set"] = "0-3,99"
    assert plan(MACHINE, accept="cpu-zero-taken", **sets).codes("error") == {"cpu-missing"}


def test_the_audit_of_an_unmanaged_host_goes_by_it():
    overlays = {SHARED_FILE: section("cpu_dedicated_set = 0-3,8-11", name="compute")}
    assert "cpu-zero-taken" in plan(MACHINE, overlays, audited=True).codes("warning")
    accepted = plan(MACHINE, overlays, audited=True, accept=["cpu-zero-taken"])
    assert "cpu-zero-taken" in accepted.codes("note") - accepted.codes("warning")


@pytest.mark.parametrize(
    "written",
    ["cpu-zero-taken", "core-split, CPU-Zero-Taken", "[cpu-zero-taken]", ["cpu-zero-taken "] * 2],
)
def test_the_list_is_read_as_people_type_it(written):
    assert not plan(MACHINE, accept=written, **ZERO).refused


@pytest.mark.parametrize(
    ("written", "said"),
    [
        (["cpu-missing"], "cpu-missing cannot be accepted"),
        (["host-staged"], "host-staged cannot be accepted"),
        (["cpu_zero_taken"], "You may mean cpu-zero-taken"),
        (["cpu-mising"], "cpu-missing, which cannot be accepted"),
        (True, "no finding has the code true"),
        ({"cpu-zero-taken": True}, "no finding has the code"),
    ],
)
def test_a_code_that_cannot_be_accepted_is_an_error(written, said):
    planned = plan(MACHINE, accept=written)
    assert planned.refused
    assert said in planned.message("error", "variable-invalid")


def test_a_code_that_is_only_a_note_does_no_harm():
    assert not plan(MACHINE, accept=["overlay-overridden"]).refused


def test_the_host_always_keeps_a_cpu_that_is_not_isolated():
    sets = {"cpu_dedicated_set": "0-15", "cpu_shared_set": []}
    planned = plan(MACHINE, accept="cpu-zero-taken", isolate_cpus=True, **sets)
    assert planned.codes("error") == {"variables-conflict"}


def test_a_short_reserve_can_be_accepted_but_not_too_little_for_the_system():
    intent = {"hugepages": [{"size": "1G", "pages": 48}], "reserved_memory_mb": 20000}
    assert "novatune_accept" in plan(MACHINE, **intent).message("error", "ordinary-memory-short")
    intent["accept"] = ["ordinary-memory-short"]
    assert plan(MACHINE, **intent).option("reserved_host_memory_mb") == ["20000"]
    starved = plan(MACHINE, ceph_osds=4, **intent)
    assert "cannot accept this case" in starved.message("error", "ordinary-memory-short")


def test_pinned_hosts_need_the_numa_filter_whatever_is_accepted():
    overlays = {
        SCHEDULER_FILE: section("enabled_filters = ComputeFilter"),
        SHARED_FILE: section("cpu_dedicated_set = 2-3,10-11", name="compute"),
    }
    planned = plan(MACHINE, overlays, audited=True, accept=["filter-missing"])
    assert "NUMATopologyFilter" in planned.message("warning", "filter-missing")
    assert "Nova's defaults" in planned.message("note", "filter-missing")


def test_a_flavors_finding_can_be_accepted():
    flavors = [{"name": "p", "vcpus": 2, "ram": 1024, "cpu_policy": "dedicated"}]
    intent = {
        "flavors": flavors,
        "dedicated_percent": 50,
        "hugepages": [{"size": "1G", "pages": 8}],
    }
    assert "flavor-page-size-unset" in plan(MACHINE, **intent).codes("warning")
    accepted = plan(MACHINE, accept=["flavor-page-size-unset"], **intent)
    assert "flavor-page-size-unset" in accepted.codes("note") - accepted.codes("warning")


@pytest.mark.parametrize(("accept", "severity"), [([], "warning"), ("flavor-key-unknown", "note")])
def test_the_clouds_own_flavors_are_judged_by_it(accept, severity):
    goal = wanted(plan(MACHINE, aggregates=True, accept=accept).fleet.flavors, [HOST])
    cloud = Cloud([HOST], (), [in_nova(specs={"hw:of_a_plugin": "1"})])
    _, found = reconcile(Wanted.unpack(goal.pack()), cloud)
    assert [f.severity for f in found if f.code == "flavor-key-unknown"] == [severity]


@pytest.mark.parametrize(
    ("accepting", "severities"),
    [
        ({"a"}, ["note", "warning", "warning"]),
        ({"a", "b"}, ["note", "note", "note"]),
        ({"ctl"}, ["warning", "warning", "note"]),
    ],
)
def test_a_host_accepts_for_itself_and_a_whole_group_for_the_cloud(accepting, severities):
    def host(name):
        return InventoryHost(
            name, {"novatune_accept": "option-removed"} if name in accepting else {}
        )

    hosts = [host("a"), host("b")], [host("ctl")]
    repository = Repository(
        dict.fromkeys("ab", dump(MACHINE.survey())),
        OverlayTree({"nova.conf": section("scheduler_default_filters = x", name="DEFAULT")}),
    )
    fleet = plan_fleet(*hosts, repository)
    audit_fleet(fleet, *hosts, ["a", "b", "ctl"], repository)
    lists = [*(plan.findings for plan in fleet.hosts.values()), fleet.findings]
    assert [
        f.severity for own in lists for f in own.items if f.code == "option-removed"
    ] == severities
