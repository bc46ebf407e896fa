from dataclasses import replace

import pytest

from plugins.module_utils.hardware.deployed import PATH
from plugins.plugin_utils.report import flavors as report
from tests.support.guests import Domain
from tests.support.machines import GIB, Machine
from tests.support.planning import HOST, OUR_FILE, SHARED_FILE, plan
from tests.support.site import Site

SMALL = Machine({0: 32, 1: 32}, 4)
FILE_BACKED = {
    SHARED_FILE: "[DEFAULT]\nreserved_host_memory_mb = 0\n[libvirt]\nfile_backed_memory = 204800\n"
}
PAGES = [{"size": "1G", "pages": 48}]


def running(conf="", *guests, machine=SMALL):
    return replace(machine, guests=guests, extra={PATH: f"[DEFAULT]\n{conf}"})


def counts(planned):
    fits = report.describe_host(planned.fleet.flavors, HOST)["flavors"]
    return [(fit["count"], fit["count_now"]) for fit in fits]


@pytest.mark.parametrize("value", [0, -1, True, "4:1", "1,5", "nan", "inf", 1e9, "400%", [4]])
def test_what_is_no_ratio_is_refused(value):
    message = plan(SMALL, cpu_allocation_ratio=value).message("error", "variable-invalid")
    assert "such as 4 or 1.5" in message


def test_a_ratio_is_set_reset_and_then_left_alone(tmp_path):
    site = Site(tmp_path, {"cpu_allocation_ratio": "8"})

    def state():
        site.survey()
        host = site.plan().hosts[HOST]
        return host.tuning.edit.new_body.split("\n")[-2:][0], host.impact.takes

    assert state() == ("cpu_allocation_ratio = 8.0", "restart")
    site.finish().intent.clear()
    for _ in range(2):
        assert state() == ("cpu_allocation_ratio = 4.0", "restart")
        site.configure()
    site.deploy()
    assert (state(), site.differing()) == (("", "nothing"), {})
    site.configure()
    assert (site.repository, state(), site.differing()) == ({}, ("", "nothing"), {})


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("cpu_allocation_ratio = 2", None),
        ("cpu_allocation_ratio = 0.0", ["4.0"]),
        ("initial_cpu_allocation_ratio = 6", ["6.0"]),
    ],
)
def test_a_removal_goes_back_to_what_the_operator_has(theirs, ours):
    overlays = {SHARED_FILE: f"[DEFAULT]\n{theirs}\n"}
    overlays |= plan(SMALL, overlays, cpu_allocation_ratio=8).written
    assert plan(SMALL, overlays).option("cpu_allocation_ratio") == ours


def test_a_ratio_that_left_the_overlays_by_hand_is_named():
    machine = running("cpu_allocation_ratio = 16")
    assert "keeps 16" in plan(machine, audited=True).message("warning", "ratio-stays")
    assert "ratio-stays" not in plan(machine, audited=True, cpu_allocation_ratio=4).codes("warning")


@pytest.mark.parametrize(
    ("conf", "intent", "staged"),
    [
        ("cpu_allocation_ratio = 8", {"cpu_allocation_ratio": 6}, False),
        ("cpu_allocation_ratio = 8", {"cpu_allocation_ratio": 5.9}, True),
        # Placement evidently holds more than today's default.
        ("", {"cpu_allocation_ratio": 4}, True),
        ("", {"cpu_allocation_ratio": 5}, True),
        ("cpu_allocation_ratio = 2", {"cpu_allocation_ratio": 3}, False),
        ("ram_allocation_ratio = 2", {"ram_allocation_ratio": 1.6}, False),
        ("ram_allocation_ratio = 2", {"ram_allocation_ratio": 1.5}, True),
        ("", {"ram_allocation_ratio": 1}, True),
    ],
)
def test_a_ratio_below_present_use_is_staged(conf, intent, staged):
    machine = running(conf, *(Domain(n, vcpus=16, mb=16384) for n in range(6)))
    overlays = {SHARED_FILE: f"[DEFAULT]\n{conf}\n"}
    assert plan(machine, overlays, **intent).host.staged == staged


def test_a_removal_below_present_use_is_staged_too():
    first = plan(SMALL, ram_allocation_ratio=2)
    machine = running(first.written[OUR_FILE], Domain(mb=100_000))
    assert "where guests use 100000" in plan(machine, first.written).message(
        "warning", "host-staged"
    )


def test_guests_on_hugepages_count_against_the_ratio():
    paged = replace(SMALL, pools={(0, GIB): 24}, cmdline="hugepagesz=1G hugepages=0:24")
    machine = running("", Domain(mb=20480, node=0, page_kb=GIB), machine=paged)
    assert [plan(machine, ram_allocation_ratio=r).host.staged for r in (0.3, 0.4)] == [True, False]


@pytest.mark.parametrize("name", ["cpu_allocation_ratio", "ram_allocation_ratio"])
def test_under_unknown_guests_only_a_lower_ratio_is_staged(name):
    staged = [plan(running(), given={"guests": {}}, **{name: r}).host.staged for r in (0.9, 4)]
    assert staged == [True, False]


def test_file_backed_memory_takes_a_ratio_of_one_and_keeps_it():
    refused = plan(SMALL, FILE_BACKED, ram_allocation_ratio=1.5)
    assert "Set it to 1." in refused.message("error", "variables-conflict")
    first = plan(SMALL, FILE_BACKED, ram_allocation_ratio=1, flavors=[flavor(1, 10240)])
    assert counts(first) == [(20, 20)]
    removed = plan(running(first.written[OUR_FILE]), FILE_BACKED | first.written)
    assert removed.option("ram_allocation_ratio") == ["1.0"]


def test_the_audit_says_what_a_ratio_does_beside_hugepages():
    over, under = (
        plan(SMALL, audited=True, hugepages=PAGES, ram_allocation_ratio=r) for r in (1.5, 0.5)
    )
    message = over.message("warning", "memory-overcommitted")
    assert "novatune_ram_allocation_ratio lets" in message
    assert "3.2 times the ordinary memory" in message
    assert "all 49152 MiB" in under.message("warning", "hugepages-stranded")


def flavor(vcpus, ram, **more):
    return {"name": f"f{vcpus}", "vcpus": vcpus, "ram": ram, **more}


class TestNow:
    def test_it_goes_by_the_deployed_ratio_and_the_guests(self):
        machine = running("", Domain(1, vcpus=16), Domain(2, vcpus=8, running=False))
        planned = plan(machine, cpu_allocation_ratio=8, flavors=[flavor(8, 512), flavor(1, 8192)])
        assert counts(planned) == [(16, 5), (7, 6)]
        assert report.summary(planned.fleet.flavors, [HOST])[2].split() == ["f8", "16", "/", "5"]

    def test_without_a_deployed_conf_the_plan_is_not_taken_to_be_in_force(self):
        intent = {"cpu_allocation_ratio": 8, "flavors": [flavor(8, 512)]}
        first = plan(SMALL, **intent)
        assert counts(first) == counts(plan(SMALL, first.written, **intent)) == [(16, 8)]

    def test_it_is_unknown_where_the_guests_are(self):
        planned = plan(running(), given={"guests": {}}, flavors=[flavor(8, 512)])
        assert counts(planned) == [(8, None)]
        assert report.summary(planned.fleet.flavors, [HOST])[2].split() == ["f8", "8", "/", "?"]

    def test_a_full_pinned_host_takes_no_guest_of_any_kind(self):
        conf = "[compute]\ncpu_dedicated_set = 2,10\n"
        declared = [flavor(2, 512, cpu_policy="dedicated", page_size="small"), flavor(1, 512)]
        machine = running(conf, Domain(pins=("2", "10"), node=0))
        planned = plan(machine, {SHARED_FILE: conf}, flavors=declared, aggregates=False)
        assert counts(planned) == [(1, 0), (0, 0)]

    def test_a_host_without_sets_takes_no_pinned_guest(self):
        declared = [flavor(2, 512, cpu_policy="dedicated", page_size="small")]
        planned = plan(running(), dedicated_percent=50, flavors=declared, aggregates=False)
        assert counts(planned) == [(2, 0)]
