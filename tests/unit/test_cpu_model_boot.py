"""Flags that the next boot takes from a CPU model, whoever has written either."""

import pytest

from tests.support.cpu_models import ROME, SKYLAKE, Fleet, answer, server
from tests.support.planning import SHARED_FILE, plan, section

WITH_TSX = "Skylake-Server"
NOT_NESTED = {"/etc/modprobe.d/kvm.conf": "options kvm_amd nested=0\n"}


def custom(model, flags=""):
    lines = ("cpu_mode = custom", f"cpu_models = {model}", f"cpu_model_extra_flags = {flags}")
    return {SHARED_FILE: section(*lines, name="libvirt")}


def entry(args):
    return {"/boot/grub/grub.cfg": f"menuentry 'Linux' {{\n\tlinux /vmlinuz ro {args}\n}}\n"}


def with_tsx(**more):
    known = answer(SKYLAKE)
    known["runs"][WITH_TSX] = 1
    known["flags"] += " hle rtm"
    return server(SKYLAKE, **more).survey() | {"cpu_models": known}


@pytest.mark.parametrize("booted", [False, True])
def test_amds_models_need_svm_until_the_host_has_booted_without_it(booted):
    arg = "kvm_amd.nested=0"
    host = server(ROME, nests=not booted, cmdline=f"ro {arg if booted else ''}")
    assert plan(host, cpu_model="auto", kernel_args=[arg]).refused != booted
    assert plan(host, custom(ROME), kernel_args=[arg]).refused != booted
    assert not plan(host, cpu_model="host-model", kernel_args=[arg]).refused


@pytest.mark.parametrize(
    ("generation", "model", "flags", "lost"),
    [
        (ROME, ROME, "", "npt and svm"),
        (ROME, ROME, "-svm", "npt"),
        (ROME, ROME, "-svm,-npt", None),
        (ROME, "Westmere", "", None),
        (None, ROME, "", "svm"),
        (None, "Westmere", "", None),
    ],
)
def test_nesting_stays_while_the_operators_model_lists_it(generation, model, flags, lost):
    planned = plan(server(generation, processor="amd"), custom(model, flags), nested=False)
    assert planned.refused == bool(lost)
    if lost:
        assert f"needs nesting for {lost}, so" in planned.message("error", "nesting-required")


def test_nesting_goes_where_nova_does_not_compare():
    skipped = section("skip_cpu_compare_at_startup = true", name="workarounds")
    assert not plan(server(ROME), custom(ROME) | {"nova.conf": skipped}, nested=False).refused


@pytest.mark.parametrize("written", [False, True])
def test_naming_the_model_lets_nesting_go_after_the_deploy(written):
    own = {"/etc/modprobe.d/zz-novatune-kvm.conf": "options kvm_amd nested=0\n"} if written else {}
    host = server(ROME, deployed=custom(ROME)[SHARED_FILE], extra=own)
    fleet = Fleet({"a": host}, custom(ROME), nested=False)

    def codes():
        return {finding.code for finding in fleet.plan().hosts["a"].findings.items}

    assert not fleet.plan().hosts["a"].tuning
    fleet.intent["cpu_model"] = ROME
    assert "cpu-flag-waits" in codes()
    assert ("nesting-required" in codes()) == written
    fleet.configure().deploy()
    assert not codes() & {"cpu-flag-waits", "nesting-required"}


@pytest.mark.parametrize("files", [NOT_NESTED, entry("kvm-amd.nested=0")])
def test_nesting_that_a_file_of_the_operators_switches_off(files):
    host = server(ROME, extra=files)
    audited = plan(host, custom(ROME), audited=True)
    assert "next boot switches nesting off" in audited.message("warning", "nesting-required")
    ours = plan(host, custom(ROME), audited=True, cpu_model=ROME)
    assert ours.option("cpu_model_extra_flags") == ["-svm,-npt"]
    assert "nesting-required" not in ours.codes("warning")


def test_tsx_stays_while_the_operators_model_has_it():
    refused = plan(with_tsx(), custom(WITH_TSX), kernel_args=["tsx=off"])
    assert "takes hle and rtm away" in refused.message("error", "cpu-model-unfit")
    assert not plan(with_tsx(), custom(WITH_TSX, "-hle,-rtm"), kernel_args=["tsx=off"]).refused


def test_tsx_that_the_operators_boot_entry_takes_away():
    host = with_tsx(extra=entry("tsx=off"), deployed=custom(WITH_TSX)[SHARED_FILE])
    words = "The boot entry has tsx=off, which takes hle and rtm away"
    assert words in plan(host, cpu_model=WITH_TSX).message("error", "cpu-model-unfit")
    until_deployed = plan(host, audited=True, cpu_model=SKYLAKE)
    assert not until_deployed.refused
    assert words in until_deployed.message("warning", "cpu-model-unfit")


@pytest.mark.parametrize("args", ["tsx=on", "tsx=off tsx=on", ""])
def test_a_boot_entry_that_keeps_tsx(args):
    planned = plan(with_tsx(extra=entry(args)), audited=True, cpu_model=WITH_TSX)
    assert "cpu-model-unfit" not in {finding.code for finding in planned.findings}
