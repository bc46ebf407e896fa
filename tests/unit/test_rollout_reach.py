"""A batch plans and asks about a few hosts, and about more only where those will not do."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from plugins.module_utils import file_batch
from plugins.plugin_utils.cloud.nova import NotFoundError, Nova
from plugins.plugin_utils.destinations.members import Member
from plugins.plugin_utils.destinations.roster import FIRST_LOOK, Fleet, namesakes, take_roll
from plugins.plugin_utils.glue.inventory import Inventory
from plugins.plugin_utils.host.context import PoolChoice
from plugins.plugin_utils.verbs.rollout import schedule
from plugins.plugin_utils.verbs.rollout.schedule import Slot
from tests.support import write_tree
from tests.support.rollout import cloud, refusal

OTHERS = [f"h{number:03}" for number in range(200)]
STAGED = {"takes": "reboot", "staged": True}


def large(ordinary_mb=65536, **about):
    sim = cloud()
    for name in ("b", *OTHERS):
        sim.host(name, ordinary_mb, **about)
    return sim


def test_a_host_goes_through_without_the_rest_of_a_large_cloud():
    sim = large()
    assert sim.roll() is None
    assert len(sim.planned) == 1 + FIRST_LOOK


def test_no_guest_is_refused_before_all_hosts_are_seen():
    sim = large(0)
    assert "too little ordinary memory: 201" in refusal(sim)
    sim.host(OTHERS[-1])
    assert (sim.roll(), sim.guests["web"].host) == (None, OTHERS[-1])


def test_a_finished_host_that_is_far_down_the_list_comes_before_one_that_is_due():
    sim = large(0)
    sim.host("b", **STAGED)
    sim.host(OTHERS[-1])
    assert (sim.roll(), sim.guests["web"].host) == (None, OTHERS[-1])


def test_the_host_that_was_finished_last_is_looked_at_first():
    sim = large(0, **STAGED)
    sim.finished = OTHERS[:100]
    sim.host(OTHERS[99])
    assert (sim.roll(), sim.guests["web"].host) == (None, OTHERS[99])
    assert len(sim.planned) <= 1 + 2 * FIRST_LOOK


def test_an_old_nova_gets_a_host_with_the_same_shared_set_wherever_that_is():
    sim = large(offer={"floating": frozenset({1}), "confines": True})
    sim.new_nova = False
    sim.host(OTHERS[-1])
    assert (sim.roll(), sim.guests["web"].host) == (None, OTHERS[-1])


@pytest.mark.parametrize(("refusing", "code"), [(7, None), (8, "guest-has-no-room")])
def test_eight_hosts_are_tried_though_fewer_were_looked_at(refusing, code):
    sim = large()
    sim.refusing = {"b", *OTHERS[: refusing - 1]}
    error = sim.roll()
    assert (error and error.code, len(sim.records)) == (code, 8)


def test_a_host_with_a_new_name_is_matched_among_all():
    before = [Member(name, name, None) for name in "abc"]

    def plan(names):
        """Both b and c now claim c's service."""
        service = None if "c" in names else "c"
        return {m.name: replace(m, service=service) for m in before if m.name in names}

    assert Fleet(take_roll(before, {}), plan)["b"].service is None


def test_hosts_that_share_a_short_name_are_namesakes():
    aliases = {"a": ("a", "node.one"), "b": ("b", "NODE.two"), "c": ("c",)}
    members = [Member(name, name, None, aliases=own) for name, own in aliases.items()]
    assert namesakes(members) == {"a": ["a", "b"], "b": ["a", "b"]}


@pytest.mark.parametrize(
    ("size", "writers"), [(100, range(25)), (1000, [0, 1, 2, 12, 22, 24]), (5000, [0, 1, 2, 24])]
)
def test_who_writes_the_files_that_take_a_plan_of_all_hosts(size, writers):
    notes = ["resumes at verify"] * 2 + [""] * 23
    batches = [[Slot(Member(OTHERS[n], None, None), note)] for n, note in enumerate(notes)]
    assert schedule.shared_writers(batches, size) == [OTHERS[n] for n in writers]


def inventory(selected, also=(), in_batch=True, **notes):
    written = {name: {"novatune_reserved_cpus": n} for n, name in enumerate([*OTHERS, "ctl"])}
    written["h150"]["novatune_cloud"] = "admin"
    written["h160"]["novatune_verify_skip"] = ["placement"]
    written["h170"]["novatune_state_dir"] = "/state"
    hostvars = type("HostVars", (dict,), {"raw_get": dict.get, "_loader": SimpleNamespace()})
    variables = {
        "hostvars": hostvars(written),
        "groups": {"all": list(written), "compute": OTHERS, "nova-scheduler": ["ctl", "h199"]},
        "ansible_inventory_sources": [],
        "ansible_play_batch": [selected],
        "__novatune_in_batch": in_batch,
        "__novatune_schedule": {"notes": file_batch.pack(notes)},
    }
    return Inventory(variables, also)


def test_a_batch_hears_what_any_host_says_for_the_whole_cloud():
    speakers = inventory("h005", in_batch=False).speakers()
    assert speakers == ["h000", "h150", "h160", "h170"]
    batch = inventory("h005", ["h007"], speakers=speakers, namesakes={"h007": ["h007", "h009"]})
    assert set(batch.planned_names) == {*speakers, "h005", "h007", "h009", "h199"}
    assert (batch.fleet_intent.cloud, batch.is_whole) == ("admin", False)


def test_a_batch_takes_its_turn_with_the_intent_of_all_hosts():
    digest = inventory("h005", in_batch=False).intent_digest()
    assert inventory("h005", speakers=[], namesakes={}, intent=digest).intent_digest() == digest


def test_a_batch_has_the_cpu_models_that_were_chosen_from_all_hosts():
    chosen = {"/GenuineIntel": PoolChoice("Westmere", "Westmere", False, "", False, None)}
    assert inventory("h005", cpu_pools=chosen).cpu_pools["/GenuineIntel"].model == "Westmere"
    assert inventory("h005", in_batch=False, cpu_pools=chosen).cpu_pools is None


def test_the_batch_of_a_scheduler_plans_all_hosts():
    assert inventory("h199", speakers=[], namesakes={}).is_whole


@pytest.mark.parametrize("link", ["a/nova.conf", "b"])
def test_a_symlink_among_the_hosts_files_is_found(tmp_path, link):
    write_tree(tmp_path, {"a/nova-compute.conf": ""})
    assert not file_batch.has_links(str(tmp_path), 2)
    assert not file_batch.has_links(str(tmp_path / "missing"), 2)
    (tmp_path / link).symlink_to("elsewhere")
    assert file_batch.has_links(str(tmp_path), 2)


@pytest.mark.parametrize(("hypervisor", "lists"), [("a.example", 0), ("other", 1)])
def test_all_hypervisors_are_listed_only_for_one_that_is_not_named_like_its_host(hypervisor, lists):
    names, paths = {"ab": "ab", "a": hypervisor}, []

    def request(_service, _method, path, _body):
        paths.append(path)
        if path.endswith("/allocations"):
            return {"allocations": {path.split("/")[2]: {"resources": {}}}}
        part = path.partition("pattern=")[2]
        found = [host for host, name in names.items() if part in name]
        if not found:
            raise NotFoundError(path)
        nodes = [{"id": f"{h}-id", "service": {"host": h}, "hypervisor_type": ""} for h in found]
        return {"hypervisors": nodes}

    assert list(Nova(request).allocations("a")) == ["a-id"]
    assert paths.count("/os-hypervisors/detail?") == lists
    assert Nova(request).allocations("unknown") == {}
