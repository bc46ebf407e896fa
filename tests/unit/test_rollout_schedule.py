import json
import os
import re
import subprocess
import sys
import threading
from dataclasses import replace
from types import SimpleNamespace

import pytest
import yaml

from plugins.module_utils import file_batch
from plugins.plugin_utils.base.findings import Findings
from plugins.plugin_utils.cloud import mark
from plugins.plugin_utils.cloud.mark import Mark
from plugins.plugin_utils.cloud.nova import Nova, Service
from plugins.plugin_utils.destinations import members
from plugins.plugin_utils.destinations.members import Member
from plugins.plugin_utils.glue import progress, runs
from plugins.plugin_utils.host.guests import Census
from plugins.plugin_utils.verbs.rollout import schedule, settings
from plugins.plugin_utils.verbs.rollout.schedule import Candidate
from tests.support import CHECKOUT
from tests.support.guests import Domain
from tests.support.machines import GIB, Machine
from tests.support.planning import HOST, plan
from tests.support.rollout import SETTINGS
from tests.support.variables_page import options

ALL_ALLOWED = replace(SETTINGS, allow_ceph=True, allow_control=True)


def candidate(name, guests=0, own=ALL_ALLOWED, **about):
    about = {"takes": "reboot", "census": Census((None,) * guests)} | about
    return Candidate(Member(name, name, None, **about), own)


def scheduled(*candidates, size=1, **reasons):
    names, found = [c.member.name for c in candidates], []
    services = {n: Service(n, n, enabled=n not in reasons, reason=reasons.get(n)) for n in names}
    batches = schedule.schedule(candidates, services, size, found)
    order = [" ".join(slot.member.name for slot in batch) for batch in batches]
    return order, [(finding.severity, finding.code) for finding in found]


def test_the_order():
    order, found = scheduled(
        *(candidate(f"p{n}", guests=9 - n) for n in range(1, 5)),
        *(candidate(f"c{n}", roles=("ceph",)) for n in range(1, 4)),
        candidate("other", 20, kind="other"),
        candidate("done", takes="restart"),
        candidate("left", takes="nothing"),
        size=2,
        left=Mark("deploy", "old", "0").reason,
    )
    assert (order, found) == (["left", "p4", "other", "c1", "p3 p2", "p1", "c2", "c3"], [])


@pytest.mark.parametrize("reason", [None, "fan", "novatune rollout: ask me first"])
def test_a_host_that_someone_else_disabled_is_left_out(reason):
    found = [("warning", "rollout-host-disabled")]
    assert scheduled(candidate("a"), candidate("b"), a=reason) == (["b"], found)


def test_a_host_without_consent_is_left_out():
    hosts = replace(candidate("a"), consent=False), candidate("b")
    assert scheduled(*hosts) == (["b"], [("warning", "rollout-no-consent")])


@pytest.mark.parametrize("role", members.ROLE_GROUPS)
def test_each_other_service_needs_its_own_consent(role):
    others = {f"allow_{name}": name != role for name in members.ROLE_GROUPS}
    refused = candidate("a", own=replace(SETTINGS, **others), roles=(role,))
    assert scheduled(refused)[1] == [("error", "rollout-no-consent")]
    allowed = replace(refused, settings=replace(SETTINGS, **{f"allow_{role}": True}))
    assert scheduled(allowed) == (["a"], [])


@pytest.mark.parametrize(
    ("host", "code"),
    [
        (replace(candidate("a"), no_trial="it is on RAID"), "rollout-no-consent"),
        (replace(candidate("a", takes="drain"), no_trial="it is on RAID"), None),
        (replace(candidate("a"), unreachable="It is the config host"), "rollout-host-refused"),
        (candidate("a", takes="nothing", refusal="no"), "rollout-host-refused"),
        (candidate("a", own=settings.Settings()), "variable-invalid"),
        (Candidate(Member("a", None, None, takes="drain")), "nova-host-unknown"),
    ],
)
def test_what_stops_a_run_before_any_host(host, code):
    assert scheduled(host)[1] == [("error", code)] * bool(code)


@pytest.mark.parametrize("failure", [None, "", "it: (broke)"])
@pytest.mark.parametrize("step", mark.STEPS)
def test_a_mark_is_read_back(step, failure):
    written = Mark(step, "1a2b3c4d-99", "abc", step == "reboot", failure)
    assert mark.read(written.reason) == written


def test_a_mark_fits_in_nova():
    reason = Mark("drain", "r", "0", failure="\N{SNOWMAN}\n" * 300).reason
    assert (len(reason), reason.isascii(), mark.read(reason).step) == (255, True, "drain")


@pytest.mark.parametrize(
    ("step", "failure", "digest", "resumed"),
    [
        ("before", "x", "new", "before"),
        ("reboot", None, "same", "tune"),
        ("verify", None, "same", "verify"),
        ("verify", "x", "same", "drain"),
        ("deploy", "x", "same", "configure"),
        ("after", "x", "same", "verify"),
        ("after", None, "new", "drain"),
    ],
)
def test_where_a_host_resumes(step, failure, digest, resumed):
    assert Mark(step, "r", "same", failure=failure).resumes_at(digest) == resumed


def member(machine=None, groups=None, **intent):
    return members.members(plan(machine, **intent).fleet, groups or {}, [f"{HOST}.example"])[HOST]


def test_which_hosts_are_due():
    assert member(Machine(guests=(Domain(),)), dedicated_percent=50).due
    assert member(transparent_hugepages="never").due
    assert not member(dedicated_percent=50).due
    assert "[hugepages-do-not-fit]" in member(hugepages=[{"size": "1G", "pages": 900}]).refusal


def test_what_is_known_of_a_host():
    machine = Machine(osds=2, pools={(0, GIB): 100})
    found = member(machine, {"nova-scheduler": [HOST], "network": ["other"]})
    assert (found.service, found.roles, found.osds) == (
        f"{HOST}.example",
        ("control", "ceph"),
        True,
    )
    total_mb = sum(machine.mem_kb(node) // 1024 for node in (0, 1))
    assert (found.offer.ordinary_mb, found.offer.pages_mb) == (
        total_mb - 102400 - 512,
        {GIB: 102400},
    )


def test_kinds_and_digests():
    one = member(dedicated_percent=50)
    assert member(Machine(drift_kb=40_000), dedicated_percent=50).kind == one.kind
    assert member(Machine(processor="amd"), dedicated_percent=50).kind != one.kind
    other = member(dedicated_percent=25)
    assert other.kind != one.kind
    assert other.digest != one.digest


def test_the_spec_and_the_parser_agree():
    spec = options("rollout")
    assert set(spec) == {settings.CONSENT, *(settings.PREFIX + key for key in settings.CONVERTERS)}
    defaults = {name: option.get("default") for name, option in spec.items()}
    findings = Findings("")
    assert (settings.parse(defaults, findings), findings.items) == (settings.Settings(), [])


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("batch", 0),
        ("batch", "10%"),
        ("allow_ceph", "maybe"),
        ("reboot_timeout", 600),
        ("memory_ratio", "0"),
        ("deploy_command", ["deploy", "hunter2"]),
    ],
)
def test_a_bad_value_is_an_error(key, value):
    findings = Findings("a")
    settings.parse({settings.PREFIX + key: value}, findings)
    (error,) = findings.errors
    assert error.text.startswith(f"{settings.PREFIX}{key} is ")
    assert "hunter2" not in error.text


@pytest.mark.parametrize(("version", "rewrites"), [("2.96", False), ("2.100", True)])
def test_the_release_is_told_by_the_api(version, rewrites):
    assert Nova(lambda *_: {"version": {"version": version}}).rewrites_cpu_sets() == rewrites


def test_a_list_is_read_to_its_last_page():
    def request(service, method, path, body):
        names = ("instance_uuid", "migration_type", "status", "source_compute", "dest_compute")
        last = path.endswith("host=a&marker=first")
        record = dict.fromkeys(names) | {"uuid": "second" if last else "first"}
        return {"migrations": [record], "migrations_links": [] if last else [{"rel": "next"}]}

    assert [m.id for m in Nova(request).migrations(host="a")] == ["first", "second"]


def test_only_a_run_that_was_here_is_known_to_be_dead():
    place = runs.this_run().partition("-")[0]
    with subprocess.Popen(["true"]) as process:
        pass
    assert runs.is_dead(f"{place}-{process.pid}")
    assert not runs.is_dead(f"{place}-{os.getpid()}")
    assert not runs.is_dead(f"elsewhere-{process.pid}")


def test_a_long_step_keeps_talking(monkeypatch):
    assert progress._EVERY <= 60
    repeated = threading.Event()
    monkeypatch.setattr(progress, "_EVERY", 0.001)
    monkeypatch.setattr(progress, "_show", lambda line: "a: moving (" in line and repeated.set())
    task = SimpleNamespace(run_once=False, name="Move the guests away")
    with progress.Progress(task, {"inventory_hostname": "a"}) as shown:
        shown.say("a", "moving")
        assert repeated.wait(60)


def test_every_module_that_a_rollout_runs_on_a_host_shows_its_progress():
    routed = yaml.safe_load((CHECKOUT / "meta/runtime.yml").read_text())["plugin_routing"]
    tasks = "".join(path.read_text() for path in CHECKOUT.glob("roles/*/tasks/*.yml"))
    used = set(re.findall(r"^ +novatune\.compute\.(\w+):", tasks, re.MULTILINE))
    actions = {path.stem for path in CHECKOUT.glob("plugins/action/*.py")}
    assert used - actions == set(routed["modules"])


def test_a_child_that_a_command_leaves_behind_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "gate")
    request = file_batch.pack(["sh", "-c", f"cat {tmp_path}/gate & echo started; exit 3"])
    arguments = json.dumps({"ANSIBLE_MODULE_ARGS": {"request": request}})
    module = [sys.executable, "-m", "plugins.modules.rollout_command", arguments]
    try:
        result = json.loads(subprocess.check_output(module, cwd=CHECKOUT, timeout=120))
    finally:
        (tmp_path / "gate").write_text("")
    assert file_batch.unpack(result["response"]) == [3, "started\n", ""]
