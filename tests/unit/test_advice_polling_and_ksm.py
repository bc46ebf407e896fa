"""The remedies for the switch's polling CPUs, and for KSM."""

import pytest

from plugins.module_utils.ksm import RUN
from tests.support.advice import Cloud
from tests.support.guests import Domain
from tests.support.switch import kollas_file, polling_on


@pytest.fixture
def cloud():
    return Cloud()


@pytest.mark.parametrize("intent", [{}, {"dedicated_percent": 75, "isolate_cpus": True}])
def test_guests_on_polling_cpus(cloud, intent):
    cloud.machine(extra=polling_on(7, 15))
    cloud.set(**intent)
    with cloud.advised("pmd-cpus-taken", r"Set novatune_(\w+) to ([\d,-]+)") as (name, cpus):
        cloud.set(**{name: cpus})


def test_a_given_set_with_polling_cpus(cloud):
    cloud.set(cpu_shared_set="2-7,10-15", pmd_cpus=7)
    with cloud.advised("pmd-cpus-taken", r"novatune_(cpu\w+),.* to ([\d,-]+)") as (name, cpus):
        cloud.set(**{name: cpus})


def test_interrupts_on_polling_cpus(cloud):
    cloud.machine(extra=polling_on(4))
    cloud.set(dedicated_percent=100, isolate_cpus=True)
    with cloud.advised("pmd-cpus-interrupted", r"Set novatune_(\w+) to (\d+)") as (name, cpus):
        cloud.set(**{name: cpus})


@pytest.mark.parametrize("code", ["pmd-cpus-taken", "pmd-cpus-interrupted"])
def test_a_switch_that_is_right_on_a_staged_host(cloud, code):
    cloud.machine(extra=polling_on(4))
    cloud.set(dedicated_percent=50, isolate_cpus=True, reserved_spread=False)
    cloud.configure()
    cloud.deploy()
    cloud.boot_entry(ours=cloud.plan().tuning.kernel_args, booted=True)
    cloud.machine(guests=(Domain(pins=("7", "15"), node=1),))
    cloud.set(pmd_cpus=4, dedicated_percent=0)
    with cloud.advised(code, "rollout if it is staged"):
        cloud.machine(guests=())


def test_interrupts_that_the_operator_sends_to_polling_cpus(cloud):
    cloud.machine(extra=polling_on(4))
    cloud.set(kernel_args=["irqaffinity=0,4"])
    with cloud.advised("pmd-cpus-interrupted", "Take them out of that argument"):
        cloud.set(kernel_args=["irqaffinity=0"])


def test_a_switch_with_another_mask(cloud):
    cloud.machine(extra=polling_on(1) | kollas_file("0x2"))
    cloud.set(pmd_cpus="7,15")
    remedy = r"pmd_coremask = (\w+).*pmd-cpu-mask=(\w+)"
    with cloud.advised("pmd-mask-differs", remedy) as (kollas, mask):
        cpus = (cpu for cpu in range(16) if int(mask, 16) >> cpu & 1)
        cloud.machine(extra=polling_on(*cpus) | kollas_file(kollas))


def test_ksmtuned(cloud):
    installed = {RUN: 1, "/usr/sbin/ksmtuned": ""}
    cloud.machine(extra=installed | {"/proc/9/comm": "ksmtuned"})
    cloud.set(ksm=False)
    with cloud.advised("ksm-conflict", "systemctl disable --now ksmtuned"):
        cloud.machine(extra=installed)


def test_a_kernel_without_ksm(cloud):
    cloud.set(ksm=True)
    with cloud.advised("ksm-unsupported", "Set it to null"):
        cloud.set(ksm=None)


def test_ksm_beside_pinned_guests(cloud):
    cloud.machine(extra={RUN: 1})
    cloud.set(dedicated_percent=50)
    with cloud.advised("ksm-slows-pinned", r"Set novatune_(\w+) to (\w+)") as (name, value):
        cloud.set(**{name: value})
