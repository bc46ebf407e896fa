from dataclasses import replace

import pytest
import yaml

from plugins.module_utils import cpuset
from plugins.module_utils.ksm import RUN
from plugins.plugin_utils.glue.templates import report_templates
from plugins.plugin_utils.report.page import report_html
from tests.support.adoption import PINNED, Fleet, tuned
from tests.support.guests import Domain
from tests.support.machines import Machine
from tests.support.planning import SHARED_FILE, plan, section
from tests.support.site import Site
from tests.support.switch import kollas_file, polling_on

# CPUs n and n + 16 share a core.
MACHINE = Machine(cores_per_node=8)
PMD = "7,15,23,31"
DATABASE = "/var/lib/docker/volumes/ovsdpdk_db/_data/conf.db"
# As ovsdb-tool 3.1 logs a first mask, a change of it, and its removal.
RECORD = (
    'OVSDB JSON 153 f1d4\n{"Open_vSwitch":{"95ba":{"other_config":["map",[%s]]}},"_is_diff":true}\n'
)
LOG = [
    RECORD % '["dpdk-init","True"],["pmd-cpu-mask","0x2"]',
    *[RECORD % '["pmd-cpu-mask","0x80808080"]'] * 2,
]


def sets(planned):
    return {use: cpuset.parse(text) for use, text in planned.document["cpus"].items()}


def argument(planned, name):
    (arg,) = (arg for arg in planned.tuning.kernel_args if arg.startswith(f"{name}="))
    return cpuset.parse(arg.partition("=")[2].removeprefix("managed_irq,domain,"))


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({}, None),
        (polling_on(), None),
        (polling_on(7, 123), {"polling": "7,123", "kollas": None}),
        (polling_on(7) | kollas_file("0x2"), {"polling": "7", "kollas": "1"}),
        (kollas_file("$(id)"), {"polling": None, "kollas": None}),
        (kollas_file("c") | {DATABASE: LOG[0]}, {"polling": "1", "kollas": "2-3"}),
        (kollas_file("2") | {DATABASE: "".join(LOG[:2])}, {"polling": PMD, "kollas": "1"}),
        (kollas_file("2") | {DATABASE: "".join(LOG)}, {"polling": None, "kollas": "1"}),
        ({"/var/lib/openvswitch/conf.db": LOG[0] + LOG[1][:-9]}, {"polling": "1", "kollas": None}),
        ({DATABASE: LOG[0]}, None),
    ],
)
def test_the_survey_reads_the_switch(files, found):
    assert Machine(cores_per_node=1, extra=files).survey()["switch"] == found


def test_neither_guests_nor_interrupts_get_the_polling_cpus():
    planned = plan(MACHINE, dedicated_percent=75, isolate_cpus=True, pmd_cpus=PMD)
    found, polling = sets(planned), cpuset.parse(PMD)
    assert cpuset.union(found.values()) == MACHINE.cpus - polling
    assert argument(planned, "irqaffinity") == found["host"] | found["shared"]
    assert argument(planned, "isolcpus") == found["dedicated"] | polling
    assert planned.document["pmd"] == {"cpus": PMD, "mask": "0x80808080"}
    assert "polling, 4 threads" in report_html(planned.fleet, report_templates())


def test_a_sibling_stays_idle_and_the_reserve_is_whole():
    planned = plan(MACHINE, dedicated_percent=50, isolate_cpus=True, reserved_cpus=4, pmd_cpus=8)
    assert cpuset.union(sets(planned).values()) == MACHINE.cpus - {8, 24}
    assert sets(planned)["host"] == {0, 16, 9, 25}
    assert argument(planned, "isolcpus") >= {8, 24}
    assert "core-split" not in planned.codes("warning")


def test_cpu_zero_stays_the_hosts_beside_a_polling_sibling():
    planned = plan(MACHINE, isolate_cpus=True, pmd_cpus=16)
    assert (0 in sets(planned)["host"], argument(planned, "isolcpus")) == (True, {16})
    assert "polling CPU 16" in planned.message("warning", "core-split")


def test_a_given_set_may_have_a_sibling_with_a_warning():
    planned = plan(MACHINE, cpu_shared_set="6,22-23", isolate_cpus=True, pmd_cpus=7)
    assert "shared CPU 23 shares a core with polling CPU 7" in planned.message(
        "warning", "core-split"
    )
    assert argument(planned, "isolcpus") == {7}


def test_a_host_without_sets_gets_a_shared_one():
    planned = plan(MACHINE, pmd_cpus=PMD)
    assert planned.option("cpu_shared_set") == ["1-6,9-14,17-22,25-30"]
    assert (planned.tuning.kernel_args, planned.tuning.scheduler_filters) == ((), ())


def test_the_operators_sets_stay_theirs():
    theirs = {SHARED_FILE: section("cpu_dedicated_set = 2-6,18-22", name="compute")}
    planned = plan(MACHINE, theirs, pmd_cpus=PMD, isolate_cpus=True)
    assert not planned.tuning.options
    assert argument(planned, "isolcpus") == cpuset.parse(f"2-6,18-22,{PMD}")


@pytest.mark.parametrize(
    ("overlay", "intent", "source"),
    [
        ("", {"cpu_dedicated_set": "6-7,22-23"}, "novatune_cpu_dedicated_set"),
        ("[compute]\ncpu_shared_set = 6-7,22-23", {}, f"{SHARED_FILE}:2"),
        ("[compute]\ncpu_shared_set = 6-7,22-23", {"cpu_dedicated_set": "2"}, f"{SHARED_FILE}:2"),
        ("[DEFAULT]\nvcpu_pin_set = 6-7,22-23", {}, "vcpu_pin_set"),
    ],
)
def test_a_given_set_with_polling_cpus_is_refused(overlay, intent, source):
    planned = plan(MACHINE, {SHARED_FILE: overlay}, pmd_cpus=7, **intent)
    message = planned.message("error", "pmd-cpus-taken")
    assert source in message
    assert message.endswith("Change that set to 6,22.")


@pytest.mark.parametrize(
    ("cpus", "code"),
    [
        ("7,99", "cpu-missing"),
        ("0,16", "cpu-zero-taken"),
        ("1-15", "reserved-cpus-too-many"),
        ("0x80", "variable-invalid"),
    ],
)
def test_what_cannot_poll_is_refused(cpus, code):
    assert "novatune_pmd_cpus" in plan(MACHINE, pmd_cpus=cpus).message("error", code)


def test_to_take_cpus_from_guests_is_staged():
    first = plan(MACHINE, dedicated_percent=100)
    pinned = replace(MACHINE, guests=(Domain(pins=("7", "23"), node=0),))
    staged = [
        plan(pinned, first.written, dedicated_percent=100, pmd_cpus=cpu).host.staged
        for cpu in (7, 6)
    ]
    assert staged == [True, False]
    assert plan(replace(MACHINE, guests=(Domain(),)), pmd_cpus=7, isolate_cpus=True).host.staged


@pytest.mark.parametrize(
    ("files", "variables", "said"),
    [
        (polling_on(7), {}, "Open vSwitch polls on 7"),
        (polling_on(8) | kollas_file("0x2"), {}, "will make it poll on 1"),
        ({}, {"enable_ovs_dpdk": "yes"}, "Kolla's default has Open vSwitch poll on 1"),
        (polling_on(8), {"enable_ovs_dpdk": "yes"}, None),
        ({}, {"enable_ovs_dpdk": "no"}, None),
    ],
)
def test_the_audit_holds_the_mask_against_the_sets(files, variables, said):
    planned = plan(replace(MACHINE, extra=files), {}, variables, audited=True, dedicated_percent=75)
    found = [finding.text for finding in planned.findings if finding.code == "pmd-cpus-taken"]
    assert [said in text for text in found] == ([True] if said else [])


def test_the_switch_is_adopted_with_its_isolation_like_a_ratio_and_ksm():
    conf = "[compute]\ncpu_shared_set = 2-5\ncpu_dedicated_set = 8-15\n"
    args = "isolcpus=managed_irq,domain,6-15 nohz_full=6-15 rcu_nocbs=6-15 irqaffinity=0-5"
    conf += "[DEFAULT]\ncpu_allocation_ratio = 6\n"
    extra = polling_on(6, 7) | {RUN: 1}
    fleet = Fleet({"cmp1": tuned(conf, args, guests=(PINNED,), extra=extra)})
    fleet.adopt()
    (text,) = fleet.files.values()
    assert yaml.safe_load(text) == {
        "novatune_cpu_shared_set": "2-5",
        "novatune_cpu_dedicated_set": "8-15",
        "novatune_pmd_cpus": "6-7",
        "novatune_isolate_cpus": True,
        "novatune_cpu_allocation_ratio": 6,
        "novatune_ksm": True,
    }


def test_verify_compares_the_switch(tmp_path):
    site = Site(tmp_path, {"pmd_cpus": "7,15"}).finish()
    assert site.differing() == {"pmd-cpus": "unknown"}
    site.write(polling_on(7, 15) | kollas_file("0x2"))
    assert "pmd_coremask = 0x8080" in site.checks()["pmd-cpus"].remedy
    site.write(kollas_file("0x8080"))
    assert site.differing() == {}
