import re

import pytest

from plugins.plugin_utils.base.findings import Findings
from plugins.plugin_utils.planner.intent import RESULTS, is_setting
from plugins.plugin_utils.variables import fields
from plugins.plugin_utils.verbs.capacity import settings as capacity
from plugins.plugin_utils.verbs.nomad import policies, targets
from plugins.plugin_utils.verbs.nomad import settings as nomad
from tests.support import CHECKOUT
from tests.support.variables_page import options

NOMAD_KEYS = [*nomad.CONVERTERS, *nomad.HOST_KEYS]


@pytest.mark.parametrize(
    ("role", "module", "keys", "defaults"),
    [
        ("nomad_autoscaler", nomad, NOMAD_KEYS, vars(nomad.Settings())),
        (
            "capacity",
            capacity,
            capacity.CONVERTERS,
            vars(capacity.Settings()) | vars(capacity.Policy()),
        ),
    ],
)
def test_the_spec_and_the_parser_agree(role, module, keys, defaults):
    spec = options(role)
    assert set(spec) == {module.PREFIX + key for key in keys}
    for key in module.CONVERTERS:
        assert spec[module.PREFIX + key].get("default") == (defaults[key] or None)
    assert not any(map(is_setting, spec)), "the planner would render it"


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("novatune_nomad_tokn", "Did you mean novatune_nomad_token?"),
        ("novatune_nomda_node_class", "Did you mean novatune_nomad_node_class?"),
        ("Novatune_nomad_token", "Did you mean novatune_nomad_token?"),
        ("novatune_nomad_version", "Did you mean novatune_nomad_autoscaler_version?"),
        ("novatune_nomad_skip_verify", "See docs/reference/variables.md."),
    ],
)
def test_an_unknown_name_is_an_error(name, remedy):
    findings = Findings("nomad1")
    fields.check_names([name], NOMAD_KEYS, findings, prefix=nomad.PREFIX)
    assert [error.text[-len(remedy) :] for error in findings.errors] == [remedy]


@pytest.mark.parametrize("own", [nomad, capacity])
def test_no_variable_of_the_collection_is_taken_for_a_slip(own):
    names = [name for role in (CHECKOUT / "roles").iterdir() for name in options_of(role.name)]
    keys = NOMAD_KEYS if own is nomad else own.CONVERTERS
    findings = Findings("")
    fields.check_names([*names, *RESULTS], keys, findings, prefix=own.PREFIX)
    assert not findings.errors


def options_of(role):
    text = (CHECKOUT / f"roles/{role}/meta/argument_specs.yml").read_text()
    return re.findall(r"^ +(novatune_\w+):$", text, re.MULTILINE)


def test_the_manual_names_every_key():
    keys = {*policies.CLUSTER_KEYS, *policies.JOB_KEYS, *policies.CHECK_KEYS}
    for target in targets.TARGETS.values():
        keys |= {*target.agent_keys, *target.policy_keys}
    assert keys <= set(
        re.findall(r"`(\w+)`", (CHECKOUT / "docs/reference/autoscaling.md").read_text())
    )


def test_nothing_else_depends_on_them():
    plugins = CHECKOUT / "plugins"
    for path in plugins.rglob("*.py"):
        if not re.search("nomad|capacity", str(path.relative_to(plugins))):
            imports = re.findall(r"^from \..*", path.read_text(), re.MULTILINE)
            assert not re.search(r"\.(nomad|capacity)", "\n".join(imports)), path
