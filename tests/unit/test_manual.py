"""The manual's links lead somewhere, and its examples work."""

import re
import textwrap
from collections import Counter

import pytest
import yaml

from plugins.plugin_utils.base.findings import Findings
from plugins.plugin_utils.fleet.plan import plan_fleet
from plugins.plugin_utils.host.surveys import dump
from plugins.plugin_utils.kolla.overlays import OverlayTree
from plugins.plugin_utils.planner.inputs import ExternalInputs, InventoryHost, Repository
from plugins.plugin_utils.planner.intent import is_setting
from plugins.plugin_utils.variables import fields
from plugins.plugin_utils.variables.yaml_traps import Traps
from plugins.plugin_utils.verbs.capacity import settings as capacity
from plugins.plugin_utils.verbs.nomad import settings as nomad
from plugins.plugin_utils.verbs.rebalance import settings as rebalance
from plugins.plugin_utils.verbs.rollout import settings as rollout
from plugins.plugin_utils.verbs.verify import settings as verify
from tests.support import CHECKOUT
from tests.support.cpu_models import Server
from tests.support.flavors import NONE_STRANDED
from tests.support.pci import GPUS

README = CHECKOUT / "README.md"
MANUAL = sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/**/*.md")])
# Not the hidden folders, which hold the tools.
PAGES = sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("[!.]*/**/*.md")])
SOURCE = [
    path
    for suffix in ("py", "yml", "toml", "j2")
    for folder in ("benchmarks", "inventory-example", "playbooks", "plugins", "roles", "scripts")
    for path in CHECKOUT.glob(f"{folder}/**/*.{suffix}")
]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)

# The examples' host has all that any of them asks for.
HOST = Server({0: 256, 1: 256}, cards=GPUS)
SURVEY, GUESTS = dump(HOST.survey()), HOST.saved_guests()


def short(path):
    return str(path.relative_to(CHECKOUT))


def prose(page):
    return FENCE.sub("", page.read_text())


def links(page):
    """Each as its file and its anchor."""
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    plain = (re.sub(r"\]\(.*?\)|[^\w -]", "", heading) for heading in headings)
    counts = Counter(heading.lower().replace(" ", "-") for heading in plain)
    return {f"{name}-{n}" if n else name for name, count in counts.items() for n in range(count)}


def exists(target, anchor):
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_link_leads_somewhere():
    broken = [
        f"{short(page)}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not exists(target, anchor)
    ]
    assert not broken


def test_every_page_that_the_source_names_exists():
    named = [
        (short(path), name, anchor)
        for path in (*SOURCE, *PAGES, CHECKOUT / "Makefile", CHECKOUT / "galaxy.yml")
        for name, anchor in re.findall(r"\b(docs/[\w/-]+\.md)#?([\w-]*)", path.read_text())
    ]
    assert named
    assert not [place for place in named if not exists(CHECKOUT / place[1], place[2])]


def test_every_page_can_be_reached_from_the_readme():
    reached = [README]
    for page in reached:
        linked = {target for target, _ in links(page) if target in MANUAL}
        reached.extend(linked.difference(reached))
    assert not [short(page) for page in MANUAL if page not in reached]


def test_every_variable_and_playbook_that_a_page_names_exists():
    source = "".join(path.read_text() for path in SOURCE if path.suffix != ".toml")
    variables = set(re.findall(r"\bnovatune_\w+", source))
    parts = ("playbooks/*.yml", "roles/*", "plugins/modules/*.py")
    runnable = {path.stem for part in parts for path in CHECKOUT.glob(part)}
    unknown = []
    for page in MANUAL:
        # What ends in _, as in novatune_rollout_*, is a prefix.
        for name in re.findall(r"(?<![\w/-])novatune_[a-z_]*[a-z]\b", page.read_text()):
            unknown += [] if name in variables else [f"{short(page)}: {name}"]
        for name in re.findall(r"\bnovatune\.compute\.([a-z_]+)", page.read_text()):
            unknown += [] if name in runnable else [f"{short(page)}: {name}"]
    assert not unknown


def blocks():
    for page in MANUAL:
        text = page.read_text()
        for found in FENCE.finditer(text):
            line = text.count("\n", 0, found.start()) + 1
            yield f"{short(page)}:{line}", found[1], textwrap.dedent(found[2])


EXAMPLES = {place: text for place, language, text in blocks() if language in ("yaml", "yml")}


def test_no_example_hides_from_the_test_in_a_block_of_another_language():
    first_line = re.compile(r"(#.*\n)*novatune_\w+:\s")
    assert not [p for p, _, text in blocks() if p not in EXAMPLES and first_line.match(text)]


@pytest.mark.parametrize("place", EXAMPLES)
def test_an_example_works(place):
    assert not faults(EXAMPLES[place])


@pytest.mark.parametrize(
    ("example", "fault"),
    [
        ("novatune_nestde: true", "Did you mean novatune_nested?"),
        ("novatune_hugepages: [{size: 1G, pages: 900}]", "do not fit"),
        ("novatune_hugepages: [{size: 1G, pages: 1:32}]", "YAML reads as the number 92"),
        ("novatune_flavors: [{name: a, vcpus: 1}]", "ram"),
        ("novatune_rollout_batch: many", "novatune_rollout_batch is 'many'"),
        ("novatune_allow_reboot: perhaps", "novatune_allow_reboot is 'perhaps'"),
        ("novatune_verify_skip: [placment]", "placment"),
        ("novatune_nomad_tokn: a", "Did you mean novatune_nomad_token?"),
        ("- {hosts: compute, vars: {novatune_capacity_min: few}}", "novatune_capacity_min"),
        ("all: {hosts: {cmp1: {novatune_nested: perhaps}}}", "novatune_nested"),
    ],
)
def test_a_wrong_example_would_fail(example, fault):
    assert fault in " ".join(faults(example))


def faults(example):
    findings, traps = Findings(""), Traps({"example": example})
    rendered = re.sub(r"\{\{ vault_\w+ }}", "a-secret", example)
    for written in sets_of_variables(list(yaml.safe_load_all(rendered))):
        variables = {k: traps.checked(k, v, "cmp1", ()) for k, v in written.items()}
        parse_for_the_optional_roles(variables, findings)
        findings.items.extend(findings_of_the_plan(variables))
    return [error.message for error in findings.errors]


def sets_of_variables(node):
    """They stand at the top of a file of variables, and deeper in an inventory or a play."""
    if isinstance(node, dict):
        if ours := {k: v for k, v in node.items() if str(k).lower().startswith("novatune_")}:
            yield ours
        node = [value for key, value in node.items() if key not in ours]
    for item in node if isinstance(node, list) else ():
        yield from sets_of_variables(item)


def parse_for_the_optional_roles(variables, findings):
    for role in (capacity, nomad, rebalance, rollout, verify):
        keys = [*role.CONVERTERS, *(nomad.HOST_KEYS if role is nomad else ())]
        own = [name for name in variables if name.startswith(role.PREFIX)]
        fields.check_names(own, keys, findings, prefix=role.PREFIX)
        if own:
            role.parse(variables, findings)
    rollout.consents(variables, findings)
    rebalance.consents(variables, findings)


def findings_of_the_plan(variables):
    host = InventoryHost("cmp1", {k: v for k, v in variables.items() if is_setting(k)})
    repository = Repository(
        {"cmp1": SURVEY},
        OverlayTree({}),
        guests={"cmp1": GUESTS},
        external=ExternalInputs(version="0" * 12),
        flavors=NONE_STRANDED,
    )
    plan = plan_fleet([host], [InventoryHost("ctl1", {})], repository)
    return [*plan.hosts["cmp1"].findings.items, *plan.findings.items]
