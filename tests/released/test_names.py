"""Each name that a release has made public still exists."""

import re

import pytest

from plugins.plugin_utils.base.findings import Findings
from plugins.plugin_utils.fleet.plan import plan_fleet
from plugins.plugin_utils.kolla.overlays import OverlayTree
from plugins.plugin_utils.planner.inputs import InventoryHost, Repository
from plugins.plugin_utils.planner.locations import find_locations
from plugins.plugin_utils.verbs.capacity import settings as capacity
from plugins.plugin_utils.verbs.nomad import settings as nomad
from plugins.plugin_utils.verbs.rollout import settings as rollout
from plugins.plugin_utils.verbs.verify import settings as verify
from tests.released import names
from tests.released.replay import MOMENTS, Moment, as_of_then, recorded
from tests.support import CHECKOUT

PARSERS = {
    "capacity": capacity.parse,
    "nomad_autoscaler": nomad.parse,
    "rollout": lambda *given: (rollout.parse(*given), rollout.consents(*given)),
    "verify": verify.parse,
}
RELEASES = recorded("names")


@pytest.fixture(params=RELEASES.values(), ids=list(RELEASES))
def then(request):
    return request.param


def values(variables, kind):
    return {name: about[kind] for name, about in variables.items() if kind in about}


def parsed(role, variables):
    findings = Findings("")
    settings = PARSERS[role](variables, findings)
    assert not findings.errors
    return settings


def test_playbooks(then):
    assert set(then["playbooks"]) <= {path.stem for path in CHECKOUT.glob("playbooks/*.yml")}


def test_roles_with_their_entry_points_and_results(then):
    for role, entries in then["roles"].items():
        assert set(entries) <= {path.stem for path in CHECKOUT.glob(f"roles/{role}/tasks/*.yml")}
    for role, results in then["results"].items():
        assert set(results) <= set(names.results(role))


def test_variables_are_specified_with_their_defaults(then):
    for role, variables in then["variables"].items():
        today = {name: spec.get("default") for name, spec in names.variables(role).items()}
        defaults = dict.fromkeys(variables) | values(variables, "default")
        assert as_of_then(today, defaults) == defaults


def test_the_planner_accepts_its_variables(then):
    examples = values(then["variables"]["plan"] | then["variables"]["survey"], "example")
    host = InventoryHost("cmp1", examples)
    plan = plan_fleet([host], [host], Repository({}, OverlayTree({})))
    findings = [*plan.hosts["cmp1"].findings.items, *plan.findings.items]
    assert not [f.message for f in findings if f.code in ("variable-unknown", "variable-invalid")]


def test_the_planner_takes_an_unset_variable_for_its_default(then):
    defaults = values(then["variables"]["plan"], "default")
    assert find_locations({"cmp1": defaults}, "/") == find_locations({"cmp1": {}}, "/")
    for moment in MOMENTS.values():
        settings = moment.given["settings"]
        # What holds for the whole cloud may be set on another host.
        unset = {k: v for k, v in defaults.items() if not any(k in s for s in settings.values())}
        spelt_out = {host: own | unset for host, own in settings.items()}
        explicit = Moment(moment.given | {"settings": spelt_out}, moment.then)
        assert (explicit.writes(), explicit.jobs()) == (moment.writes(), moment.jobs())


@pytest.mark.parametrize("role", PARSERS)
def test_a_role_reads_its_variables(then, role):
    variables = then["variables"][role]
    assert parsed(role, values(variables, "default")) == parsed(role, {})
    examples = values(variables, "example")
    whole = parsed(role, examples)
    for name in examples:
        without = PARSERS[role](examples | {name: None}, Findings(""))
        assert without != whole or name in names.tasks(role), f"{name} has no effect"


def test_modules_with_their_options_and_return_values(then):
    for name, module in then["modules"].items():
        today = names.module(name)
        for option, about in today["options"].items():
            former = module["options"].get(option)
            assert former or not about["required"], f"{name} now requires {option}"
            if former and "choices" in about:
                assert "choices" in former, f"{name} now limits {option}"
                about["choices"] = [c for c in former["choices"] if c in about["choices"]]
        assert as_of_then(today, module) == module


def test_finding_codes(then):
    """test_docs.py holds that page to the source."""
    (page,) = CHECKOUT.glob("docs/**/findings.md")
    assert set(then["finding_codes"]) <= set(re.findall(r"(?m)^\| `(.+?)` \|", page.read_text()))


def test_the_checks_of_verify_can_be_skipped_by_name(then):
    assert list(parsed("verify", {"novatune_verify_skip": then["checks"]}).skip) == then["checks"]


def test_the_scheduler_plugins_options_and_classes(then):
    assert as_of_then(names.scheduler(), then["scheduler"]) == then["scheduler"]
