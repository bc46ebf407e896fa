"""GRUB and its tools are stand-ins here. The guest scenario boots the real one."""

import contextlib
import itertools
import random
import shutil

import pytest

from plugins.module_utils.boot import grub, menu, trial, trial_record
from plugins.module_utils.boot.grubby import Grubby
from plugins.module_utils.boot.job import set_kernel_args
from plugins.module_utils.hardware.kernel import read_kernel
from plugins.module_utils.host import HostError
from plugins.module_utils.sysroot import Sysroot
from tests.support.hosts import BLS_ENTRY, FakeHost
from tests.support.machines import Machine
from tests.support.standins import BLS_ID, Programs

OLD = ["hugepagesz=2M", "hugepages=8", "iommu=pt"]
NEW = ["hugepagesz=1G", "hugepages=2", "isolcpus=1,3"]
OTHER = ["hugepagesz=1G", "hugepages=1", "isolcpus=1,3"]


class Tuned(FakeHost):
    """A host that has booted with the old arguments."""

    def __init__(self, root, system, old=OLD):
        super().__init__(root, Machine({0: 16}, 2), system)
        self.foreign = self.next_boot
        self.environment = menu.GRUBENV if system == "debian" else menu.BLS_GRUBENV
        self.tune(old)
        self.reboot()

    def tune(self, args, trial="never"):
        return set_kernel_args(self.host(), args, trial=trial)

    def reach(self, state):
        """Ask twice, and in check mode first. Return the phase."""
        before = self.state()
        predicted = trial.report(self.host(check_mode=True), state)
        assert self.state() == before
        result, after = trial.report(self.host(), state), self.state()
        assert result["changed"] == predicted["changed"] == (after != before)
        assert not trial.report(self.host(), state)["changed"]
        assert self.state() == after
        return result["phase"]

    def go(self, *steps):
        for step in steps:
            if isinstance(step, list):
                self.tune(step)
            elif step == "tried":
                self.tune(NEW, "required")
            elif step in ("boots", "panics"):
                self.reboot(trial_panics=step == "panics")
            else:
                trial.report(self.host(), step)

    @property
    def phase(self):
        return trial.report(self.host(), "probe")["phase"]

    @property
    def default(self):
        return [arg for arg in self.next_boot if arg not in self.foreign]

    @property
    def running(self):
        return [arg for arg in trial_record.running_args(self.files)[1:] if arg not in self.foreign]

    @property
    def traces(self):
        marks = (b"novatune.trial", b"novatune_trial", b"~novatune", b"fallback")
        state = self.state()
        del state["proc/cmdline"]
        return [name for name, data in state.items() if any(mark in data for mark in marks)]


@pytest.fixture(params=["debian", "el"])
def fake(tmp_path, request):
    return Tuned(tmp_path, request.param)


@pytest.mark.parametrize(
    "before", [[NEW], ["armed", NEW], [OTHER, NEW], [OTHER, "armed", NEW], ["tried"]], ids=str
)
def test_a_good_trial_wherever_tune_ran(fake, before):
    fake.go(*before)
    assert (fake.reach("armed"), fake.default) == ("armed", OLD)
    assert "drain and reboot" in fake.tune(NEW).pending
    fake.reboot()
    assert "panic=10" in fake.files.text("/proc/cmdline").split()
    assert (fake.reach("armed"), fake.running, fake.default) == ("on-trial", NEW, OLD)
    outcome = fake.tune(NEW)
    assert (outcome.changed, outcome.pending, fake.default) == (False, None, OLD)
    assert (fake.reach("accepted"), fake.default, fake.traces) == ("none", NEW, [])
    outcome = fake.tune(NEW)
    assert (outcome.changed, outcome.pending) == (False, None)


@pytest.mark.parametrize("system", ["debian", "el"])
@pytest.mark.parametrize(
    ("old", "new"),
    [([], NEW), (OLD, []), (OLD, OLD), (["console=ttyS1"], ["panic=3", "console=ttyS2"])],
)
def test_first_last_same_and_awkward_arguments(tmp_path, system, old, new):
    fake = Tuned(tmp_path, system, old)
    fake.go(new, "armed", "boots")
    assert (fake.default, fake.running, fake.tune(new).pending) == (old, new, None)
    assert (fake.reach("accepted"), fake.default, fake.traces) == ("none", new, [])


@pytest.mark.parametrize("wanted", ["if_possible", "required"])
@pytest.mark.parametrize("before", [[], [NEW], [OTHER]], ids=str)
def test_tune_arms_the_trial_itself_if_asked(fake, before, wanted):
    fake.go(*before)
    state = fake.state()
    assert set_kernel_args(fake.host(check_mode=True), NEW, trial=wanted).changed
    assert fake.state() == state
    assert "drain and reboot" in fake.tune(NEW, wanted).pending
    assert (fake.phase, fake.default) == ("armed", OLD)
    assert not fake.tune(NEW, wanted).changed
    fake.reboot()
    assert (fake.running, fake.tune(NEW, wanted).pending, fake.default) == (NEW, None, OLD)


@pytest.mark.parametrize("before", [[], [NEW]], ids=str)
def test_arguments_that_are_running_need_no_trial(fake, before):
    fake.go(*before)
    assert fake.tune(OLD, "required").pending is None
    assert (fake.default, fake.traces) == (OLD, [])


def test_untried_arguments_become_the_default_only_if_that_is_allowed(fake):
    fake.set("boot-on-raid")
    before = fake.state()
    with pytest.raises(HostError, match="No entry can be booted just once"):
        fake.tune(NEW, "required")
    assert fake.state() == before
    fake.tune(NEW, "if_possible")
    assert (fake.default, fake.traces) == (NEW, [])


def test_the_survey_shows_the_arguments_on_trial_until_they_fail(fake):
    def surveyed(*steps):
        fake.go(*steps)
        kernel = read_kernel(fake.files)
        assert kernel["foreign_boot_args"] == []
        return kernel["own_boot_args"][:2], bool(kernel["pending_topics"])

    assert surveyed(NEW, "armed") == (NEW[:2], True)
    assert surveyed("boots") == (NEW[:2], False)
    assert surveyed("boots") == (OLD[:2], False)


@pytest.mark.parametrize(
    "after",
    [
        ["panics"],
        ["panics", "abandoned", "boots"],
        ["boots", "abandoned"],
        ["panics", OLD],
        ["panics", "abandoned", OLD, "armed", "boots", "accepted"],
        ["panics", "abandoned", "armed", "abandoned"],
    ],
    ids=str,
)
@pytest.mark.parametrize("again", [NEW, OTHER])
def test_after_a_failure_only_a_trial_changes_the_default(fake, after, again):
    fake.go(NEW, "armed", *after)
    assert "A trial boot of this host failed" in fake.tune(again).pending
    assert not fake.tune(again).changed
    with pytest.raises(HostError, match="cannot become the default"):
        fake.go("accepted")
    fake.go("abandoned", "armed")
    assert fake.default == OLD
    fake.go("boots", "accepted")
    assert (fake.default, fake.traces) == (again, [])


def test_a_fall_back_is_reported_until_it_is_abandoned(fake):
    fake.go(NEW, "armed", "panics", NEW)
    assert (fake.reach("armed"), fake.running) == ("fell-back", OLD)
    assert (fake.reach("abandoned"), fake.default) == ("none", OLD)
    assert fake.traces == [trial_record.PATH[1:]]
    assert fake.tune(OLD).pending is None


def test_a_trial_that_never_booted_is_not_accepted_and_leaves_nothing(fake):
    fake.go(NEW, "armed")
    with pytest.raises(HostError, match="Reboot first"):
        fake.go("accepted")
    assert (fake.reach("abandoned"), fake.default, fake.traces) == ("none", OLD, [])
    fake.go(NEW)
    assert fake.default == NEW


def test_a_running_trial_is_nothing_to_fall_back_on(fake):
    fake.go(NEW, "armed", "boots", OTHER, "armed", "panics")
    assert (fake.phase, fake.running) == ("fell-back", OLD)


def test_the_next_trial_falls_back_on_an_accepted_one(fake):
    fake.go(NEW, "armed", "boots", "accepted", OTHER, "armed", "panics")
    assert fake.running == fake.default == NEW


def test_a_garbled_record_counts_as_a_failure(fake):
    fake.go(NEW, "armed", "panics")
    fake.write({trial_record.PATH: "{"})
    fake.go(NEW)
    assert fake.default == OLD


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("boot-on-raid", "cannot write .* on diskfilter mdraid1x"),
        ("boot-on-btrfs", "cannot write .* on btrfs"),
        ("grub-probe-fails", "probe cannot tell"),
        (None, "someone else has set next_entry=memtest"),
    ],
)
def test_where_no_trial_is_possible(fake, flag, words):
    assert trial.report(fake.host(), "probe")["possible"]
    fake.go(NEW)
    if flag:
        fake.set(flag, flag.replace("grub", "grub2"))
    else:
        fake.programs.grub_editenv(fake.environment, "set", "next_entry=memtest")
    before = fake.state()
    assert not trial.report(fake.host(), "probe")["possible"]
    with pytest.raises(HostError, match=words):
        fake.go("armed")
    fake.go("accepted", "abandoned")
    assert fake.state() == before


def test_an_unknown_boot_loader(tmp_path):
    host = FakeHost(tmp_path, system=None).host()
    for state in ("probe", "accepted", "abandoned"):
        result = trial.report(host, state)
        assert (result["possible"], result["changed"], result["phase"]) == (False, False, "none")
        assert "neither update-grub" in result["reason"]


def test_grub_keeps_the_operators_entries_and_follows_a_kernel_update(tmp_path):
    fake = Tuned(tmp_path, "debian")
    theirs = "menuentry 'Memtest' {\n\tlinux /memtest\n}\n"
    fake.write({grub.CUSTOM_CFG: theirs})
    fake.go(NEW, "armed")
    fake.programs.update_grub()
    assert (fake.phase, fake.default) == ("armed", OLD)

    ubuntu = "\trecordfail\n\tsavedefault\n\tlinux\t/vmlinuz-new acpi_osi='a  b'"
    text = fake.files.text(menu.GRUB_CFG).replace("\tlinux\t/vmlinuz", ubuntu)
    fake.write({menu.GRUB_CFG: text.replace("--class os", "--unrestricted")})
    fake.reach("armed")
    entry = fake.files.text(grub.CUSTOM_CFG).removeprefix(theirs)
    assert all(word in entry for word in ("vmlinuz-new acpi_osi='a  b'", "$vt_", "--unrestricted"))
    assert not any(word in entry for word in ("recordfail", "savedefault"))
    fake.go("abandoned")
    assert fake.files.read_bytes(grub.CUSTOM_CFG) == theirs.encode()


def test_grubby_replaces_the_copy_of_a_former_kernel(tmp_path):
    fake = Tuned(tmp_path, "el")
    former = f"{menu.BLS_ENTRIES}/0123-older~novatune.conf"
    fake.write({former: "options ro\n", BLS_ENTRY: f"id a\n{fake.files.text(BLS_ENTRY)}\n"})
    fake.go(NEW, "armed")
    assert not fake.files.exists(former)
    assert "id a" not in fake.files.text(f"{menu.BLS_ENTRIES}/{BLS_ID}~novatune.conf")


def test_grubby_never_sees_the_trial_entry_that_is_being_accepted(tmp_path, monkeypatch):
    fake = Tuned(tmp_path, "el")
    fake.go(NEW, "armed", "boots")
    seen, install = [], Grubby.install

    def watched(loader, *arguments):
        seen.append(loader.without_trial())
        install(loader, *arguments)

    monkeypatch.setattr(Grubby, "install", watched)
    fake.go("accepted")
    assert (seen, fake.default) == ([{}], NEW)


def test_arguments_that_came_from_another_file_are_the_fallback(tmp_path):
    fake = Tuned(tmp_path, "debian", [])
    fake.write({"/proc/cmdline": " ".join(["BOOT_IMAGE=/vmlinuz", *fake.foreign, "hugepages=4"])})
    fake.go(NEW, "armed")
    assert fake.default == ["hugepages=4"]


class PowerCut(BaseException):
    pass


@contextlib.contextmanager
def power_cut(monkeypatch, after):
    """Stop before one of the writes and commands. No handler of errors gets to run."""
    left = itertools.count(after, -1)

    def guarded(real):
        def call(*arguments):
            if next(left) <= 0:
                raise PowerCut
            return real(*arguments)

        return call

    with monkeypatch.context() as patch:
        patch.setattr(Sysroot, "put", guarded(Sysroot.put))
        patch.setattr(Programs, "sync", guarded(Programs.sync))
        yield


@pytest.mark.parametrize("reboots", [False, True])
@pytest.mark.parametrize(
    ("before", "step"),
    [
        ([NEW], "armed"),
        (["armed"], NEW),
        ([], "tried"),
        ([NEW, "armed", "boots"], "accepted"),
        ([NEW, "armed", "panics"], "abandoned"),
    ],
    ids=str,
)
def test_a_power_cut_at_every_point(fake, tmp_path_factory, monkeypatch, before, step, reboots):
    fake.go(*before)
    allowed = [fake.default, NEW if step == "accepted" else OLD]
    start = shutil.copytree(fake.root, tmp_path_factory.mktemp("start") / "root", symlinks=True)
    for point in itertools.count():
        for folder in ("boot", "etc", "run", "var"):
            shutil.rmtree(fake.root / folder, ignore_errors=True)
            if (start / folder).exists():
                shutil.copytree(start / folder, fake.root / folder)
        shutil.copy(start / "proc/cmdline", fake.root / "proc")
        with contextlib.suppress(PowerCut), power_cut(monkeypatch, point):
            fake.go(step)
            break
        assert fake.default in allowed
        if reboots:
            fake.reboot()
        fake.go(NEW)
        if step == "abandoned":
            fake.go(step, NEW, "boots")
            assert fake.running == OLD
            continue
        # As a rollout that resumes would.
        if fake.phase == "fell-back":
            assert (step, reboots, fake.running) == ("accepted", True, OLD)
            fake.go("abandoned")
        if fake.phase != "on-trial":
            fake.go("armed", "boots")
        fake.go("accepted")
        assert (fake.default, fake.running, fake.traces) == (NEW, NEW, []), point
    assert point > 3


@pytest.mark.parametrize("seed", range(2))
def test_in_any_order_failed_arguments_stay_out_until_a_trial_is_accepted(fake, seed):
    chance = random.Random(seed)
    steps = [OLD, NEW, OTHER, [], "armed", "armed", "accepted", "abandoned", "boots", "panics"]
    fake.go(NEW, "armed", "panics")
    for step in chance.choices(steps, k=80):
        was_on_trial = fake.phase == "on-trial"
        with contextlib.suppress(HostError) if step == "accepted" else contextlib.nullcontext():
            fake.go(step)
        if fake.default != OLD:
            assert (step, was_on_trial, fake.default) == ("accepted", True, fake.running)
            fake.go(OLD, "boots", NEW, "armed", "panics")
