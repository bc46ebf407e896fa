import random

import pytest

from plugins.plugin_utils.fleet.plan import plan_fleet
from plugins.plugin_utils.host.surveys import dump
from plugins.plugin_utils.kolla import block
from plugins.plugin_utils.kolla.overlays import OverlayTree
from plugins.plugin_utils.planner.inputs import InventoryHost, Repository
from tests.support.machines import Machine
from tests.support.planning import OUR_FILE, SHARED_FILE, plan

BLOCK = f"{block.BEGIN}\n[DEFAULT]\nreserved_host_memory_mb = 65536\n{block.END}\n"


def configured(text):
    return plan(None, {OUR_FILE: text}, reserved_memory_mb=65536)


def test_the_operators_bytes_come_back_when_the_block_goes():
    rng = random.Random(0)
    for _ in range(500):
        newline = rng.choice(["\n", "\r\n"])
        outside = "".join(rng.choices(["a = 1", newline, newline, " ", "# é"], k=rng.randrange(6)))
        text = block.join(outside, "[s]\nk = 1\n")
        assert text.startswith(outside)
        assert block.split(text)[:2] == (outside, "[s]\nk = 1\n")


def test_line_ends_follow_the_file():
    assert configured("[a]\r\n").written[OUR_FILE] == f"[a]\n\n{BLOCK}".replace("\n", "\r\n")


def test_taking_the_intent_away_takes_the_block_and_a_file_that_has_nothing_else():
    assert plan(None, {OUR_FILE: f"[a]\n\n{BLOCK}"}).written[OUR_FILE] == "[a]\n"
    assert plan(None, {OUR_FILE: BLOCK}).written[OUR_FILE] is None


def test_the_block_moves_behind_what_was_added_after_it():
    assert (
        configured(f"[a]\n\n{BLOCK}[b]\nk = 1\n").written[OUR_FILE] == f"[a]\n[b]\nk = 1\n\n{BLOCK}"
    )


def test_a_closing_tag_does_not_swallow_the_marker():
    assert not configured("[a]\nk = {% if true %}1{% endif %}\n").refused


@pytest.mark.parametrize(
    "text",
    [
        f"[a]\n{BLOCK}debug = true\n",
        "[a]\nk = {% if true %}1{% endif -%}\n",
        BLOCK + BLOCK,
        f"{block.BEGIN}\n[a]\n",
        f"[a]\n{block.END}\n",
        BLOCK.rstrip() + "debug = true\n",
        f"[a]\nk = 1{BLOCK}",
    ],
)
def test_what_would_cost_the_operator_a_line_is_refused(text):
    assert OUR_FILE in configured(text).message("error", "overlay-block-damaged")


def test_what_clashes_with_cpu_sets_is_switched_off_and_reported():
    theirs = {SHARED_FILE: "[DEFAULT]\nreserved_host_cpus = 4\nvcpu_pin_set = 0-30\n"}
    planned = plan(None, theirs, dedicated_percent=50)
    assert "reserved_host_cpus = 0\nvcpu_pin_set =\n" in planned.written[OUR_FILE]
    message = planned.message("note", "overlay-neutralised")
    assert f"{SHARED_FILE}:2 has reserved_host_cpus = 4" in message
    assert f"{SHARED_FILE}:3 has vcpu_pin_set = 0-30" in message


def test_a_value_of_ours_that_could_lose_is_refused():
    planned = plan(None, {"nova.conf": "[COMPUTE]\ncpu_shared_set = 1\n"}, dedicated_percent=50)
    assert "nova.conf:2" in planned.message("error", "overlay-overrides-ours")


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("[compute]\ncpu_shared_set = 2-31 # guests", "nova-option-invalid"),
        ("[compute]\ncpu_shared_set = 1,^1", "nova-option-invalid"),
        ("[compute]\ncpu_shared_set = 2-99", "cpu-missing"),
        ("[compute]\ncpu_shared_set = 2-4\ncpu_dedicated_set = 4-6", "cpu-sets-overlap"),
        ("[DEFAULT]\nvcpu_pin_set = 2\n[compute]\ncpu_dedicated_set = 4", "nova-options-clash"),
        ("[DEFAULT]\nreserved_host_cpus = 2\n[compute]\ncpu_shared_set = 4", "nova-options-clash"),
        ("[DEFAULT]\nreserved_host_cpus = two", "nova-option-invalid"),
        ("[DEFAULT]\nreserved_huge_pages =", "nova-option-invalid"),
        ("[DEFAULT]\nnonsense", "overlay-invalid"),
    ],
)
def test_a_fault_of_the_operators_refuses_a_host_only_if_we_deploy_to_its_nova(text, code):
    assert f"{SHARED_FILE}:" in plan(None, {SHARED_FILE: text}, reserved_memory_mb="auto").message(
        "error", code
    )
    assert not plan(None, {SHARED_FILE: text}, nested=True, transparent_hugepages="never").refused


def fleet(names, **repository):
    hosts = [InventoryHost(name, {"novatune_reserved_cpus": 2}) for name in names]
    repository.setdefault("surveys", dict.fromkeys(names, dump(Machine().survey())))
    planned = plan_fleet(hosts, [], Repository(tree=OverlayTree({}), **repository))
    return {
        name: [error.code for error in host.findings.errors] for name, host in planned.hosts.items()
    }


def test_hosts_that_share_an_overlay_through_a_link_are_refused():
    targets = {
        f"nova/{name}/nova-compute.conf": target for name, target in zip("abc", "xxy", strict=True)
    }
    assert fleet("abc", targets=targets) == {
        "a": ["overlay-shared"],
        "b": ["overlay-shared"],
        "c": [],
    }


def test_a_name_cannot_lead_out_of_its_folder():
    assert fleet(["..", "a/b", "Cmp1.example.test"]) == {
        "..": ["host-name-invalid"],
        "a/b": ["host-name-invalid"],
        "Cmp1.example.test": [],
    }


def test_a_survey_must_be_there_and_whole():
    surveys = {"b": "{", "c": '{"format": 99}', "d": "[]"}
    assert fleet("abcd", surveys=surveys) == {"a": ["survey-missing"]} | {
        n: ["survey-invalid"] for n in "bcd"
    }


@pytest.mark.parametrize(
    "key", ["reserved_host_memory_mb", "reserved_host_cpus", "vcpu_pin_set", "reserved_huge_pages"]
)
def test_a_secret_on_an_indented_line_reaches_no_message(key):
    theirs = {SHARED_FILE: f"[DEFAULT]\n{key} = 4\n transport_url = rabbit://u:hunter2@h\n"}
    findings = plan(None, theirs, reserved_memory_mb="auto").findings
    assert "the indented line" in str(findings)
    assert "hunter2" not in str(findings)
