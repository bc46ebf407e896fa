"""Kernel arguments that the operator has written, beside variables that mean the same."""

import itertools

import pytest

from plugins.module_utils.boot import cmdline, menu, trial
from plugins.module_utils.boot.grub import DEFAULTS, DROP_IN, FOLDER
from plugins.module_utils.boot.job import set_kernel_args
from plugins.module_utils.hardware.survey import take_survey
from plugins.module_utils.host import HostError
from tests.support.guests import Domain
from tests.support.hosts import BLS_ENTRY, FakeHost
from tests.support.machines import GIB, Machine
from tests.support.planning import plan

THEIRS = "hugepagesz=1048576K hugepages=8 default_hugepagesz=1G isolcpus=domain,1,2,3"
OURS = ["default_hugepagesz=1G", "hugepagesz=1G", "hugepages=8", "isolcpus=1-3"]
SMALL = Machine({0: 16}, 2)


def booted(root, system, files):
    fake = FakeHost(root, SMALL, system, files)
    fake.reboot()
    return fake


def defaults(words, variable="GRUB_CMDLINE_LINUX"):
    return f'{variable}="${variable} quiet {words} pcie_aspm=off"\n'


def tuning_words(fake):
    return cmdline.tuning_only(fake.next_boot, cmdline.TAKEN_OVER)


def tune(fake, args=OURS):
    outcome = set_kernel_args(fake.host(), args, surveyed_args=own(fake))
    assert not outcome.pending
    assert not set_kernel_args(fake.host(), args).changed
    return outcome


def own(fake):
    return take_survey(fake.files)["kernel"]["own_boot_args"]


@pytest.mark.parametrize("file", [DEFAULTS, f"{FOLDER}/ansible.cfg"])
@pytest.mark.parametrize("variable", ["GRUB_CMDLINE_LINUX", "GRUB_CMDLINE_LINUX_DEFAULT"])
def test_ours_take_the_place_of_theirs(tmp_path, file, variable):
    fake = booted(tmp_path, "debian", {file: defaults(f"{THEIRS} {THEIRS}", variable)})
    before = fake.state()
    dry = set_kernel_args(fake.host(check_mode=True), OURS)
    assert (dry.pending, dry.advice, fake.state()) == (None, [], before)

    (advice,) = tune(fake).advice
    assert f"take {THEIRS} {THEIRS} out of {file}," in advice
    assert tuning_words(fake) == OURS
    assert "pcie_aspm=off" in fake.next_boot
    assert fake.files.text(file) == defaults(f"{THEIRS} {THEIRS}", variable).strip()
    assert not take_survey(fake.files)["kernel"]["pending_topics"]


def test_whatever_part_of_their_line_goes_the_next_boot_is_the_same(tmp_path):
    fake = booted(tmp_path, "debian", {DEFAULTS: defaults(THEIRS)})
    tune(fake)
    for count in (3, 2, 1, 0):
        for words in itertools.combinations(THEIRS.split(), count):
            fake.write({DEFAULTS: defaults(" ".join(words))})
            fake.programs.update_grub()
            assert tuning_words(fake) == OURS
    assert take_survey(fake.files)["kernel"]["foreign_boot_args"] == []
    assert not tune(fake).advice
    assert "sed" not in fake.files.text(DROP_IN)


def test_a_count_that_they_change_later_keeps_its_size(tmp_path):
    """On its own, it would count pages of the default size: here 4096 of 1G."""
    line = "default_hugepagesz=1G hugepagesz=1G hugepages=8 hugepagesz=2M hugepages={}"
    fake = booted(tmp_path, "debian", {DEFAULTS: defaults(line.format(1024))})
    tune(fake, line.format(1024).split())
    fake.write({DEFAULTS: defaults(line.format(4096))})
    fake.programs.update_grub()
    assert cmdline.hugepages(fake.next_boot).pages == {GIB: {None: 8}, 2048: {None: 4096}}
    assert take_survey(fake.files)["kernel"]["foreign_boot_args"] == line.format(4096).split()
    with pytest.raises(HostError, match=f"{DEFAULTS} also sets"):
        set_kernel_args(fake.host(), line.format(1024).split())


def test_two_sizes_with_the_same_count_stay_two(tmp_path):
    args = ["hugepagesz=1G", "hugepages=8", "hugepagesz=2M", "hugepages=8"]
    fake = booted(tmp_path, "debian", {DEFAULTS: defaults(" ".join(args))})
    tune(fake, args)
    assert tuning_words(fake) == take_survey(fake.files)["kernel"]["foreign_boot_args"] == args


def test_a_line_that_went_before_update_grub_is_not_relied_on(tmp_path):
    fake = booted(tmp_path, "debian", {DEFAULTS: defaults(THEIRS)})
    fake.write({DEFAULTS: defaults("")})
    tune(fake)
    fake.programs.update_grub()
    assert tuning_words(fake) == OURS


def test_without_our_variables_their_line_counts_again(tmp_path):
    fake = booted(tmp_path, "debian", {DEFAULTS: defaults(THEIRS)})
    tune(fake)
    survey = take_survey(fake.files)
    assert survey["kernel"]["foreign_boot_args"] == THEIRS.split()
    assert plan(survey).host.impact.takes == "nothing"
    tune(fake, [])
    assert tuning_words(fake) == THEIRS.split()


def test_a_change_waits_until_their_line_is_gone(tmp_path):
    fake = booted(tmp_path, "debian", {DEFAULTS: defaults(THEIRS)})
    tune(fake)
    planned = plan(take_survey(fake.files), hugepages=[{"size": "1G", "pages": 4}])
    assert planned.host.impact.takes == "reboot"
    assert "hugepages=8" in planned.message("warning", "boot-argument-conflict")
    with pytest.raises(HostError, match=f"{DEFAULTS} also sets hugepagesz"):
        set_kernel_args(fake.host(), planned.tuning.kernel_args)


def test_on_enterprise_linux_theirs_become_ours(tmp_path):
    fake = FakeHost(tmp_path, SMALL, "el")
    fake.programs.grubby("--update-kernel=ALL", f"--args={THEIRS}")
    fake.reboot()
    assert not tune(fake).advice
    assert tuning_words(fake) == own(fake) == OURS
    assert fake.files.text("/etc/kernel/cmdline").split()[3:] == OURS


@pytest.mark.parametrize(
    ("system", "files"),
    [
        ("debian", {f"{FOLDER}/zzz.cfg": defaults("isolcpus=1,2,3")}),
        (
            "el",
            {
                BLS_ENTRY: "options ro $tuned_params\n",
                menu.BLS_GRUBENV: "saved_entry=0123-5.14.0-503.el9.x86_64\n"
                "tuned_params=isolcpus=1,2,3 pcie_aspm=off\n",
            },
        ),
    ],
)
def test_what_cannot_be_taken_over_stays_theirs(tmp_path, system, files):
    fake = booted(tmp_path, system, files)
    outcome = set_kernel_args(fake.host(), [*OURS, "pcie_aspm=off"])
    assert outcome.pending == "The running kernel differs in hugepages: drain and reboot."
    assert (own(fake), outcome.advice) == (OURS[:3], [])
    assert [cmdline.topic(arg) for arg in fake.next_boot].count("isolcpus") == 1
    assert fake.next_boot.count("pcie_aspm=off") == 1


@pytest.mark.parametrize("system", ["debian", "el"])
def test_a_trial_boot_has_them_once(tmp_path, system):
    files = {DEFAULTS: defaults(THEIRS)} if system == "debian" else {BLS_ENTRY: f"options {THEIRS}"}
    fake = booted(tmp_path, system, files)
    args = [*OURS, "transparent_hugepage=never"]
    set_kernel_args(fake.host(), args, trial="required")
    assert tuning_words(fake) == THEIRS.split()
    fake.reboot()
    assert cmdline.tuning_only(fake.files.text("/proc/cmdline").split()) == args
    trial.accept(fake.host())
    assert tuning_words(fake) == args


SETS = {"cpu_dedicated_set": "8-15", "cpu_shared_set": "2-7"}
ISOLATED = "isolcpus=domain,managed_irq,8-11,12-15 nohz_full=8-15 rcu_nocbs=8-15 irqaffinity=0-7"


@pytest.mark.parametrize(
    ("line", "pages"),
    [
        ("default_hugepagesz=1G hugepagesz=1G hugepages=1:24,0:24", {0: 24, 1: 24}),
        ("default_hugepagesz=1G hugepagesz=1G hugepages=48", {0: 24, 1: 24}),
        ("default_hugepagesz=1G hugepages=48", {0: 24, 1: 24}),
        ("hugepagesz=1G hugepages=48", {0: 24, 1: 24}),
        # The dedicated CPUs are all on node 1, and the kernel has split the total all the same.
        ("hugepagesz=1G hugepages=48", 48),
    ],
)
def test_the_plan_asks_nothing_of_a_busy_host_that_runs_the_same(line, pages):
    conf = "[compute]\ncpu_dedicated_set = 8-15\ncpu_shared_set = 2-7\n"
    machine = Machine(
        cores_per_node=4,
        numbering="adjacent",
        cmdline=f"ro {line} {ISOLATED} pcie_aspm=off vendor.flag=3",
        pools={(0, GIB): 24, (1, GIB): 24},
        guests=(Domain(pins=("8", "9"), node=1, page_kb=GIB),),
        extra={"/etc/kolla/nova-compute/nova.conf": conf},
    )
    intent = SETS | {"hugepages": [{"size": "1G", "pages": pages}], "isolate_cpus": True}
    intent["kernel_args"] = ["pcie_aspm=off", "vendor.flag=3"]
    planned = plan(machine, {"nova/nova-compute.conf": conf}, audited=True, **intent)
    assert (planned.host.status, planned.host.impact.changes) == ("ok", ())
    assert not {"boot-argument-conflict", "kernel-arg-ignored"} & planned.codes("warning")

    intent["kernel_args"] = ["vendor.flag=4"]
    changed = plan(machine, {"nova/nova-compute.conf": conf}, **intent).host
    assert (changed.status, changed.impact.takes) == ("staged", "reboot")
