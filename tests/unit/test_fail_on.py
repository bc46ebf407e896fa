"""What novatune_plan_fail_on makes of a repository, with its guest lists and in a clone."""

from dataclasses import replace

import pytest

from plugins.plugin_utils.base.findings import Findings
from plugins.plugin_utils.fleet import writes
from plugins.plugin_utils.fleet.fail_on import judge
from plugins.plugin_utils.fleet.held_back import held_back, outdated_records
from plugins.plugin_utils.kolla.overlays import API_FILE
from plugins.plugin_utils.planner.locations import Locations
from plugins.plugin_utils.scheduler import rules
from plugins.plugin_utils.variables.fleet import parse_fleet_intent
from tests.support.guests import Domain
from tests.support.machines import Machine
from tests.support.pci import A100, GPUS
from tests.support.planning import HOST, OUR_FILE, plan
from tests.support.repository import VERSION, Repo
from tests.support.storage import mounted

WHERE = Locations("localhost", "/config", "/state", "/inventory")
BUSY = Machine(guests=(Domain(),)).saved_guests()
PINNED = {"dedicated_percent": 50, "isolate_cpus": True}


class Committed(Repo):
    def __init__(self, **options):
        super().__init__(**options)
        self.records = {}

    def configure(self, **intent):
        fleet = self.plan(**intent).fleet
        outdated = outdated_records(fleet, held_back(fleet, WHERE, [HOST]), self.records, [HOST])
        self.records = {name: text for name, text in (self.records | outdated).items() if text}
        for service in writes.SERVICES:
            for batch in writes.batches(service, self.plan(**intent).fleet, WHERE, [HOST]):
                self._write(*(edit for _, edit in batch.values()))

    def fails(self, *, clone, on=("stale", "staged"), **intent):
        guests, self.guests = self.guests, {} if clone else self.guests
        found = judge(self.plan(**intent).fleet, on, WHERE, [HOST], self.records)
        self.guests = guests
        self.said = " ".join(finding.text for finding in found)
        return {finding.code.removeprefix("plan-") for finding in found}


@pytest.mark.parametrize("clone", [False, True])
def test_changed_variables_are_stale_until_configure_has_run(clone):
    repo = Committed()
    for intent in (PINNED, PINNED | {"dedicated_percent": 100}):
        assert repo.fails(clone=clone, **intent) == ({"stale", "staged"} if clone else {"stale"})
        repo.configure(**intent)
        assert not repo.fails(clone=clone, **intent)
    assert "stale" in repo.fails(clone=clone)


@pytest.mark.parametrize("clone", [False, True])
def test_a_change_that_configure_has_staged_is_not_stale_and_another_is(clone):
    repo = Committed()
    empty, repo.guests = repo.guests, {HOST: BUSY}
    repo.configure(**PINNED)
    assert OUR_FILE not in repo.files
    repo.records = {name: text.replace("\n", "\r\n") for name, text in repo.records.items()}
    assert repo.fails(clone=clone, **PINNED) == {"staged"}
    assert repo.fails(clone=clone, dedicated_percent=100) == {"stale", "staged"}

    repo.guests = empty
    repo.configure(**PINNED)
    assert (repo.records, repo.fails(clone=clone, **PINNED)) == ({}, set())


@pytest.mark.parametrize("clone", [False, True])
def test_the_record_of_a_staged_change_that_was_taken_back_is_stale(clone):
    repo = Committed()
    repo.guests = {HOST: BUSY}
    repo.configure(**PINNED)
    assert repo.fails(clone=clone) == {"stale"}
    assert f"staged/{HOST}.diff" in repo.said
    repo.configure()
    assert not repo.fails(clone=clone)


@pytest.mark.parametrize("guests", [(), (Domain(node=0),)])
def test_a_filter_that_stays_or_goes_with_the_guests_is_not_stale_in_a_clone(guests):
    repo = Committed()
    repo.configure(dedicated_percent=50)
    del repo.files[OUR_FILE]
    repo.guests = {HOST: Machine(guests=guests).saved_guests()}
    repo.configure()
    assert ("NUMATopologyFilter" in str(repo.files)) == bool(guests)
    assert not repo.fails(clone=True)


def test_in_a_clone_a_change_of_the_boot_entry_alone_is_staged():
    assert Committed().fails(clone=True, kernel_args=["nosmt"]) == {"staged"}


@pytest.mark.parametrize("clone", [False, True])
@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        (OUR_FILE, "images_type = raw", "images_type = qcow2"),
        ("nova/nova-scheduler.conf", "NUMATopologyFilter", "PciPassthroughFilter"),
        (API_FILE, "a100", "other"),
        (rules.FILE, "0.99", "0.5"),
        (f"host_vars/{HOST}.yml", '"/var/lib/nova"', '"/srv/nova"'),
        (f"host_vars/{HOST}.yml", ":ro", ":rw"),
    ],
)
def test_an_edit_inside_any_of_our_blocks_is_stale(file, old, new, clone):
    survey = Machine(cores_per_node=4, cards=GPUS).survey()
    repo = Committed(survey=mounted(survey, managed=True) | {"scheduler_code": [VERSION]})
    intent = PINNED | {"local_storage": True, "external_scheduler": True}
    intent["pci_devices"] = [{"name": "a100", "id": A100}]
    repo.configure(**intent)
    assert not repo.fails(clone=clone, **intent)
    assert old in repo.files[file]
    repo.files[file] = repo.files[file].replace(old, new)
    assert repo.fails(clone=clone, on=["stale"], **intent) == {"stale"}
    assert file in repo.said


def test_a_line_of_the_operators_is_not_stale():
    repo = Committed()
    repo.configure(**PINNED)
    repo.files[OUR_FILE] = "[DEFAULT]\ndebug = true\n\n" + repo.files[OUR_FILE]
    assert not repo.fails(clone=True, **PINNED)


def test_a_warning_fails_only_where_that_is_asked_for_and_a_note_never():
    fleet = plan().fleet
    fleet.findings.note("dedicated-only", "A note.")
    assert not judge(fleet, ["warning"], WHERE, [HOST], {})
    fleet.hosts[HOST].findings.warning("core-split", "A warning.")
    assert not judge(fleet, ["stale", "staged"], WHERE, [HOST], {})
    assert not judge(fleet, ["warning"], WHERE, [], {})
    assert "core-split" in judge(fleet, ["warning"], WHERE, [HOST], {})[0].text


def test_a_record_goes_with_its_host_and_stays_outside_the_limit():
    fleet, saved = plan().fleet, {f"staged/{HOST}.diff": "x"}
    assert not outdated_records(fleet, {}, saved, [])
    assert outdated_records(replace(fleet, hosts={}), {}, saved, []) == dict.fromkeys(saved)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("Stale", ("stale",)),
        (["warning", "stale"], ("stale", "warning")),
        ('["stale", "staged"]', ("stale", "staged")),
        ("stale, staged", ("stale", "staged")),
        ("[]", ()),
        (None, ()),
        ("stael", None),
        (True, None),
        ({"stale": True}, None),
    ],
)
def test_the_spellings(value, words):
    findings = Findings("")
    intent = parse_fleet_intent({HOST: {"novatune_plan_fail_on": value}}, findings)
    assert (None if findings.errors else intent.plan_fail_on) == words
