"""update-grub and grubby are stand-ins here. The guest scenario runs the real update-grub."""

import contextlib
import json

import pytest

from plugins.module_utils.boot import menu
from plugins.module_utils.boot.grub import DROP_IN, FOLDER
from plugins.module_utils.boot.grubby import Grubby
from plugins.module_utils.boot.job import set_kernel_args
from plugins.module_utils.hardware.survey import take_survey
from plugins.module_utils.host import HostError, Outcome
from plugins.module_utils.hugetlbfs.job import set_units
from tests.support.guests import Domain, guest_files
from tests.support.hosts import BLS_ENTRY, OLDER_ENTRY, RESCUE_ENTRY, FakeHost
from tests.support.machines import Machine

ARGS = [
    "default_hugepagesz=1G",
    "hugepagesz=1G",
    "hugepages=8",
    "hugepagesz=2M",
    "hugepages=8",
    "isolcpus=1,3",
]
UNTUNED = "title EL 9\noptions root=/dev/sda1 ro console=tty0"


def small(root, system="debian", files=None):
    return FakeHost(root, Machine({0: 16}, 2), system, files)


@pytest.fixture(params=["debian", "el"])
def fake(tmp_path, request):
    return small(tmp_path, request.param)


def fails_and_changes_nothing(fake, args, match, **hardware):
    before = fake.state()
    with pytest.raises(HostError, match=match):
        set_kernel_args(fake.host(), args, **hardware)
    assert fake.state() == before


def test_from_the_first_run_through_a_reboot_to_removal(fake):
    original, untouched = fake.next_boot, fake.state()

    def run(args):
        outcome = set_kernel_args(fake.host(), args)
        return outcome.changed, outcome.pending is not None, len(fake.take_calls())

    assert run([]) == (False, False, 0)
    assert run(ARGS) == (True, True, 1)
    assert fake.next_boot == original + ARGS
    assert run(ARGS) == (False, True, 0)
    fake.reboot()
    assert run(ARGS) == (False, False, 0)
    assert run(ARGS[:3]) == (True, True, 1)
    assert fake.next_boot == original + ARGS[:3]
    assert run([]) == (True, True, 1)
    assert run([]) == (False, True, 0)
    fake.reboot()
    assert run([]) == (False, False, 0)
    assert fake.state() | {"proc/cmdline": b""} == untouched | {"proc/cmdline": b""}


def test_a_shortened_list_is_a_change_and_needs_a_reboot(fake):
    set_kernel_args(fake.host(), ["isolcpus=1,3,5,7,9,11,13,15"])
    fake.reboot()
    outcome = set_kernel_args(fake.host(), ["isolcpus=1,3,5,7,9"])
    assert outcome.changed
    assert "isolcpus" in outcome.pending


def test_the_same_meaning_needs_no_reboot(fake):
    fake.write({"/proc/cmdline": "ro isolcpus=domain,1,2,3"})
    assert set_kernel_args(fake.host(), ["isolcpus=1-3"]).pending is None


def test_check_mode(fake):
    before = fake.state()
    outcome = set_kernel_args(fake.host(check_mode=True), ARGS)
    assert (outcome.changed, bool(outcome.pending), fake.state()) == (True, True, before)
    assert "hugepages=8\n" in outcome.diff[0]["after"]


def test_the_survey_tells_our_arguments_from_others(fake):
    set_kernel_args(fake.host(), ARGS)
    fake.reboot()
    kernel = take_survey(fake.files)["kernel"]
    assert (kernel["running_args"], kernel["foreign_boot_args"]) == (ARGS, [])


def test_a_tool_that_fails_leaves_all_as_it_was(fake):
    set_kernel_args(fake.host(), ARGS)
    fake.set("update-grub-fails", "grubby-fails")
    fails_and_changes_nothing(fake, ARGS[:3], "out of order.*undone")


@pytest.mark.parametrize("wanted", [ARGS[:3], []])
def test_a_run_that_is_killed_is_finished_by_the_next(fake, monkeypatch, wanted):
    original = fake.next_boot
    set_kernel_args(fake.host(), ARGS)

    def killed(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(fake.programs, "update_grub", killed)
        real = fake.programs.grubby
        patch.setattr(
            fake.programs, "grubby", lambda *a: real(*a) if "--info" in a[0] else killed()
        )
        with pytest.raises(KeyboardInterrupt):
            set_kernel_args(fake.host(), wanted)
    assert set_kernel_args(fake.host(), wanted).changed
    assert fake.next_boot == original + wanted


def test_another_console_is_no_conflict(fake):
    original = fake.next_boot
    set_kernel_args(fake.host(), ["console=ttyS1"])
    assert fake.next_boot == [*original, "console=ttyS1"]
    set_kernel_args(fake.host(), [])
    assert fake.next_boot == original


@pytest.mark.parametrize(
    ("hardware", "words"),
    [({"cpus": "0-7"}, "CPUs are 0-3"), ({"node_memory_mb": {"0": 31744}}, "node 0 has 16105 MiB")],
)
def test_hardware_that_is_not_as_surveyed(fake, hardware, words):
    fails_and_changes_nothing(fake, ARGS, words, **hardware)


def test_an_argument_cannot_become_shell(fake):
    fails_and_changes_nothing(fake, ['a";reboot;"'], "would interpret")


def test_a_line_that_would_be_cut_off(fake):
    fails_and_changes_nothing(fake, [f"a{n}=123456789" for n in range(150)], "limit of 2047")


def test_an_unknown_boot_loader_matters_only_with_arguments(tmp_path):
    fake = small(tmp_path, None)
    assert not set_kernel_args(fake.host(), []).changed
    fails_and_changes_nothing(fake, ARGS, "neither update-grub")


class TestGrub:
    def test_a_providers_drop_in_that_discards_the_main_file(self, tmp_path):
        files = {
            "/etc/default/grub": 'GRUB_CMDLINE_LINUX_DEFAULT="transparent_hugepage=never"\n',
            f"{FOLDER}/hetzner.cfg": 'GRUB_CMDLINE_LINUX_DEFAULT="consoleblank=0"\n',
        }
        fake = small(tmp_path, files=files)
        set_kernel_args(fake.host(), ["transparent_hugepage=never"])
        assert fake.next_boot[-2:] == ["consoleblank=0", "transparent_hugepage=never"]

    def test_a_cloud_images_drop_in_stays(self, tmp_path):
        name, text = (
            f"{FOLDER}/50-cloudimg-settings.cfg",
            'GRUB_CMDLINE_LINUX_DEFAULT="console=ttyS0"',
        )
        fake = small(tmp_path, files={name: text})
        set_kernel_args(fake.host(), ["hugepages=8"])
        assert (fake.next_boot[-2:], fake.files.text(name)) == (
            ["console=ttyS0", "hugepages=8"],
            text,
        )

    def test_the_recovery_entry_stays_free_of_our_arguments(self, tmp_path):
        fake = small(tmp_path)
        set_kernel_args(fake.host(), ARGS)
        assert "isolcpus" not in fake.files.text(menu.GRUB_CFG).partition("Recovery")[2]

    @pytest.mark.parametrize(
        ("name", "text", "words"),
        [
            (
                f"{FOLDER}/zzz.cfg",
                'GRUB_CMDLINE_LINUX_DEFAULT="quiet"',
                "overrides default_hugepagesz=1G",
            ),
            (
                f"{FOLDER}/ansible.cfg",
                'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX `echo hugepages=0:24`"',
                "also sets hugepages=0:24",
            ),
            (
                "/etc/default/grub",
                "X=isolcpus=2,3\nGRUB_CMDLINE_LINUX=${X:+$X}",
                "also sets isolcpus=2,3",
            ),
            (f"{FOLDER}/broken.cfg", 'X="', "stops the shell"),
        ],
    )
    @pytest.mark.parametrize("earlier", [[], ["hugepagesz=2M", "hugepages=1", "isolcpus=1"]])
    def test_a_file_in_the_way_is_named(self, tmp_path, earlier, name, text, words):
        fake = small(tmp_path)
        set_kernel_args(fake.host(), earlier)
        fake.write({name: text})
        fails_and_changes_nothing(fake, ARGS, f"{name} {words}")

    def test_a_default_entry_that_ignores_the_defaults(self, tmp_path):
        files = {
            "/etc/default/grub": "GRUB_DEFAULT=own",
            "/etc/grub.d/40_custom": "menuentry 'Own' --id own {\nlinux /vmlinuz ro\n}\n",
        }
        fails_and_changes_nothing(small(tmp_path, files=files), ARGS, "40_custom, lacks.*undone")

    def test_a_menu_that_lost_our_arguments_is_generated_again(self, tmp_path):
        fake = small(tmp_path)
        stale = fake.files.read_bytes(menu.GRUB_CFG)
        set_kernel_args(fake.host(), ARGS)
        fake.write({menu.GRUB_CFG: stale})
        assert set_kernel_args(fake.host(), ARGS).changed
        assert fake.next_boot[-1] == ARGS[-1]

    def test_a_drop_in_that_was_edited_is_written_again(self, tmp_path):
        fake = small(tmp_path)
        set_kernel_args(fake.host(), ARGS)
        fake.write({DROP_IN: ""})
        assert set_kernel_args(fake.host(), ARGS).changed
        assert ARGS[-1] in fake.files.text(DROP_IN)

    @pytest.mark.parametrize("default", ["1>0", "Advanced>Recovery", "${saved_entry}"])
    def test_the_default_entry_is_found_as_grub_finds_it(self, tmp_path, default):
        files = {
            "/etc/default/grub": f"GRUB_DEFAULT='{default}'",
            "/boot/grub/grubenv": "saved_entry=linux-advanced>0\n",
        }
        assert "single" in small(tmp_path, files=files).next_boot


def tuned_with_the_rescue_entry(root, args, replacing=None):
    """As the first release left a host."""
    fake = small(root, "el")
    fake.host().run(["grubby", "--update-kernel=ALL", f"--args={' '.join(replacing or args)}"])
    record = {"format": 1, "args": args, "replacing": replacing}
    fake.write({"/var/lib/novatune/kernel-args.json": json.dumps(record) + "\n"})
    fake.reboot()
    fake.take_calls()
    assert fake.files.text(RESCUE_ENTRY) == " ".join([UNTUNED, *(replacing or args)])
    return fake


class TestGrubby:
    def test_every_kernel_gets_the_arguments_and_the_rescue_entry_does_not(self, tmp_path):
        rescue = "title Rescue\noptions  ro hugepages=0 console=ttyS1 isolcpus=1,3\n"
        fake = small(tmp_path, "el", {RESCUE_ENTRY: rescue})
        for args in (ARGS, ARGS[:3]):
            set_kernel_args(fake.host(), args)
            assert not set_kernel_args(fake.host(), args).changed
            for name in (OLDER_ENTRY, "/etc/kernel/cmdline"):
                assert fake.files.text(name).endswith(" ".join(["console=tty0", *args]))
            assert fake.files.read_bytes(RESCUE_ENTRY) == rescue.encode()

    def test_a_rescue_entry_that_has_our_arguments_loses_them_without_a_reboot(self, tmp_path):
        fake = tuned_with_the_rescue_entry(tmp_path, ARGS)
        set_units(fake.host(), ARGS, Outcome())
        before = fake.state()
        predicted = set_kernel_args(fake.host(check_mode=True), ARGS)
        assert fake.state() == before
        outcome = set_kernel_args(fake.host(), ARGS)
        assert (outcome, outcome.changed, outcome.pending) == (predicted, True, None)
        assert RESCUE_ENTRY in outcome.diff[0]["before_header"]
        assert fake.state() == before | {RESCUE_ENTRY[1:]: f"{UNTUNED}\n".encode()}
        assert not set_kernel_args(fake.host(), ARGS).changed

    @pytest.mark.parametrize("replacing", [None, ["hugepages=4", "iommu=pt"]])
    @pytest.mark.parametrize("wanted", [[], ["nosmt"]])
    def test_former_arguments_leave_the_rescue_entry_too(self, tmp_path, wanted, replacing):
        fake = tuned_with_the_rescue_entry(tmp_path, [*ARGS, "dyndbg=+p"], replacing)
        set_kernel_args(fake.host(), wanted)
        assert fake.files.text(RESCUE_ENTRY) == UNTUNED
        assert fake.files.text(BLS_ENTRY) == " ".join([UNTUNED, *wanted])

    def test_a_run_that_is_killed_after_grubby_leaves_the_rescue_entry_to_the_next(
        self, tmp_path, monkeypatch
    ):
        fake = small(tmp_path, "el")

        def killed(*arguments, update=Grubby._update):
            update(*arguments)
            raise KeyboardInterrupt

        with monkeypatch.context() as patch:
            patch.setattr(Grubby, "_update", killed)
            for args in (ARGS, ["iommu=pt"]):
                with pytest.raises(KeyboardInterrupt):
                    set_kernel_args(fake.host(), args)
        set_kernel_args(fake.host(), ["nosmt"])
        assert fake.files.text(RESCUE_ENTRY) == UNTUNED

    def test_a_rescue_entry_that_is_the_default_is_tuned(self, tmp_path):
        fake = small(tmp_path, "el", {menu.BLS_GRUBENV: "saved_entry=0123-0-rescue\n"})
        set_kernel_args(fake.host(), ARGS)
        assert fake.next_boot[3:] == ARGS
        assert not set_kernel_args(fake.host(), ARGS).changed

    def test_entries_that_share_their_arguments(self, tmp_path):
        entries = dict.fromkeys((BLS_ENTRY, RESCUE_ENTRY), "title EL 9\noptions $kernelopts\n")
        fake = small(tmp_path, "el", entries)
        fake.programs.grub_editenv(
            menu.BLS_GRUBENV, "set", "kernelopts=root=/dev/sda1 ro console=tty0"
        )
        fake.set("grubby-merges-repeats")
        fails_and_changes_nothing(fake, ARGS, "lacks.*undone")
        fake.unset("grubby-merges-repeats")
        set_kernel_args(fake.host(), ARGS)
        assert (fake.next_boot[3:], fake.files.text(RESCUE_ENTRY)) == (ARGS, UNTUNED)

    @pytest.mark.parametrize(
        ("ours", "theirs"),
        [
            ("dyndbg=+p", "quiet"),
            ("a=^1", "quiet"),
            ("a+b", "aab"),
            ("a=/b,c:d@e%f!g-h", "quiet"),
            ("video=a.b", "video=a-b"),
            ("nosmt", "nosmt=force"),
        ],
    )
    def test_exactly_what_was_ours_is_withdrawn(self, tmp_path, ours, theirs):
        fake = small(tmp_path, "el")
        set_kernel_args(fake.host(), [ours])
        names = (BLS_ENTRY, OLDER_ENTRY, "/etc/kernel/cmdline")
        fake.write({n: fake.files.text(n).replace(ours, f"{theirs} {ours}\n") for n in names})
        set_kernel_args(fake.host(), [])
        for name in names:
            assert fake.files.text(name).endswith(f"ro console=tty0 {theirs}")

    def test_a_withdrawn_argument_that_stays_is_noticed(self, tmp_path):
        fake = small(tmp_path, "el")
        set_kernel_args(fake.host(), ["iommu=pt"])
        fake.set("grubby-removes-nothing")
        fails_and_changes_nothing(fake, [], "still has iommu=pt.*undone")

    @pytest.mark.parametrize(
        ("theirs", "ours"),
        [("a_b=1", "a.b=2"), ("iscsi=s3&cr3t", "nosmt")],
    )
    def test_an_argument_of_others_that_grubby_damages_is_put_back(self, tmp_path, theirs, ours):
        fake = small(tmp_path, "el", {BLS_ENTRY: f"{UNTUNED} {theirs} quiet\n"})
        fails_and_changes_nothing(fake, [ours], "^(?!.*cr3t)After grubby ran.*undone")

    def test_an_argument_of_others_keeps_its_quotes(self, tmp_path):
        theirs = f'{UNTUNED} acpi_osi="Windows 2020"'
        fake = small(tmp_path, "el", {BLS_ENTRY: f"{theirs}\n"})
        set_kernel_args(fake.host(), ["acpi_osi=!"])
        assert fake.files.text(BLS_ENTRY) == f"{theirs} acpi_osi=!"

    def test_what_tuned_set_stays_tuneds(self, tmp_path):
        tuneds = 'GRUB_CMDLINE_LINUX_DEFAULT="\\$tuned_params"'
        files = {
            "/etc/default/grub": f'GRUB_CMDLINE_LINUX="quiet"\n{tuneds}\n',
            BLS_ENTRY: f"{UNTUNED} $tuned_params\n",
        }
        fake = small(tmp_path, "el", files)
        fake.programs.grub_editenv(menu.BLS_GRUBENV, "set", "tuned_params=pci=noaer")
        set_kernel_args(fake.host(), ["pci=realloc"])
        assert fake.next_boot[3:] == ["pci=noaer", "pci=realloc"]
        expected = f'GRUB_CMDLINE_LINUX="quiet pci=realloc"\n{tuneds}'
        assert fake.files.text("/etc/default/grub") == expected

    def test_an_entry_that_reads_back_wrong_is_undone(self, tmp_path):
        fake = small(tmp_path, "el")
        fake.set("grubby-merges-repeats")
        fails_and_changes_nothing(fake, ARGS, "lacks.*undone")

    def test_a_foreign_value_is_not_replaced(self, tmp_path):
        fake = small(tmp_path, "el", {BLS_ENTRY: "options ro isolcpus=2\n"})
        fails_and_changes_nothing(fake, ARGS, f"{BLS_ENTRY} also sets isolcpus=2")

    def test_tuneds_arguments_count(self, tmp_path):
        fake = small(tmp_path, "el", {BLS_ENTRY: "options ro $tuned_params\n"})
        grubenv = fake.files.text(menu.BLS_GRUBENV) + "\ntuned_params=isolcpus=2\n"
        fake.write(
            {menu.BLS_GRUBENV: grubenv, "/etc/tuned/bootcmdline": 'TUNED_BOOT_CMDLINE="isolcpus=2"'}
        )
        fails_and_changes_nothing(fake, ARGS, "/etc/tuned/bootcmdline")

    def test_what_we_withdrew_is_not_foreign_where_the_entry_is_unknown(self, tmp_path):
        fake = small(tmp_path, "el")
        set_kernel_args(fake.host(), ARGS)
        fake.reboot()
        set_kernel_args(fake.host(), [])
        fake.write({menu.BLS_GRUBENV: "saved_entry=0"})
        assert take_survey(fake.files)["kernel"]["foreign_boot_args"] == []


@pytest.mark.parametrize(
    ("new", "surveyed", "was_empty", "refused"),
    [
        ([], ["hugepages=8"], True, True),
        ([], [], False, True),
        ([], ["hugepages=8"], False, False),
        (["hugepages=8", "iommu=pt"], [], True, False),
    ],
)
def test_pages_stay_under_guests_that_the_plan_was_not_held_to(
    tmp_path, new, surveyed, was_empty, refused
):
    fake = FakeHost(tmp_path)
    fake.installed -= {"docker", "podman"}
    set_kernel_args(fake.host(), ["hugepages=8"], surveyed_args=[], surveyed_empty=True)
    fake.write(guest_files(Domain()))
    with pytest.raises(HostError, match="out of date") if refused else contextlib.nullcontext():
        set_kernel_args(fake.host(), new, surveyed_args=surveyed, surveyed_empty=was_empty)
    assert ("hugepages=8" in fake.next_boot) == (refused or bool(new))
