import random
import re
from dataclasses import replace

import pytest

from plugins.module_utils import file_batch
from plugins.module_utils.hardware.cpu_models import read_cpu_models
from plugins.module_utils.hardware.deployed import PATH
from plugins.module_utils.host import Completed, Host
from plugins.module_utils.live import reading
from plugins.plugin_utils.destinations import likeness
from plugins.plugin_utils.destinations.members import members
from plugins.plugin_utils.destinations.processors import Processors
from plugins.plugin_utils.glue.templates import report_templates
from plugins.plugin_utils.host import surveys
from plugins.plugin_utils.host.context import PoolChoice
from plugins.plugin_utils.host.cpu_models import load_cpu_models
from plugins.plugin_utils.host.guests import GuestCpu
from plugins.plugin_utils.host.state import running_state
from plugins.plugin_utils.host.today import LeftOut, Today
from plugins.plugin_utils.knobs.cpu_model.knob import CPU_MODEL
from plugins.plugin_utils.knobs.nesting import NESTING
from plugins.plugin_utils.report import migration, page
from tests.support import example_state
from tests.support.cpu_models import BROADWELL, ICELAKE, ROME, SKYLAKE, Fleet, answer, server
from tests.support.guests import Domain
from tests.support.machines import InMemory, Machine
from tests.support.planning import SHARED_FILE, plan, section
from tests.support.site import Site


def libvirt(*lines):
    return {SHARED_FILE: section(*lines, name="libvirt")}


def custom(model, flags=""):
    return libvirt("cpu_mode = custom", f"cpu_models = {model}", f"cpu_model_extra_flags = {flags}")


def models(fleet):
    return {
        name: CPU_MODEL.of(host.tuning).model if host.tuning else "refused"
        for name, host in fleet.plan().hosts.items()
    }


def said(fleet, name, code):
    found = fleet.plan().hosts[name].findings.items
    return " ".join(f"{f.severity}: {f.text}" for f in found if f.code == code)


def flags(fleet):
    options = fleet.plan().hosts["a"].tuning.options
    return next((v[0] for row, v in options.items() if row.name == "cpu_model_extra_flags"), None)


def auto(**hosts):
    return Fleet({name: server(kind) for name, kind in hosts.items()}, cpu_model="auto")


@pytest.mark.parametrize(
    ("wanted", "mode", "names"),
    [
        (" broadwell-notsx-ibrs", "custom", BROADWELL),
        ("AUTO", "custom", SKYLAKE),
        ("host_model", "host-model", ""),
        ("host-passthrough", "host-passthrough", ""),
    ],
)
def test_the_choice_replaces_the_operators(wanted, mode, names):
    planned = plan(server(), custom("Westmere"), cpu_model=wanted)
    assert (planned.option("cpu_mode"), planned.option("cpu_models")) == ([mode], [names])
    assert planned.host.impact.takes == "restart"


@pytest.mark.parametrize(
    "value",
    [True, 5, ["Westmere"], "Westmere,Nehalem", "EPYC +svm", "custom", "hostmodel", "{{x}}"],
)
def test_what_is_no_model_is_refused(value):
    assert "write auto, host-model" in plan(cpu_model=value).message("error", "variable-invalid")


@pytest.mark.parametrize(
    ("machine", "wanted", "words"),
    [
        (server(BROADWELL), ICELAKE, f"lacks avx512f, gfni, mpx, so nova.*The best is {BROADWELL}"),
        (server(), "Westmer", "does not know, .* Did you mean Westmere"),
        (Machine(processor="arm"), "auto", "Set it to host-passthrough"),
        (Machine(processor="arm"), "host-model", "Set it to host-passthrough"),
    ],
)
def test_a_model_that_the_host_lacks_is_refused(machine, wanted, words):
    assert re.search(words, plan(machine, cpu_model=wanted).message("error", "cpu-model-unfit"))


def test_flags_that_only_libvirt_misses_are_taken_away_and_the_operators_stay():
    planned = plan(server(ICELAKE), libvirt("cpu_model_extra_flags = PCID"), cpu_model=ICELAKE)
    assert planned.option("cpu_model_extra_flags") == ["pcid,-mpx"]
    assert "overlay-overridden" not in planned.codes("note")


def test_the_operator_can_take_away_what_the_host_lacks():
    overlays = libvirt("cpu_model_extra_flags = -gfni")
    assert plan(server(), overlays, cpu_model=ICELAKE).option("cpu_models") == [ICELAKE]


def test_a_flag_that_the_host_lacks_is_refused():
    planned = plan(server(), libvirt("cpu_model_extra_flags = +avx512_f"), cpu_model="auto")
    assert "as libvirt does: avx512f" in planned.message("error", "cpu-flag-missing")
    for wanted in ("auto", "host-model"):
        planned = plan(server(), libvirt("cpu_model_extra_flags = +gfni"), cpu_model=wanted)
        assert "demands gfni" in planned.message("error", "cpu-flag-missing")
    planned = plan(server(), libvirt("cpu_model_extra_flags = {{ more }}"), cpu_model="auto")
    assert "overlay-value-unknown" in planned.codes("error")


@pytest.mark.parametrize(
    ("generation", "flag", "words"),
    [
        (SKYLAKE, "-mxp", "has -mxp, which is no flag .* libvirt does: mpx"),
        (SKYLAKE, "--mpx", "libvirt does: mpx"),
        (SKYLAKE, "-zzz", r"Take that out of cpu_model_extra_flags\.$"),
        (SKYLAKE, "-HLE,-amx-tile,-vmx-ept", None),
        (None, "-md_clear", "libvirt does: md-clear"),
        (None, "pdpe1g", "libvirt does: pdpe1gb"),
        (None, "-of-a-later-libvirt", None),
    ],
)
def test_a_misspelt_flag_stops_nova_whatever_its_sign(generation, flag, words):
    for severity, intent in (("error", {"cpu_model": SKYLAKE}), ("warning", {"audited": True})):
        planned = plan(server(generation), custom(SKYLAKE, flag), **intent)
        if words:
            assert re.search(words, planned.message(severity, "cpu-flag-missing"))
        else:
            assert "cpu-flag-missing" not in planned.codes(severity)


def copy(more="", **files):
    """A Broadwell without TSX whose libvirt cannot be asked."""
    shown = f"sse2 sse4_2 aes avx avx2 bmi2 fma adx rdseed smap md_clear vmx {more}"
    return Machine(extra={"/proc/cpuinfo": f"vendor_id : GenuineIntel\nflags : {shown}", **files})


@pytest.mark.parametrize(
    ("model", "flag", "words"),
    [
        ("skylake-server-v3", "", "lacks avx512bw, avx512f, .* looks to be Broadwell-noTSX"),
        ("Broadwell-IBRS", "", "lacks hle, rtm"),
        ("EPYC", "", "lacks sha-ni, sse4a"),
        ("Westmere", "+avx512-vpopcntdq", "demands avx512-vpopcntdq, which /proc/cpuinfo lacks"),
        ("Broadwell", "-hle,-rtm", None),
        ("Broadwell-v4", "md-clear,sse4.2,spec-ctrl,la57", None),
        ("OfALaterLibvirt", "", None),
    ],
)
def test_without_libvirt_what_cpuinfo_lacks_is_refused_and_audited(model, flag, words):
    def faults(planned):
        return [f for f in planned.findings if f.code in ("cpu-model-unfit", "cpu-flag-missing")]

    planned = plan(copy(), libvirt(f"cpu_model_extra_flags = {flag}"), cpu_model=model)
    found = faults(planned) + faults(plan(copy(), custom(model, flag), audited=True))
    assert [f.severity for f in found] == (["error", "warning"] if words else [])
    assert all(re.search(words, f.text) for f in found)
    if not words:
        assert f"{model} is not written yet" in planned.message("warning", "cpu-model-waits")
        assert not planned.tuning.options


def test_the_emulator_needs_no_flag_of_the_host():
    emulated = libvirt("virt_type = qemu")
    assert not plan(copy(), emulated, cpu_model="EPYC").refused
    assert not plan(copy(**{PATH: emulated[SHARED_FILE]}), cpu_model="EPYC").refused


def test_without_libvirt_auto_says_what_to_expect_and_refuses_an_older_host():
    newer = copy("avx512bw avx512f clwb xsavec")
    fleet = Fleet({"a": newer, "b": copy()}, cpu_model="auto")
    assert "auto will come to Broadwell-noTSX or" in said(fleet, "a", "cpu-model-waits")
    fleet = auto(a=SKYLAKE).configure()
    fleet.hosts |= {"b": newer, "c": copy()}
    assert models(fleet) == {"a": SKYLAKE, "b": None, "c": "refused"}
    assert "to Broadwell-noTSX for the whole pool" in said(fleet, "c", "cpu-pool-outgrown")


@pytest.mark.parametrize(
    ("name", "model"), [("plain1", "Cascadelake-Server-noTSX"), ("pin1", "EPYC-Milan")]
)
def test_the_example_can_be_given_a_model(name, model):
    survey = surveys.read_json((example_state.FOLDER / f"survey/{name}.json").read_text())
    assert plan(survey, cpu_model="auto").option("cpu_models") == [model]


SKIPPED = {"nova.conf": "[workarounds]\nskip_cpu_compare_at_startup = true\n"}


@pytest.mark.parametrize(
    ("generation", "overlays", "words"),
    [
        (ICELAKE, custom(f"Westmere,{ICELAKE}"), "Add -mpx to cpu_model_extra_flags"),
        (ICELAKE, custom(ICELAKE, "-mpx"), None),
        (ICELAKE, custom(ICELAKE) | SKIPPED, None),
        (SKYLAKE, custom(ICELAKE) | SKIPPED, "lacks gfni, so guests would not start"),
        (SKYLAKE, libvirt("cpu_mode = custom", f"cpu_model = {ROME}"), "lacks npt, sse4a, svm"),
        (SKYLAKE, custom(SKYLAKE, "gfni"), "demands gfni"),
        (ROME, libvirt("cpu_mode = host-passthrough", "cpu_model_extra_flags = topoext"), None),
        (None, custom("Anything", "gfni"), None),
    ],
)
def test_the_audit_holds_overlays_to_libvirts_word(generation, overlays, words):
    planned = plan(server(generation), overlays, audited=True)
    found = [f.text for f in planned.findings if f.code in ("cpu-model-unfit", "cpu-flag-missing")]
    assert not planned.refused
    assert [words in text and SHARED_FILE in text for text in found] == ([True] if words else [])


def test_each_pool_and_each_make_gets_the_best_that_all_its_hosts_run():
    fleet = auto(a=BROADWELL, b=ICELAKE, c=ICELAKE, d=SKYLAKE, e=ROME, f=BROADWELL)
    fleet.own = {"c": {"cpu_pool": "new"}, "d": {"cpu_pool": "New", "cpu_model": None}}
    fleet.own["f"] = {"cpu_model": None}
    expected = {"a": BROADWELL, "b": BROADWELL, "c": SKYLAKE, "d": None, "e": ROME, "f": None}
    assert models(fleet) == expected
    assert [bool(said(fleet, name, "cpu-pool-mixed")) for name in "ace"] == [True, False, True]
    fleet.own["e"] = {"cpu_pool": "amd"}
    assert not said(fleet, "a", "cpu-pool-mixed")


def test_a_new_older_host_is_refused_and_lowers_nothing():
    fleet = auto(a=SKYLAKE, b=ICELAKE).configure("a")
    fleet.hosts |= {name: server(BROADWELL) for name in "cde"}
    assert models(fleet) == {"a": SKYLAKE, "b": SKYLAKE} | dict.fromkeys("cde", "refused")
    assert f"to {BROADWELL} for the whole pool" in said(fleet, "c", "cpu-pool-outgrown")

    fleet.intent["cpu_model"] = BROADWELL
    fleet.configure().intent["cpu_model"] = "auto"
    assert set(models(fleet).values()) == {BROADWELL}


def test_a_pool_rises_only_when_asked():
    fleet = auto(a=BROADWELL, b=SKYLAKE, c=SKYLAKE).configure()
    del fleet.hosts["a"]
    assert set(models(fleet).values()) == {BROADWELL}
    assert f"could run {SKYLAKE}" in said(fleet, "b", "cpu-model-can-rise")

    fleet.intent["cpu_model"] = SKYLAKE
    fleet.configure("b").intent["cpu_model"] = "auto"
    assert set(models(fleet).values()) == {SKYLAKE}
    assert not said(fleet, "c", "cpu-model-can-rise")


def test_a_host_from_another_pool_takes_the_model_of_the_many():
    fleet = auto(a=BROADWELL, b=BROADWELL, c=SKYLAKE)
    fleet.own["c"] = {"cpu_pool": "new"}
    fleet.configure().own.clear()
    assert set(models(fleet).values()) == {BROADWELL}
    assert f"{BROADWELL} in place of {SKYLAKE}" in said(fleet, "c", "cpu-model-lowered")


@pytest.mark.parametrize("silent", [server(None), None, Machine()])
def test_a_first_choice_waits_for_every_host(silent):
    fleet = auto(a=SKYLAKE)
    fleet.hosts["b"] = silent
    assert models(fleet)["a"] is None
    assert "on b of the same pool" in said(fleet, "a", "cpu-model-waits")


def test_a_new_host_is_tuned_and_gets_its_model_after_its_first_deploy():
    fleet = auto(a=SKYLAKE).configure()
    fleet.hosts["b"], fleet.intent["reserved_memory_mb"] = server(None), 4096
    assert models(fleet) == {"a": SKYLAKE, "b": None}
    assert "= 4096" in fleet.plan().hosts["b"].approved.edit.new_body
    assert said(fleet, "b", "cpu-model-waits").startswith(f"warning: {SKYLAKE} is not written yet")
    fleet.hosts["b"] = server(ICELAKE)
    assert (models(fleet)["b"], said(fleet, "b", "cpu-model-waits")) == (SKYLAKE, "")


@pytest.mark.parametrize(("then", "severity"), [("auto", "note"), ("Westmere", "warning")])
def test_a_silent_libvirt_changes_no_line(then, severity):
    fleet = Fleet({"a": server(ICELAKE)}, cpu_model="auto", nested=True).configure()
    fleet.hosts["a"], fleet.intent["cpu_model"] = server(None), then
    edit = fleet.plan().hosts["a"].tuning.edit
    assert "cpu_model_extra_flags = +vmx,-mpx" in edit.new_body == edit.old_body
    assert said(fleet, "a", "cpu-model-waits").startswith(severity)


def test_a_host_that_is_planned_without_its_pool_keeps_its_lines():
    host = auto(a=BROADWELL, b=SKYLAKE).configure().plan(["b"], cpu_pools={}).hosts["b"]
    assert BROADWELL in host.tuning.edit.new_body == host.tuning.edit.old_body


@pytest.mark.parametrize("seed", range(8))
def test_the_choice_is_the_same_in_any_order_of_runs_and_in_a_batch(seed):
    rng = random.Random(seed)
    fleet = auto(**{name: rng.choice([BROADWELL, SKYLAKE, ICELAKE, ROME]) for name in "abcde"})
    fleet.own = {name: {"cpu_pool": rng.choice([None, "x"])} for name in fleet.hosts}
    first = models(fleet)
    notes = file_batch.unpack(file_batch.pack(fleet.plan().cpu_pools))
    choices = {key: PoolChoice(*choice) for key, choice in notes.items()}
    for name in rng.sample(list(fleet.hosts), 5):
        alone = fleet.plan([name], cpu_pools=choices).hosts[name]
        assert CPU_MODEL.of(alone.tuning).model == first[name]
        assert models(fleet.configure(name)) == first


@pytest.mark.parametrize(
    ("overlays", "wanted", "staged"),
    [
        ({}, BROADWELL, True),
        ({}, "auto", False),
        (custom(SKYLAKE), BROADWELL, True),
        (custom("Westmere"), BROADWELL, False),
        (custom(BROADWELL), "host-model", False),
        (custom(f"Westmere,{SKYLAKE}"), BROADWELL, True),
        (custom(f"Westmere,{SKYLAKE}"), "auto", False),
    ],
)
def test_a_poorer_model_is_staged_under_guests(overlays, wanted, staged):
    assert not plan(server(), overlays, cpu_model=wanted).host.staged
    assert plan(server(guests=(Domain(),)), overlays, cpu_model=wanted).host.staged == staged


def test_falling_back_to_a_poorer_model_is_staged():
    fleet = Fleet({"a": server(guests=(Domain(),))}, custom("Westmere"), cpu_model=SKYLAKE)
    fleet.configure().deploy().intent.clear()
    assert f"Westmere in place of {SKYLAKE}" in said(fleet, "a", "host-staged")


@pytest.mark.parametrize("wanted", ["host-passthrough", "auto"])
def test_taking_the_variable_away_shows_until_the_deploy(wanted):
    fleet = Fleet({"a": server()}, cpu_model=wanted).configure().deploy()
    assert fleet.plan().hosts["a"].impact.takes == "nothing"
    fleet.intent.clear()
    assert "cpu_mode" in [c.name for c in fleet.configure().plan().hosts["a"].impact.changes]
    fleet.hosts["a"].deployed = "[libvirt]\ncpu_mode = host-passthrough\n"
    assert fleet.plan().hosts["a"].impact.takes == "nothing"


@pytest.mark.parametrize(("generation", "flag"), [(SKYLAKE, "+vmx"), (ROME, "+svm")])
def test_the_flag_for_nesting_is_added_once_libvirt_offers_it(generation, flag):
    fleet = Fleet({"a": server(generation, nests=False)}, cpu_model="auto", nested=True)
    assert flag not in (flags(fleet) or "")
    assert "Run tune" in said(fleet, "a", "cpu-flag-waits")
    fleet.hosts["a"] = server(generation)
    assert flags(fleet) == flag
    assert not said(fleet, "a", "cpu-flag-waits") + said(fleet, "a", "nesting-hidden")


@pytest.mark.parametrize(("generation", "without"), [(SKYLAKE, None), (ROME, "-svm,-npt")])
def test_nesting_goes_off_only_once_nova_runs_without_the_flag(generation, without):
    def job():
        return NESTING.of(fleet.plan().hosts["a"].tuning)

    fleet = Fleet({"a": server(generation)}, cpu_model="auto", nested=True).configure().deploy()
    fleet.intent["nested"] = False
    assert (job(), flags(fleet)) == (None, without)
    assert "not switched off yet" in said(fleet.configure(), "a", "cpu-flag-waits")
    fleet.deploy()
    assert (job(), said(fleet, "a", "cpu-flag-waits")) == (False, "")
    assert members(fleet.plan(), {}, ())["a"].cpu_unfinished
    fleet.hosts["a"].nests = False
    assert not members(fleet.plan(), {}, ())["a"].cpu_unfinished
    assert fleet.plan().hosts["a"].impact.takes == "nothing"


@pytest.mark.parametrize(
    ("overlays", "offered"),
    [
        (custom(SKYLAKE, "+pcid"), SKYLAKE),
        (libvirt("cpu_mode = host-passthrough"), "host-passthrough"),
        (custom(f"Westmere,{SKYLAKE}"), LeftOut),
        ({}, None),
    ],
)
def test_adopt(overlays, offered):
    machine = server(deployed=overlays.get(SHARED_FILE, ""))
    host = plan(machine, overlays).host
    running = running_state(host.written.survey, host.written.merged)
    offer = next(CPU_MODEL.adopt(Today(host.intent, running, host.written)), None)
    if isinstance(offered, str):
        assert list(offer.values.values()) == [offered]
        assert plan(machine, overlays, cpu_model=offered).host.impact.takes == "nothing"
    else:
        assert (offer and type(offer)) is offered


def test_verify_sees_a_flag_that_the_host_has_lost(tmp_path, monkeypatch):
    def check(now):
        monkeypatch.setattr(reading, "read_cpu_models", lambda _: now)
        return site.checks()["cpu-model"]

    site = Site(tmp_path, {"cpu_model": "auto"})
    site.saved = surveys.dump(surveys.read_json(site.saved) | {"cpu_models": answer(SKYLAKE)})
    assert site.differing()["nova-conf"] == "drifted"
    site.configure()
    site.deploy()
    assert "nova-conf" not in site.differing()
    assert check(answer(SKYLAKE)).status == "in-sync"
    assert check({"unknown": "down"}).status == "unknown"
    assert check(answer(BROADWELL)).status == "drifted"


CAPABILITIES = (
    "<domainCapabilities><cpu><mode name='host-model' supported='yes'><model>A</model></mode>"
    "<mode name='custom' supported='yes'><model usable='yes'>A</model></mode></cpu>"
    "</domainCapabilities>"
)
EXPANDED = "<cpu><feature policy='require' name='aes'/></cpu>"


@pytest.mark.parametrize(
    ("outputs", "why"),
    [
        ([Completed(1, "", "Error: No such container")], "No such container"),
        (["<domainCap"], "cannot be read"),
        ([CAPABILITIES.replace("usable='yes'", "usable='unknown'")], "no usable model"),
        ([CAPABILITIES, f"@@{EXPANDED}@@{EXPANDED}"], "cannot be read"),
        ([CAPABILITIES, f"@@{EXPANDED}@@{EXPANDED}@@error: connection lost@@"], "connection lost"),
    ],
)
def test_half_an_answer_of_libvirt_is_none(outputs, why):
    results = iter(Completed(0, out, "") if isinstance(out, str) else out for out in outputs)
    host = Host(InMemory(Machine().files()), lambda _: next(results), lambda name: name == "docker")
    assert why in read_cpu_models(host)["unknown"]


def test_models_that_fare_alike_share_a_line_of_the_survey():
    offer = "<model usable='yes'>A</model>"
    both = CAPABILITIES.replace(offer, offer + offer.replace(">A", ">A-v1"))
    results = iter(Completed(0, out, "") for out in (both, f"@@{EXPANDED}" * 3 + "@@ok@@ok@@"))
    host = Host(InMemory(Machine().files()), lambda _: next(results), lambda name: name == "docker")
    saved = read_cpu_models(host)
    assert saved["runs"] == {"A A-v1": 1}
    assert load_cpu_models({"cpu_models": saved}).runs == {"A": 1, "A-v1": 1}


def ways(fleet):
    kinds = migration.describe_page(fleet.plan())["kinds"]
    return {
        source.names[0] + host.names[0]: way.objection or way.running
        for source in kinds
        for host, way in zip(kinds, source.ways, strict=True)
        if any(way)
    }


def test_the_report_shows_where_guests_cannot_go():
    fleet = auto(a=BROADWELL, b=SKYLAKE, c=ROME, d=SKYLAKE)
    makes = dict.fromkeys(("ac", "bc", "ca", "cb"), "another make of processor")
    assert ways(fleet) == makes
    fleet.intent.clear()
    assert ways(fleet) == makes | {"ba": "a processor without avx512f, mpx"}
    assert "a processor without avx512f" in page.report_html(fleet.plan(), report_templates())


def test_the_report_counts_running_guests_storage_and_nesting():
    busy = server(guests=(Domain(cpu_feature="avx512f"), Domain(2)))
    fleet = Fleet({"a": server(BROADWELL), "b": busy}, custom(BROADWELL))
    assert ways(fleet) == {"ba": "1 running guest cannot: a processor without avx512f"}
    fleet = Fleet({"a": server(nests=False), "b": server()}, cpu_model="auto", nested=True)
    assert ways(fleet) == {"ba": "no nested virtualisation"}
    fleet = Fleet({"a": server(deployed="[libvirt]\nimages_type = lvm"), "b": server(deployed="")})
    assert ways(fleet) == dict.fromkeys(("ab", "ba"), "another kind of guest storage")


@pytest.mark.parametrize(
    ("model", "features", "objection"),
    [
        (BROADWELL, "+hypervisor +topoext", None),
        (SKYLAKE, "-mpx", "a processor without avx512f"),
        (SKYLAKE, "-mpx -avx512f", None),
        ("Westmere", "+gfni", "a processor without gfni"),
        ("Newer", "", "a libvirt that does not know Newer"),
    ],
)
def test_a_move_goes_by_libvirts_word(model, features, objection):
    found = members(auto(a=ICELAKE, b=BROADWELL).plan(), {}, ())
    # /proc/cpuinfo alone would forbid every one of these.
    platform = found["a"].census.platform
    richer = platform._replace(cpu=platform.cpu._replace(flags=f"{platform.cpu.flags} gfni"))
    source = replace(found["a"], census=replace(found["a"].census, platform=richer))
    cpu = GuestCpu("custom", model, features)
    assert likeness.processor_objection(cpu, False, source, found["b"], Processors(())) == objection


@pytest.mark.parametrize(
    ("lines", "dedicated", "words"),
    [
        ("cpu_power_management = true", "4-7", "takes them offline, even under running guests: in"),
        ("cpu_power_management = on\ncpu_power_management_strategy = governor", "4-7", "governor"),
        ("cpu_power_management = true", "0", None),
        ("cpu_power_management = true", "", None),
        ("cpu_power_management = false", "4-7", None),
    ],
)
def test_the_audit_warns_of_power_management(lines, dedicated, words):
    overlays = {SHARED_FILE: f"[compute]\ncpu_dedicated_set = {dedicated}\n[libvirt]\n{lines}\n"}
    planned = plan(Machine(guests=(Domain(pins=("4", "5")),)), overlays, audited=True)
    found = [f.text for f in planned.findings if f.code == "power-management-unsafe"]
    assert [words in text for text in found] == ([True] if words else [])
