import pytest

from plugins.plugin_utils.knobs.nesting import NESTING
from tests.support.machines import CPU, Machine
from tests.support.planning import plan

UNEVEN = [{"size": "1G", "pages": {0: 8, 1: 16}}]
EVEN = [{"size": "1G", "pages": 16}]
NO_RELEASE = {"/proc/sys/kernel/osrelease": None}


def arguments(planned):
    return " ".join(planned.tuning.kernel_args)


def small(**changes):
    return Machine(cores_per_node=4, **changes)


def test_all_arguments_in_order():
    planned = plan(
        small(),
        dedicated_percent=50,
        isolate_cpus=True,
        hugepages=[{"size": "2M", "pages": {1: 8}}, {"size": "1G", "pages": {0: 8, 1: 8}}],
        transparent_hugepages="never",
        kernel_args=["iommu=pt"],
    )
    assert arguments(planned) == (
        "default_hugepagesz=2M hugepagesz=2M hugepages=1:8 hugepagesz=1G hugepages=0:8,1:8 "
        "transparent_hugepage=never isolcpus=managed_irq,domain,3,7,11,15 nohz_full=3,7,11,15 "
        "rcu_nocbs=3,7,11,15 irqaffinity=0-2,4-6,8-10,12-14 iommu=pt"
    )


def test_isolation_goes_as_far_as_the_kernel():
    machine = small(release="5.4.0", extra={"/boot/config-5.4.0": "CONFIG_NO_HZ_IDLE=y"})
    planned = plan(machine, cpu_dedicated_set="3,11", isolate_cpus=True)
    assert arguments(planned) == "isolcpus=3,11 irqaffinity=0-2,4-10,12-15"
    assert "nohz_full" in planned.message("note", "isolation-partial")


def test_nothing_to_isolate():
    planned = plan(isolate_cpus=True)
    assert (arguments(planned), planned.codes("warning")) == ("", {"no-dedicated-cpus"})


@pytest.mark.parametrize(
    ("machine", "pages", "counts", "notes"),
    [
        (small(release="5.15.0-130-generic"), EVEN, "16", set()),
        (small(processor="power"), EVEN, "16", set()),
        (small(node_gib={0: 64}), EVEN, "16", set()),
        (small(release="5.16.0"), UNEVEN, "0:8,1:16", set()),
        (small(release="5.14.0-503.el9_5.x86_64"), UNEVEN, "0:8,1:16", {"survey-unknown"}),
        (small(extra=NO_RELEASE), UNEVEN, "0:8,1:16", {"survey-unknown"}),
    ],
)
def test_the_form_of_the_counts(machine, pages, counts, notes):
    planned = plan(machine, hugepages=pages)
    assert (planned.tuning.kernel_args[-1], planned.codes("note")) == (f"hugepages={counts}", notes)


def test_a_kernel_without_a_release_is_not_given_a_name():
    note = plan(small(extra=NO_RELEASE), hugepages=UNEVEN).message("note", "survey-unknown")
    assert "and the survey found no release." in note


@pytest.mark.parametrize(
    ("machine", "pages", "code"),
    [
        (small(release="5.15.0-130-generic"), UNEVEN, "kernel-too-old"),
        (
            small(release="5.15.0", node_gib={0: 64, 1: 64, 2: 64}, cpuless=(2,)),
            EVEN,
            "kernel-too-old",
        ),
        (
            small(release="5.17.0", node_gib={0: 64, 8: 64}),
            [{"size": "1G", "pages": {8: 1}}],
            "kernel-too-old",
        ),
        (small(processor="power"), UNEVEN, "hugepages-per-node-unsupported"),
    ],
)
def test_a_kernel_that_cannot_place_pages(machine, pages, code):
    assert plan(machine, hugepages=pages).codes("error") == {code}


@pytest.mark.parametrize(
    ("args", "code", "words"),
    [
        (["hugepages=900"], "kernel-arg-invalid", "Use novatune_hugepages"),
        (["root=/dev/sdb"], "kernel-arg-invalid", "boots at all"),
        (
            ["transparent_hugepage=always"],
            "kernel-arg-invalid",
            "competes with transparent_hugepage=never",
        ),
        (["iommu=pt", "iommu=off"], "kernel-arg-invalid", "competes with iommu=pt"),
        (["nosmt"], "topology-changing", "change the CPUs"),
        (["mitigations=auto,nosmt"], "topology-changing", "change the CPUs"),
        (["acpi=off"], "topology-changing", "change the CPUs"),
        (["numa=off"], "topology-changing", "change the CPUs"),
        (["isolcpus=3-30"], "kernel-arg-invalid", "the host has: 0-15"),
        (["isolcpus=nohz,domain,3"], "kernel-arg-invalid", "NO_HZ_FULL"),
        (["isolcpus=0,3"], "cpu-zero-taken", "CPU 0"),
        (["isolcpus=2-3"], "isolated-cpus-shared", "CPUs 2 are in the shared set"),
        ([f"a{n}=123456789" for n in range(200)], "cmdline-too-long", "characters"),
    ],
)
def test_extra_arguments_that_are_refused(args, code, words):
    planned = plan(small(), dedicated_percent=50, transparent_hugepages="never", kernel_args=args)
    assert words in planned.message("error", code)


def test_extra_arguments_that_are_fine():
    args = ("console=tty0", "console=ttyS0", "isolcpus=3,11", "mitigations=off")
    assert plan(small(), dedicated_percent=50, kernel_args=list(args)).tuning.kernel_args == args
    nosmt = small(offline=frozenset(range(8, 16)), extra={f"{CPU}/smt/control": "off"})
    assert not plan(nosmt, dedicated_percent=50, kernel_args=["nosmt"]).refused


def test_isolation_by_someone_else_must_stay_off_the_shared_set():
    planned = plan(small(cmdline="ro isolcpus=2-3"), dedicated_percent=50)
    assert "not ours" in planned.message("error", "isolated-cpus-shared")
    assert not plan(small(cmdline="ro isolcpus=3,11"), dedicated_percent=50).findings


def test_isolation_that_the_next_boot_ends_is_only_a_warning():
    grub_cfg = "menuentry Linux {\nlinux /vmlinuz ro\n}"
    machine = small(cmdline="ro isolcpus=2-3", extra={"/boot/grub/grub.cfg": grub_cfg})
    assert "Reboot before" in plan(machine, dedicated_percent=50).message(
        "warning", "isolated-cpus-shared"
    )


@pytest.mark.parametrize(
    ("processor", "nested", "warnings"),
    [
        ("amd", True, set()),
        ("no-vmx", True, {"nested-unsupported"}),
        ("arm", None, {"nested-unsupported"}),
    ],
)
def test_nesting(processor, nested, warnings):
    planned = plan(small(processor=processor), nested=True)
    assert (NESTING.of(planned.tuning), planned.codes("warning")) == (nested, warnings)


def next_boot(args, **changes):
    return small(extra={"/boot/grub/grub.cfg": f"menuentry L {{\nlinux /k {args}\n}}"}, **changes)


@pytest.mark.parametrize("arg", ["nosmt", "mem=64G", "numa=off"])
def test_a_change_of_topology_that_waits_in_the_boot_entry(arg):
    assert plan(next_boot(arg), dedicated_percent=50).codes("error") == {"topology-changing"}
    booted = next_boot(arg, cmdline=arg, threads=1 if arg == "nosmt" else 2)
    assert not plan(booted, dedicated_percent=50).refused
    assert not plan(next_boot(arg), nested=True).refused


@pytest.mark.parametrize("text", ["[compute]\ncpu_shared_set = 9", "[DEFAULT]\nvcpu_pin_set = 9"])
def test_nosmt_would_take_cpus_from_the_operators_sets(text):
    assert plan(small(), {"nova.conf": text}, kernel_args=["nosmt"]).refused


def test_of_the_topology_only_memory_matters_to_a_reserve():
    assert plan(reserved_memory_mb="auto", kernel_args=["mem=8G"]).refused
    assert not plan(reserved_memory_mb="auto", kernel_args=["nosmt"]).refused


def test_our_isolation_does_not_hide_another_files():
    name = "/etc/default/grub.d/ansible.cfg"
    machine = small(cmdline="isolcpus=2-15", extra={name: 'GRUB_CMDLINE_LINUX="isolcpus=2-15"'})
    planned = plan(machine, dedicated_percent=50, isolate_cpus=True)
    assert name in planned.message("error", "isolated-cpus-shared")


def test_without_sets_guests_float_over_isolated_cpus():
    assert plan(small(), kernel_args=["isolcpus=2-15"]).codes("warning") == {"isolated-cpus-shared"}
    withdrawn = plan(next_boot("ro", cmdline="isolcpus=2-15"))
    assert "Reboot before" in withdrawn.message("warning", "isolated-cpus-shared")


def test_nesting_is_set_in_one_place():
    assert plan(nested=True, kernel_args=["kvm-intel.nested=0"]).refused
    assert not plan(kernel_args=["kvm-intel.nested=0"]).refused
