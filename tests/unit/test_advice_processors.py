"""The remedies for CPU models and power management."""

import pytest

from tests.support.advice import Cloud
from tests.support.cpu_models import BROADWELL, ICELAKE, ROME, SKYLAKE, answer, server
from tests.support.planning import HOST

MODEL = r"([\w-]+)"


@pytest.fixture
def cloud():
    cloud = Cloud()
    cloud.machines[HOST] = server(SKYLAKE)
    return cloud


@pytest.fixture
def pool(cloud):
    cloud.set(cpu_model="auto")
    cloud.configure()
    return cloud


@pytest.mark.parametrize(("wrong", "remedy"), [(ROME, "The best is"), ("Westmer", "Did you mean")])
def test_a_model_that_the_host_does_not_run(cloud, wrong, remedy):
    cloud.set(cpu_model=wrong)
    with cloud.advised("cpu-model-unfit", f"{remedy} {MODEL}") as model:
        cloud.set(cpu_model=model)


def test_a_model_that_only_novas_test_refuses(cloud):
    cloud.machine(generation=ICELAKE)
    cloud.write("libvirt", "cpu_mode = custom", f"cpu_models = {ICELAKE}")
    with cloud.advised("cpu-model-unfit", r"Add (\S+) to (\w+)") as (flag, option):
        cloud.add("libvirt", f"{option} = {flag}")


def test_a_flag_in_the_kernels_spelling(pool):
    pool.write("libvirt", "cpu_model_extra_flags = avx_2")
    with pool.advised("cpu-flag-missing", r"as libvirt does: (\w+)") as flag:
        pool.write("libvirt", f"cpu_model_extra_flags = {flag}")


def test_a_host_without_libvirt(pool):
    pool.machines["new"] = server(None)
    with pool.advised("cpu-model-waits", "once nova_libvirt runs"):
        pool.machines["new"] = server(ICELAKE)


def test_a_flag_that_libvirt_does_not_offer_yet(pool):
    pool.machine(nests=False)
    pool.set(nested=True)
    with pool.advised("cpu-flag-waits", "Run tune"):
        pool.machine(nests=True)


def test_an_older_host_gets_a_pool_of_its_own(pool):
    pool.machines["old"] = server(BROADWELL)
    with pool.advised("cpu-pool-outgrown", r"another novatune_(\w+)") as name:
        pool.own_intent["old"] = {name: "old"}


def test_an_older_host_gets_the_pool_lowered(pool):
    pool.machines["old"] = server(BROADWELL)
    with pool.advised("cpu-pool-outgrown", rf"set novatune_(\w+) to {MODEL}") as (name, model):
        pool.set(**{name: model})


def test_two_makes_in_one_pool(pool):
    pool.machines["amd"] = server(ROME)
    with pool.advised("cpu-pool-mixed", r"each make a novatune_(\w+)") as name:
        pool.own_intent["amd"] = {name: "amd"}


def test_a_first_choice_below_the_operators_model(cloud):
    cloud.machines["old"] = server(BROADWELL)
    lines = ("cpu_mode = custom", f"cpu_models = {SKYLAKE}")
    cloud.write("libvirt", *lines, file=f"nova/{HOST}/nova.conf")
    cloud.set(cpu_model="auto")
    with cloud.advised("cpu-model-lowered", r"a novatune_(\w+) of their own") as name:
        cloud.own_intent[HOST] = {name: "new"}


def test_a_pool_that_could_have_more(pool):
    pool.machine(generation=ICELAKE)
    with pool.advised("cpu-model-can-rise", rf"set novatune_(\w+) to {MODEL}") as (name, model):
        pool.set(**{name: model})
        pool.configure()
        pool.set(**{name: "auto"})


def test_power_management_beside_a_dedicated_set():
    cloud = Cloud()
    cloud.set(dedicated_percent=50)
    cloud.write("libvirt", "cpu_power_management = true")
    with cloud.advised("power-management-unsafe", r"(\S+:\d+) switches.*Switch it off") as place:
        cloud.remove_line(place)


@pytest.mark.parametrize(
    ("generation", "arg"), [(ROME, "kvm_amd.nested=0"), (SKYLAKE, "kvm-intel.nested=N")]
)
def test_an_argument_that_takes_nesting_from_the_deployed_model(cloud, generation, arg):
    cloud.machines[HOST] = server(generation)
    cloud.set(cpu_model="auto", nested=True)
    cloud.configure()
    cloud.deploy()
    cloud.set(nested=None, kernel_args=[arg])
    until_deployed = ["cpu-flag-waits", "nesting-required"]
    with cloud.advised("cpu-model-unfit", "set novatune_nested to false", then=until_deployed):
        cloud.set(nested=False, kernel_args=[])


def test_an_argument_that_takes_tsx_from_the_model(cloud):
    known = answer(SKYLAKE)
    known["runs"]["Skylake-Server"] = 1
    cloud.surveyed["cpu_models"] = known | {"flags": f"{known['flags']} hle rtm"}
    cloud.set(cpu_model="Skylake-Server", kernel_args=["tsx=off", "kvm_intel.nested=0"])
    with cloud.advised("cpu-model-unfit", "takes hle and rtm away.* a model without TSX"):
        cloud.set(cpu_model=SKYLAKE)
