"""The host and Kolla's files change at different moments, and one may never follow."""

import json
from dataclasses import replace

import pytest

from plugins.module_utils.boot.job import set_kernel_args
from plugins.module_utils.boot.record import PATH as RECORD
from plugins.module_utils.hardware.deployed import PATH as DEPLOYED
from plugins.module_utils.host import HostError
from plugins.plugin_utils.destinations.members import members
from plugins.plugin_utils.fleet import work, writes
from plugins.plugin_utils.fleet.plan import plan_fleet
from plugins.plugin_utils.host.surveys import dump
from plugins.plugin_utils.kolla.overlays import SCHEDULER_FILE, OverlayTree, compute_file
from plugins.plugin_utils.planner.inputs import InventoryHost, Repository
from plugins.plugin_utils.planner.locations import Locations
from tests.support.guests import Domain
from tests.support.hosts import FakeHost
from tests.support.machines import GIB, Machine
from tests.support.planning import HOST, OUR_FILE, SHARED_FILE, plan, section
from tests.support.site import Site

SMALL = Machine({0: 32, 1: 32}, 4)
SETS = {"cpu_shared_set": "1-3,9-11", "cpu_dedicated_set": "5-7,13-15"}
PINNED = plan(SMALL, **SETS)
BLOCK, SCHEDULER = PINNED.tuning.edit.after, PINNED.scheduler_text


def written_by(planned):
    """Which of `tune` and `configure` would write something."""
    batches = writes.batches(writes.COMPUTE, planned.fleet, Locations("", "", ""), [HOST])
    jobs = work.host_jobs(planned.fleet, [HOST])["jobs"]
    return [verb for verb, found in (("tune", jobs), ("configure", any(batches))) if found]


@pytest.mark.parametrize("argument", ["nosmt", "maxcpus=4"])
@pytest.mark.parametrize(
    ("deployed", "overlay"),
    [(BLOCK, BLOCK), (BLOCK, None), ("[DEFAULT]", BLOCK), ("[DEFAULT]\nvcpu_pin_set = 2-15", None)],
)
def test_an_argument_that_takes_cpus_waits_until_nova_has_let_go_of_them(
    argument, deployed, overlay
):
    machine = replace(SMALL, extra={DEPLOYED: deployed})
    planned = plan(machine, {OUR_FILE: overlay}, kernel_args=[argument])
    assert argument in planned.message("warning", "change-waits")
    assert written_by(planned) == (["configure"] if overlay else [])
    assert "Run configure, deploy Nova" in members(planned.fleet, {}, [HOST])[HOST].refusal

    deployed_since = plan(replace(SMALL, extra={DEPLOYED: "[DEFAULT]"}), kernel_args=[argument])
    assert (deployed_since.codes("warning"), written_by(deployed_since)) == (set(), ["tune"])


def test_sets_wait_until_such_an_argument_has_left_the_boot_entry():
    pending = {RECORD: json.dumps({"args": ["nosmt"], "replacing": None})}
    planned = plan(replace(SMALL, extra=pending), **SETS)
    assert "nosmt is still in its boot entry" in planned.message("warning", "change-waits")
    assert written_by(planned) == ["tune"]


@pytest.mark.parametrize(
    "theirs",
    [
        section("cpu_shared_set = {{ ansible_facts.cpus }}", name="compute"),
        section("reserved_host_cpus = 8", name="DEFAULT"),
    ],
)
def test_an_argument_that_the_operators_own_options_may_not_survive_is_refused(theirs):
    planned = plan(SMALL, {SHARED_FILE: theirs}, kernel_args=["nosmt"])
    assert planned.codes("error") == {"topology-changing"}


def test_nesting_stays_while_the_deployed_nova_demands_it():
    deployed = {DEPLOYED: section("cpu_model_extra_flags = +vmx", name="libvirt")}
    planned = plan(replace(SMALL, extra=deployed), nested=False)
    assert "Deploy Nova without it first" in planned.message("error", "nesting-required")


@pytest.mark.parametrize(
    ("old", "new", "order"),
    [
        ((8, 0), (12, 4), "if Nova is deployed before the reboot"),
        ((12, 4), (8, 0), "if it reboots before Nova is deployed"),
        ((8, 0), (12, 0), None),
    ],
)
def test_pages_that_suffice_before_and_after_must_suffice_in_between(old, new, order):
    def intent(pages, kept):
        return [{"size": "1G", "pages": {0: pages}, "host_pages": {0: kept}}]

    first = plan(SMALL, hugepages=intent(*old))
    args = first.tuning.kernel_args
    files = {RECORD: json.dumps({"args": args, "replacing": None})}
    files[DEPLOYED] = first.tuning.edit.new_body
    guest = Domain(mb=8192, node=0, page_kb=GIB)
    machine = replace(
        SMALL, cmdline=" ".join(args), pools={(0, GIB): old[0]}, extra=files, guests=(guest,)
    )
    planned = plan(machine, first.written, hugepages=intent(*new))
    assert planned.host.staged == bool(order)
    if order:
        words = f"{order}, node 0 would have 4 pages of 1G where guests use 8"
        assert words in planned.message("warning", "host-staged")


class TestTheFilter:
    """Hosts a and b were pinned, and no intent is left."""

    def stays(self, machine=SMALL, overlay=None, names="ab", surveyed="ab", left_out=""):
        overlays = {SCHEDULER_FILE: SCHEDULER} | ({compute_file("b"): overlay} if overlay else {})
        machines = dict(zip(names, (SMALL, machine), strict=True))
        repository = Repository(
            {name: dump(each.survey()) for name, each in machines.items()},
            OverlayTree(overlays),
            guests={name: each.saved_guests() for name, each in machines.items()},
            surveyed=list(surveyed),
            left_out=list(left_out),
        )
        fleet = plan_fleet([InventoryHost(name, {}) for name in names], [], repository)
        assert [host.status for host in fleet.hosts.values()] == ["ok", "ok"]
        return "NUMATopologyFilter" in (fleet.scheduler.edit.after or "")

    def test_goes_once_nothing_needs_it(self):
        assert not self.stays(overlay=BLOCK)

    def test_stays_while_a_host_outside_the_limit_has_its_block(self):
        assert self.stays(overlay=BLOCK, left_out="b")

    def test_stays_until_the_removal_is_deployed(self):
        assert self.stays(replace(SMALL, extra={DEPLOYED: BLOCK}))

    def test_stays_until_the_pages_are_gone(self):
        assert self.stays(replace(SMALL, pools={(0, GIB): 4}))

    def test_stays_for_a_guest_that_is_bound_to_a_node(self):
        assert self.stays(replace(SMALL, guests=(Domain(node=0),)))

    def test_stays_after_a_rename(self):
        assert self.stays(overlay=BLOCK, names="ac", surveyed="abc")


def test_the_host_notices_sets_that_were_deployed_after_the_survey(tmp_path):
    fake = FakeHost(tmp_path, SMALL, files={DEPLOYED: BLOCK})
    with pytest.raises(HostError, match="nosmt takes CPUs away"):
        set_kernel_args(fake.host(), ["nosmt"], surveyed_args=[], surveyed_empty=True)
    assert "nosmt" not in fake.next_boot
    fake.write({DEPLOYED: "[DEFAULT]\nvcpu_pin_set =\n"})
    set_kernel_args(fake.host(), ["nosmt"], surveyed_args=[], surveyed_empty=True)
    assert "nosmt" in fake.next_boot


def test_a_staged_host_that_waits_is_not_sent_to_configure_which_writes_nothing():
    machine = replace(SMALL, extra={DEPLOYED: BLOCK}, guests=(Domain(),))
    planned = plan(machine, {OUR_FILE: BLOCK}, kernel_args=["nosmt"])
    assert written_by(planned) == []
    assert "Leave that argument out" in members(planned.fleet, {}, [HOST])[HOST].refusal


def test_verify_does_not_ask_for_the_half_that_waits(tmp_path):
    site = Site(tmp_path, SETS).finish()
    site.survey()
    site.intent = {"kernel_args": ["nosmt"]}
    checks = site.checks()
    assert checks["boot-entry"].remedy.startswith("The host is not tuned yet, because nosmt")
    assert checks["nova-conf"].remedy.endswith("Run configure, and deploy Nova.")

    site.finish()
    site.write({"/proc/cmdline": SMALL.cmdline})
    site.survey()
    site.intent = SETS
    assert "nosmt is still in its boot entry" in site.checks()["nova-conf"].remedy


def test_a_limit_on_memory_must_leave_the_reserve_that_nova_has():
    reserve = section("reserved_host_memory_mb = 24576", name="DEFAULT")
    machine = replace(SMALL, extra={DEPLOYED: reserve})
    assert plan(machine, kernel_args=["mem=16G"]).host.waits == "tune"
    refused = plan(machine, {SHARED_FILE: reserve}, kernel_args=["mem=16G"])
    assert "mem=16G" in refused.message("error", "topology-changing")
    assert plan(machine, {SHARED_FILE: reserve}, kernel_args=["mem=48G"]).host.approved


def test_threads_that_were_switched_on_under_nosmt_go_again_at_the_next_boot():
    machine = replace(SMALL, cmdline=f"{SMALL.cmdline} nosmt")
    assert "nosmt would take away" in plan(machine, **SETS).message("error", "topology-changing")
    assert plan(replace(machine, threads=1), dedicated_percent=50).host.approved
