"""Whatever a hand or a merge does to a saved file, the result is a finding and never a crash."""

import copy
import json
import random
from dataclasses import replace

import pytest

from plugins.plugin_utils.glue.templates import report_templates
from plugins.plugin_utils.host.surveys import dump
from plugins.plugin_utils.report import document, page, text
from tests.support.guests import Domain
from tests.support.machines import Machine
from tests.support.planning import HOST, plan

MACHINE = Machine({0: 64, 1: 64}, 4, osds=1, guests=(Domain(),))
INTENT = {
    "reserved_memory_mb": "auto",
    "dedicated_percent": 50,
    "hugepages": [{"size": "1G", "pages": "auto"}],
    "isolate_cpus": True,
    "nested": True,
    "flavors": [{"name": "one", "vcpus": 1, "ram": 1024}],
}
WRONG = [None, True, -1, 0, 1e400, 10**30, "", "x", "0-99999999999", [], [[]], ["x"], {}, {"x": 1}]


def places(value, path=()):
    children = (
        value if isinstance(value, dict) else [0] if isinstance(value, list) and value else []
    )
    for key in children:
        yield (*path, key)
        yield from places(value[key], (*path, key))


def damaged(original):
    rng = random.Random(0)
    for *parents, last in places(original):
        for wrong in rng.sample(WRONG, 3):
            part = changed = copy.deepcopy(original)
            for key in parents:
                part = part[key]
            part[last] = wrong
            yield (*parents, last, wrong), json.dumps(changed)


@pytest.mark.parametrize(
    ("folder", "original"),
    [("surveys", MACHINE.survey()), ("guests", json.loads(MACHINE.saved_guests()))],
    ids=["survey", "guests"],
)
def test_a_wrong_value_anywhere(folder, original):
    crashes, templates = [], report_templates()
    for change, saved in damaged(original):
        try:
            fleet = plan(MACHINE, audited=True, given={folder: {HOST: saved}}, **INTENT).fleet
            if len(saved) % 4 == 0:  # The page is slow to make.
                page.report_html(fleet, templates)
            assert text.summary(fleet, [HOST])
            assert document.plan_json(fleet)
        except Exception as error:
            crashes.append((change, repr(error)))
    assert not crashes, "\n".join(map(str, crashes))


def test_a_survey_cut_anywhere_is_refused_by_name():
    saved = dump(MACHINE.survey())
    for length in range(0, len(saved) - 1, 97):
        planned = plan(given={"surveys": {HOST: saved[:length]}})
        assert f"survey/{HOST}.json is damaged" in planned.message("error", "survey-invalid")


@pytest.mark.parametrize(
    "resave",
    [
        lambda saved: "\ufeff" + saved,
        lambda saved: saved.replace("\n", "\r\n"),
        lambda saved: saved.replace("  ", "\t").rstrip(),
        lambda saved: json.dumps(json.loads(saved, parse_int=float), sort_keys=True),
    ],
)
def test_a_survey_saved_by_another_program_gives_the_same_plan(resave):
    machine = replace(MACHINE, guests=())
    given = {"surveys": {HOST: resave(dump(machine.survey()))}}
    assert plan(machine, given=given, **INTENT).document == plan(machine, **INTENT).document


@pytest.mark.parametrize(
    ("path", "wrong"),
    [
        ("processor.vendor", {}),
        ("cpus.cores", [""]),
        ("nesting.running", "x"),
        ("ceph_osds", 1e400),
    ],
)
def test_a_value_of_the_wrong_type_is_damage(path, wrong):
    part = survey = MACHINE.survey()
    *parents, last = path.split(".")
    for key in parents:
        part = part[key]
    part[last] = wrong
    assert plan(survey).codes("error") == {"survey-invalid"}


@pytest.mark.parametrize("wrong", ["", {}, None])
def test_a_damaged_list_is_never_an_empty_host(wrong):
    saved = json.dumps(json.loads(MACHINE.saved_guests()) | {"guests": wrong})
    assert plan(MACHINE, given={"guests": {HOST: saved}}, **INTENT).host.status == "staged"
