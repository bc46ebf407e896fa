"""Kernel arguments are judged by what they do, in our list and in the boot entry alike."""

import json
from dataclasses import replace

import pytest

from plugins.module_utils.boot import cmdline, effects, trial
from plugins.module_utils.boot.job import set_kernel_args
from plugins.module_utils.boot.record import PATH as RECORD
from plugins.module_utils.host import HostError
from plugins.module_utils.parameters import FIRST_LOOKED_FOR, KERNEL
from plugins.plugin_utils.destinations.members import members
from plugins.plugin_utils.variables.values import unquoted
from tests.support.guests import Domain, guest_files
from tests.support.hosts import FakeHost
from tests.support.machines import GIB, Machine
from tests.support.planning import HOST, OUR_FILE, plan, section
from tests.support.site import Site

EMPTY = Machine(cores_per_node=8)
BUSY = replace(EMPTY, guests=(Domain(1, "web"),))
OLD_KERNEL = replace(EMPTY, release="5.15.0-130-generic")
SETS = {OUR_FILE: section("cpu_dedicated_set = 4,20", "cpu_shared_set = 1,17", name="compute")}


def entry(args, machine=EMPTY, *, booted=False, ours=False):
    files = {"/boot/grub/grub.cfg": f"menuentry L {{\nlinux /k ro {args}\n}}"}
    if ours:
        files[RECORD] = json.dumps({"args": args.split(), "replacing": None})
    return replace(machine, cmdline=f"ro {args}" if booted else "ro", extra=machine.extra | files)


def by_the_first_release(machine, own):
    saved, keys = machine.survey(), FIRST_LOOKED_FOR[KERNEL].split()
    kernel = saved["kernel"]
    del saved["looked_for"], kernel["suspect_boot_args"], kernel["hugepage_sysctl_count"]
    for name in ("running_args", "foreign_boot_args"):
        kernel[name] = cmdline.tuning_only(kernel[name], keys)
    kernel["own_boot_args"] = [cmdline.masked(arg, keys) for arg in own.split()]
    return saved


def said(planned):
    return [f.text for f in planned.findings if f.code.startswith(("kernel-", "topology-"))]


SMT_OFF = (
    "nosmt=force mitigations=auto,nosmt mds=full,nosmt l1tf=full l1tf=full,force l1tf=flush,nosmt "
    "tsx_async_abort=full,nosmt mmio_stale_data=full,nosmt retbleed=unret,nosmt smt-enabled=off"
)


@pytest.mark.parametrize("arg", [*SMT_OFF.split(), "nolapic", "maxcpus=8", "disableapic"])
def test_what_takes_cpus_never_reaches_a_pinned_guest(arg):
    pinned = replace(EMPTY, guests=(Domain(1, "db", pins=("4", "20"), emulator="4,20", node=0),))
    assert cmdline.disables_smt(arg) == (arg in SMT_OFF.split())
    assert plan(pinned, SETS, kernel_args=[arg]).refused
    assert plan(pinned, kernel_args=[arg]).host.staged
    assert plan(pinned, SETS, kernel_args=["iommu=pt"]).host.status == "ok"
    assert arg in plan(entry(arg), SETS, audited=True).message("warning", "topology-changing")
    assert not said(plan(entry(arg, booted=True), SETS, audited=True))


@pytest.mark.parametrize(
    ("arg", "refused"),
    [
        ("memmap=16G!32G", True),
        ("movablecore=50%", True),
        ("cma=8G", True),
        ("crashkernel=2G-64G:512M,64G-:4096M", True),
        ("reserve_mem=4G:4096:log", True),
        ("crashkernel=1G-4G:192M,64G-:512M@4G", False),
    ],
)
def test_what_takes_memory_matters_to_pages(arg, refused):
    pages = [{"size": "1G", "pages": 16}]
    assert plan(hugepages=pages, kernel_args=[arg]).refused == refused
    assert plan(entry(arg), hugepages=pages).refused == refused
    assert not plan(dedicated_percent=50, kernel_args=[arg]).refused
    assert plan(BUSY, kernel_args=[arg]).host.staged


def test_only_a_large_host_needs_x2apic():
    assert plan(Machine(cores_per_node=96), dedicated_percent=50, kernel_args="nox2apic").refused
    assert not plan(dedicated_percent=50, kernel_args="nox2apic").refused


@pytest.mark.parametrize(
    "arg",
    [
        "systemd.unit=rescue.target",
        "mem=64",
        "mem=512M",
        "memmap=exactmap",
        "single",
        "1",
        "rd.break=pre-mount",
        "systemd.mask=docker.service",
        "modprobe.blacklist=nouveau,kvm-intel",
        "pci=off",
        "nomodule",
    ],
)
def test_what_keeps_a_host_from_coming_back(arg):
    refusal = plan(kernel_args=[arg]).message("error", "kernel-arg-invalid")
    warning = plan(entry(arg), audited=True).message("warning", "kernel-arg-fatal")
    assert refusal.partition(" has ")[2] == warning.partition(" has ")[2]
    assert arg in refusal

    kept = plan(entry(arg, BUSY, ours=True), kernel_args=[arg])
    assert (kept.host.status, kept.tuning.kernel_args) == ("ok", (arg,))
    assert arg in kept.message("warning", "kernel-arg-fatal")
    assert plan(entry(arg, BUSY, ours=True)).host.status == "ok"


@pytest.mark.parametrize("arg", ["net.ifnames=0", "rd.lvm=0", "rootflags=noatime"])
def test_what_only_suits_a_host_that_was_installed_with_it(arg):
    assert plan(kernel_args=[arg]).refused
    assert not said(plan(entry(arg), audited=True))
    assert not said(plan(entry(arg, booted=True, ours=True), kernel_args=[arg], audited=True))


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("", "iommu=pt intel_iommu=on amd_iommu=on nosoftlockup console=ttyS0,115200n8", "ok"),
        ("", "mitigations=off processor.max_cstate=1 tsc=reliable l1tf=flush", "ok"),
        ("", "iommu=off", "staged"),
        ("", "tsx=off", "staged"),
        ("", "vfio-pci.ids=8086:1572", "staged"),
        ("", "systemd.unit=multi-user.target", "staged"),
        ("", "systemd.mask=cups.service", "staged"),
        ("", "never.heard=of", "staged"),
        ("never.heard=of", "never.heard=of nowatchdog", "ok"),
        ("never.heard=of", "never.heard=before", "staged"),
        ("never.heard=of", "", "staged"),
        ("intel_iommu=on", "", "staged"),
        ("iommu=soft", "iommu=pt", "staged"),
        ("iommu=pt kvm-intel.nested=1 console=ttyS1 nowatchdog", "", "ok"),
        ("processor.max_cstate=1", "processor.max_cstate=0", "ok"),
    ],
)
def test_only_what_is_known_to_be_harmless_changes_under_guests(old, new, status, tmp_path):
    busy, empty = (entry(old, machine, booted=True, ours=True) for machine in (BUSY, EMPTY))
    assert plan(busy, kernel_args=new).host.status == status
    assert plan(empty, kernel_args=new, given={"guests": {}}).host.status == status
    assert plan(empty, kernel_args=new).host.status == "ok"

    # The host's own last look, after a guest has arrived.
    fake = FakeHost(tmp_path)
    fake.installed -= {"docker", "podman"}
    set_kernel_args(fake.host(), old.split())
    fake.write(guest_files(Domain()))
    surveyed = list(map(cmdline.masked, old.split()))
    if status == "staged":
        with pytest.raises(HostError, match="out of date"):
            set_kernel_args(fake.host(), new.split(), surveyed_args=surveyed, surveyed_empty=True)
    arguments = {"surveyed_args": surveyed, "surveyed_empty": status == "ok"}
    assert set_kernel_args(fake.host(), new.split(), **arguments).changed


def test_a_staged_argument_gets_a_trial_boot(tmp_path):
    site = Site(tmp_path, {"kernel_args": ["tsx=off"]})
    empty, site.guests = site.guests, BUSY.saved_guests()
    assert site.plan().hosts[HOST].staged
    assert members(site.plan(), {}, [HOST])[HOST].takes == "reboot"
    site.guests = empty
    set_kernel_args(site.host(), site.plan().hosts[HOST].approved.kernel_args, trial="required")
    assert trial.report(site.host(), "probe")["phase"] == "armed"
    site.boot()
    assert "tsx=off" in site.files.text("/proc/cmdline")
    site.boot()
    assert "tsx=off" not in site.files.text("/proc/cmdline")


@pytest.mark.parametrize("booted", [True, False])
@pytest.mark.parametrize("args", ["mds=full,nosmt", "memmap=16G!32G", "nolapic", "tsx=off"])
def test_an_upgrade_leaves_what_is_written(args, booted):
    machine = entry(args, replace(EMPTY, guests=(Domain(1, cpuset="1,17"),)), ours=True)
    machine = replace(machine, cmdline=f"ro {args}") if booted else machine
    given = {"guests": {HOST: machine.saved_guests()}}
    for survey in (machine.survey(), by_the_first_release(machine, args)):
        host = plan(survey, SETS, kernel_args=args, given=given).host
        assert (host.status, host.impact.takes) == ("ok", "nothing" if booted else "reboot")


def test_a_survey_without_the_running_arguments_is_named():
    unread = replace(EMPTY, extra={"/proc/cmdline": None})
    assert "/proc/cmdline" in plan(unread, audited=True).message("note", "survey-unknown")
    assert "survey-unknown" not in plan(EMPTY, audited=True).codes("note")


def test_the_audit_names_a_gap_in_the_survey_once():
    planned = plan(EMPTY.survey() | {"ceph_osds": None}, SETS, audited=True)
    (note,) = (found.message for found in planned.findings if found.code == "survey-unknown")
    assert "cpu_shared_set" not in note


def test_new_sets_wait_for_the_boot_of_a_written_argument():
    machine = entry("mds=full,nosmt", ours=True)
    assert plan(machine, kernel_args="mds=full,nosmt", dedicated_percent=50).refused


@pytest.mark.parametrize(
    ("machine", "args", "words"),
    [
        (EMPTY, "transparent_hugepages=never", "is spelt transparent_hugepage."),
        (EMPTY, "hugepagesize=1G", "is spelt hugepagesz."),
        (EMPTY, "default_hugepage_size=1G", "is spelt default_hugepagesz."),
        (EMPTY, "isolcpu=2-3", "is spelt isolcpus."),
        (EMPTY, "no_hz_full=2-3", "is spelt nohz_full."),
        (EMPTY, "IOMMU=pt", "is spelt iommu."),
        (EMPTY, "intel_idle_max_cstate=1", "is spelt intel_idle.max_cstate."),
        (EMPTY, "mitigations=of", "Write off."),
        (EMPTY, "intel_pstate=disabled", "Write disable."),
        (EMPTY, "transparent_hugepage=off", "Write always or madvise or never."),
        (EMPTY, "isolcpus=managed_irqs,2-3", "It has domain and managed_irq"),
        (EMPTY, "hugetlb_cma=4G nosuch", None),
        (OLD_KERNEL, "nohz_full=2-15,18-31 isolcpus=4-15,20-31", "20-31, which kernel 5.15"),
        (OLD_KERNEL, "isolcpus=4-15,20-31 nohz_full=2-15,18-31", "18-31, which kernel 5.15"),
        (OLD_KERNEL, "nohz_full=2-3 isolcpus=managed_irq,domain,2,3", None),
        (EMPTY, "nohz_full=2-15,18-31 isolcpus=4-15,20-31", None),
        (EMPTY, "nosmap nosmep nomce kvm_amd.avic=1 nohlt rcu_nocbs pci=nomio iommu=on", None),
        (EMPTY, "pci=nobfsort intel_iommu=on,forcedac", None),
        (EMPTY, "hugetlb_free_vmemmap=on transparent_hugepage_shmem=never idle=poll", None),
    ],
)
def test_what_the_kernel_would_ignore(machine, args, words):
    ours, theirs = plan(machine, kernel_args=args), plan(entry(args, machine), audited=True)
    for planned in (ours, theirs):
        if words:
            assert words in planned.message("warning", "kernel-arg-ignored")
        else:
            assert not said(planned)


def test_a_finding_of_ours_hides_none_in_the_boot_entry():
    planned = plan(entry("isolcpu=3"), kernel_args="mitigations=of", audited=True)
    assert [text.split(" has ")[0] for text in said(planned)] == [
        "novatune_kernel_args",
        "The boot entry",
    ]


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ("transparent_hugepage=never transparent_hugepage=always", "competes with"),
        ("isolcpus=2 isolcpus=3", "drops after isolcpus=2"),
        ("nohz_full=2 nohz_full=3", "drops after nohz_full=2"),
        ("isolcpus=nohz,domain,2 nohz_full=2-5", "drops after isolcpus=nohz"),
        ("hugetlb_cma=4G hugepagesz=1G hugepages=4", "skip the 1G pages"),
    ],
)
def test_arguments_of_others_that_undo_each_other(args, words):
    assert words in plan(entry(args), audited=True).message("warning", "kernel-arg-ignored")


def test_the_flag_nohz_of_others_is_right_on_a_kernel_that_has_it():
    args = "isolcpus=nohz,domain,managed_irq,2-3 nohz_full=2-3"
    assert not said(plan(entry(args), audited=True))
    lacking = replace(EMPTY, extra={f"/boot/config-{EMPTY.release}": "CONFIG_NO_HZ_IDLE=y"})
    assert "NO_HZ_FULL" in said(plan(entry(args, lacking), audited=True))[0]


def test_a_survey_holds_no_secret():
    args = "rd.iscsi.password=hunter2 systemd.run=/bin/login:hunter2 consol=hunter2 iommo=hunter2"
    saved = entry(args, booted=True).survey()
    assert len(saved["kernel"]["suspect_boot_args"]) == 3
    assert "hunter2" not in json.dumps(saved)


@pytest.mark.parametrize(
    "arg",
    [
        "console=ttyS0,115200n8",
        "isolcpus=managed_irq,domain,2-3,18-19",
        "mds=full,nosmt",
        "l1tf=full,force",
        "intel_iommu=on,sm_on",
        "pci=realloc,hpmemsize=2M",
        "modprobe.blacklist=nouveau,nvidiafb",
        "vfio-pci.ids=10de:1db6,10de:1eb8",
        "crashkernel=512M,high",
        "pcie_acs_override=downstream,multifunction",
    ],
)
def test_an_argument_that_yaml_has_split(arg):
    pieces = unquoted(f"[{arg}]")
    refusal = plan(kernel_args=["quiet", *pieces, "nosoftlockup"])
    assert f'Write "{arg}", with' in refusal.message("error", "kernel-arg-invalid")
    assert not said(plan(kernel_args=[arg, "nosoftlockup", "8250.nr_uarts=4", "nomodeset"]))
    written = plan(entry(" ".join(pieces), booted=True, ours=True), kernel_args=pieces)
    assert list(written.tuning.kernel_args) == pieces
    assert f'"{arg}"' in written.message("warning", "kernel-arg-ignored")


def test_a_piece_that_yaml_has_made_a_number():
    planned = plan(kernel_args=["console=ttyS0", 115200])
    assert 'write "console=ttyS0,115200"' in planned.message("error", "variable-invalid")


@pytest.mark.parametrize(
    "entries",
    [
        ["mitigations=auto nosmt"],
        ["iommu=pt", "panic=5"],
        ["tsc=reliable", "nowatchdog"],
        ["modprobe.blacklist=nouveau", "nofb"],
        ["rd.driver.pre=vfio-pci", "nompath"],
    ],
)
def test_neighbours_that_were_never_one_argument(entries):
    assert not effects.split_at_commas(entries)


class TestSysctls:
    FILE = "/etc/sysctl.d/80-pages.conf"
    BOOT = "default_hugepagesz=1G hugepagesz=1G hugepages=16"

    def audit(self, args, count):
        pools = {(0, GIB): 8, (1, GIB): 8} if args else {}
        machine = replace(EMPTY, pools=pools, extra={self.FILE: f"vm.nr_hugepages = {count}"})
        return plan(entry(args, machine, booted=True), audited=True)

    def test_one_resizes_the_pool_of_the_boot_entry(self):
        assert self.FILE in self.audit(self.BOOT, 4).message("warning", "hugepages-set-elsewhere")

    @pytest.mark.parametrize(("args", "count"), [(BOOT, 16), ("hugepagesz=1G hugepages=16", 4)])
    def test_one_leaves_that_pool_alone(self, args, count):
        assert "hugepages-set-elsewhere" not in self.audit(args, count).codes("warning")

    def test_its_pages_must_fit(self):
        assert "hugepages-do-not-fit" in self.audit("", 130_000).codes("warning")
        assert "hugepages-do-not-fit" not in self.audit("", 1024).codes("warning")

    def test_one_on_the_command_line(self):
        arg = "sysctl.vm.nr_hugepages=8"
        assert plan(kernel_args=arg).refused
        planned = plan(entry(arg), hugepages=[{"size": "1G", "pages": 16}])
        assert "the boot entry" in planned.message("error", "hugepages-set-elsewhere")
