"""The remedies for variables, surveys, guests, CPUs, the kernel and KVM."""

from dataclasses import replace

import pytest

from plugins.module_utils import cpuset
from plugins.module_utils.hardware.deployed import PATH as DEPLOYED
from tests.support.advice import SMALL, Cloud
from tests.support.guests import Domain
from tests.support.machines import CPU, NODE
from tests.support.planning import HOST, OUR_FILE, SHARED_FILE, section

SET = r"([\d,-]*\d)"
SETS = {"cpu_shared_set": "1-3,9-11", "cpu_dedicated_set": "5-7,13-15"}
NO_CORES = {f"{CPU}/cpu{cpu}/topology": None for cpu in SMALL.cpus}
# Any host with power management and dedicated CPUs gets this.
POWER = ["power-management-unsafe"]


@pytest.fixture
def cloud():
    return Cloud()


def without(cpus, gone):
    return cpuset.to_text(cpuset.parse(cpus) - cpuset.parse(gone))


def test_a_misspelt_variable(cloud):
    cloud.set(dedicated_precent=50)
    with cloud.advised("variable-unknown", r"Did you mean novatune_(\w+)\?") as name:
        cloud.intent = {name: 50}


@pytest.mark.parametrize("name", ["reserved_memory_mb", "cpu_shared_set", "guests_max_age"])
def test_a_value_that_cannot_be_read(cloud, name):
    cloud.machine(node_gib={0: 64, 1: 64}, cores_per_node=16, threads=1)
    cloud.set(**{name: "lots"})
    with cloud.advised("variable-invalid", r"(?:such as|or) (16384|4-15\S+\d|unlimited)") as value:
        cloud.set(**{name: value})


def test_variables_that_exclude_each_other(cloud):
    cloud.set(tag_existing_flavors=True, aggregates=False)
    with cloud.advised("variables-conflict", "Unset one", then=["aggregate-filter-new"]):
        cloud.set(aggregates=None)


def test_isolating_every_cpu(cloud):
    cloud.set(cpu_dedicated_set="0-15", cpu_shared_set=[], isolate_cpus=True)
    cloud.set(accept=["cpu-zero-taken", "host-cpus-too-few"])
    with cloud.advised("variables-conflict", "Take CPU 0's core out"):
        cloud.set(cpu_dedicated_set="1-7,9-15")


def test_a_name_that_cannot_be_a_folders(cloud):
    cloud.machines["rack/2"] = SMALL
    with cloud.advised("host-name-invalid", "Rename the host"):
        cloud.machines["rack-2"] = cloud.machines.pop("rack/2")


def test_a_host_that_has_left(cloud):
    cloud.surveys["old"] = "{}"
    cloud.write("DEFAULT", file="nova/old/nova-compute.conf")
    with cloud.advised("host-departed", r"remove survey/(\w+)\.json and (\S+)\.") as (host, file):
        del cloud.surveys[host], cloud.overlays[file]


def test_a_host_without_a_survey(cloud):
    cloud.surveys[HOST] = None
    with cloud.advised("survey-missing", "Run novatune.compute.survey"):
        del cloud.surveys[HOST]


def test_a_damaged_survey(cloud):
    cloud.surveys[HOST] = "<<<<<<< HEAD"
    with cloud.advised("survey-invalid", "novatune.compute.survey"):
        del cloud.surveys[HOST]


def test_a_survey_that_could_not_read_everything(cloud):
    cloud.machine(extra={"/proc/cmdline": None})
    with cloud.advised("survey-unknown", "as a user who can read it"):
        cloud.machine(extra={})


def test_a_survey_without_cores(cloud):
    cloud.machine(extra=NO_CORES)
    cloud.set(dedicated_percent=50)
    with cloud.advised("topology-unknown", r"both novatune_(\w+) and novatune_(\w+)") as names:
        cloud.set(**{name: SETS[name] for name in names})


def test_offline_cpus_hide_their_cores(cloud):
    cloud.machine(offline=frozenset({7, 15}))
    cloud.set(dedicated_percent=50)
    with cloud.advised("topology-incomplete", "Bring them online"):
        cloud.machine(offline=frozenset())


def test_a_numa_layout_that_contradicts_itself(cloud):
    cloud.machine(extra={f"{NODE}/node1/cpulist": "0-15"})
    cloud.set(dedicated_percent=50)
    with cloud.advised("numa-contradictory", "firmware's NUMA settings"):
        cloud.machine(extra={})


def test_the_host_waits_for_nova(cloud):
    cloud.set(**SETS)
    cloud.configure()
    cloud.deploy()
    cloud.intent = {"kernel_args": ["nosmt"]}
    with cloud.advised("change-waits", "Run configure, deploy Nova, and run site"):
        cloud.configure()
        cloud.deploy()


def test_nova_waits_for_the_host(cloud):
    cloud.boot_entry(ours=["nosmt"])
    cloud.set(**SETS)
    with cloud.advised("change-waits", "Run site, which removes that argument"):
        cloud.boot_entry()


def test_a_change_that_would_hurt_guests(cloud):
    cloud.machine(guests=(Domain(),))
    cloud.set(dedicated_percent=100)
    with cloud.advised("host-staged", "[Dd]rain the host"):
        cloud.machine(guests=())


def test_overlays_that_would_hurt_guests(cloud):
    deployed = {DEPLOYED: section("cpu_dedicated_set = 2-3,10-11", name="compute")}
    cloud.machine(guests=(Domain(pins=("2", "10")),), extra=deployed)
    with cloud.advised("guests-at-risk", "Migrate those guests"):
        cloud.machine(guests=())


def test_a_host_that_is_unlike_its_twins(cloud):
    cloud.machines |= {"cmp2": SMALL, "cmp3": replace(SMALL, threads=1)}
    with cloud.advised("host-differs", "firmware"):
        cloud.machines["cmp3"] = SMALL


def test_sets_that_overlap(cloud):
    cloud.set(**SETS | {"cpu_shared_set": "1-3,5,9-11,13"})
    with cloud.advised("cpu-sets-overlap", f"CPUs {SET} are in both.*out of one") as cpus:
        cloud.set(cpu_shared_set=without(cloud.intent["cpu_shared_set"], cpus))


def test_cpus_that_the_host_lacks(cloud):
    cloud.set(cpu_dedicated_set="5-7,13-20")
    with cloud.advised("cpu-missing", f"CPUs {SET} are in.*Take them out") as cpus:
        cloud.set(cpu_dedicated_set=without("5-7,13-20", cpus))


def test_offline_cpus_in_a_set(cloud):
    cloud.machine(offline=frozenset({7, 15}))
    cloud.set(**SETS)
    with cloud.advised("cpu-offline", "or set those options", then=POWER):
        cloud.write("libvirt", "cpu_power_management = true")


@pytest.mark.parametrize("name", ["cpu_dedicated_set", "cpu_shared_set"])
def test_cpu_zero_in_a_set(cloud, name):
    cloud.set(**{name: "0-2,8-10"})
    with cloud.advised("cpu-zero-taken", f"Take CPUs? {SET} out") as cpus:
        cloud.set(**{name: without("0-2,8-10", cpus)})


def test_cpu_zero_can_stay(cloud):
    cloud.set(cpu_dedicated_set="0-2,8-10")
    with cloud.advised("cpu-zero-taken", r"add (\S+) to novatune_accept") as code:
        cloud.set(accept=[code])


def test_split_cores(cloud):
    cloud.set(cpu_shared_set="1-4,9-11", cpu_dedicated_set="5-7,12-15")
    with cloud.advised("core-split", f"shared {SET} and dedicated {SET}") as (shared, dedicated):
        cloud.set(cpu_shared_set=shared, cpu_dedicated_set=dedicated)


def test_sets_that_leave_the_host_less_than_its_reserve(cloud):
    cloud.set(reserved_cpus=6, **SETS)
    with cloud.advised("host-cpus-too-few", r"Lower novatune_reserved_cpus to (\d+)") as count:
        cloud.set(reserved_cpus=count)


def test_sets_that_leave_the_osds_too_little(cloud):
    cloud.machine(node_gib={0: 64, 1: 64})
    cloud.set(ceph_osds=2, reserved_memory_mb="auto", **SETS)
    with cloud.advised("host-cpus-too-few", r"Take at least (\d+) more") as count:
        cores = -(-int(count) // 2)
        cloud.set(cpu_shared_set=f"{1 + cores}-3,{9 + cores}-11" if cores < 3 else [])


def test_a_reserve_of_all_cpus(cloud):
    cloud.set(reserved_cpus=16)
    with cloud.advised("reserved-cpus-too-many", r"Lower novatune_(\w+)") as name:
        cloud.set(**{name: 4})


def test_a_reserve_of_half_a_core(cloud):
    cloud.set(reserved_cpus=3, dedicated_percent=50)
    with cloud.advised("reserved-cpus-rounded", r"Write (\d+)") as count:
        cloud.set(reserved_cpus=count)


def test_a_percentage_that_comes_to_no_core(cloud):
    cloud.set(dedicated_percent=10)
    with cloud.advised("no-dedicated-cpus", r"Raise novatune_(\w+)") as name:
        cloud.set(**{name: 50})


def test_isolation_without_dedicated_cpus(cloud):
    cloud.set(isolate_cpus=True)
    with cloud.advised("no-dedicated-cpus", r"Set novatune_(\w+)") as name:
        cloud.set(**{name: 50})


def test_a_host_for_pinned_guests_only(cloud):
    cloud.set(dedicated_percent=100)
    with cloud.advised("dedicated-only", "a shared set"):
        cloud.set(dedicated_percent=75)


def test_cores_of_two_kinds(cloud):
    alone = {f"{CPU}/cpu{cpu}/topology/thread_siblings_list": cpu for cpu in (7, 15)}
    cloud.machine(extra=alone)
    cloud.set(**SETS)
    with cloud.advised("dedicated-cores-unlike", r"one kind .*novatune_(\w+)") as name:
        cloud.set(**{name: "5-6,13-14"})


def test_dedicated_cpus_without_memory(cloud):
    cloud.machine(node_gib={0: 64, 1: 0})
    cloud.set(cpu_shared_set="1,9", cpu_dedicated_set="2-7,10-15")
    with cloud.advised("node-without-memory", f"CPUs {SET} are on.*shared") as cpus:
        cloud.set(cpu_shared_set=f"1,9,{cpus}", cpu_dedicated_set=without("2-7,10-15", cpus))


def test_power_management_without_cpufreq(cloud):
    strategy = "cpu_power_management_strategy = governor"
    cloud.write("libvirt", "cpu_power_management = true", strategy)
    cloud.set(**SETS)
    with cloud.advised("governor-missing", "switch cpu_power_management off"):
        cloud.write("libvirt", "cpu_power_management = false", strategy)


def test_power_management_with_two_governors(cloud):
    files = {f"{CPU}/cpu{cpu}/cpufreq/scaling_governor": "performance" for cpu in SMALL.cpus}
    cloud.machine(extra=files | {f"{CPU}/cpu7/cpufreq/scaling_governor": "powersave"})
    cloud.write("libvirt", "cpu_power_management = true")
    cloud.set(**SETS)
    with cloud.advised("governors-differ", "Give them the same", then=POWER):
        cloud.machine(extra=files)


def test_a_kernel_argument_that_yaml_has_split(cloud):
    cloud.set(kernel_args=["console=ttyS0", "115200n8"])
    with cloud.advised("kernel-arg-invalid", r'Write "(\S+)"') as arg:
        cloud.set(kernel_args=[arg])


def test_a_kernel_argument_that_names_other_cpus(cloud):
    cloud.set(kernel_args=["rcu_nocbs=3-30"])
    with cloud.advised("kernel-arg-invalid", f"the host has: {SET}") as cpus:
        cloud.set(kernel_args=[f"rcu_nocbs={cpus}"])


def test_a_fatal_argument_in_the_boot_entry(cloud):
    cloud.boot_entry(theirs=["single"])
    with cloud.advised("kernel-arg-fatal", "has single, .*Remove it"):
        cloud.boot_entry()


def test_a_misspelt_kernel_argument(cloud):
    cloud.set(kernel_args=["intel_iomu=on"])
    with cloud.advised("kernel-arg-ignored", r"is spelt (\w+)") as name:
        cloud.set(kernel_args=[f"{name}=on"])


def test_an_argument_that_changes_the_cpus_under_our_sets(cloud):
    cloud.set(kernel_args=["nosmt"], dedicated_percent=50)
    with cloud.advised("topology-changing", "first boot the host with it"):
        cloud.machine(threads=1)
        cloud.boot_entry(ours=["nosmt"], booted=True)


def test_too_many_kernel_arguments(cloud):
    cloud.set(kernel_args=[f"a{n}=123456789" for n in range(200)])
    with cloud.advised("cmdline-too-long", r"beyond (\d+).*fewer arguments") as most:
        del cloud.intent["kernel_args"][int(most) // 15 :]


def test_shared_cpus_that_others_isolate(cloud):
    cloud.boot_entry(theirs=["isolcpus=2-3"])
    cloud.set(**SETS)
    with cloud.advised("isolated-cpus-shared", "Remove that argument"):
        cloud.boot_entry()


def test_isolated_cpus_without_a_set(cloud):
    cloud.set(kernel_args=["isolcpus=2-3,10-11"])
    with cloud.advised("isolated-cpus-shared", rf"Set novatune_(\w+) to {SET}") as (name, cpus):
        cloud.set(**{name: cpus})


def test_an_isolated_pin_set(cloud):
    cloud.write("DEFAULT", "vcpu_pin_set = 2-7,10-15")
    cloud.set(kernel_args=["isolcpus=2-7,10-15"])
    with cloud.advised("isolated-cpus-shared", rf"Set novatune_(\w+) to {SET}") as (name, cpus):
        assert (name, cpus) == ("cpu_dedicated_set", "2-7,10-15")
        cloud.set(**{name: cpus})


def test_a_kernel_without_nohz_full(cloud):
    cloud.machine(extra={f"{CPU}/nohz_full": None})
    cloud.set(isolate_cpus=True, **SETS)
    with cloud.advised("isolation-partial", "a kernel that has it"):
        cloud.machine(extra={})


def test_nesting_on_arm(cloud):
    cloud.machine(processor="arm")
    cloud.set(nested=True)
    with cloud.advised("nested-unsupported", "to null"):
        cloud.set(nested=None)


def test_an_option_with_which_kvm_does_not_load(cloud):
    file = "/etc/modprobe.d/kvm.conf"
    cloud.machine(processor="amd", extra={file: "options kvm-amd nested=y"})
    with cloud.advised("nested-option-invalid", r"Write (nested=\w)") as option:
        cloud.machine(extra={file: f"options kvm-amd {option}"})


def test_guests_that_need_the_nesting_that_is_switched_off(cloud):
    cloud.write("libvirt", "cpu_model_extra_flags = pcid,vmx")
    cloud.set(nested=False)
    with cloud.advised("nesting-required", r"Take (\w+) out of cpu_model_extra_flags") as flag:
        cloud.overlays[SHARED_FILE] = cloud.overlays[SHARED_FILE].replace(f",{flag}", "")


def test_nesting_that_guests_cannot_see(cloud):
    cloud.write("libvirt", "cpu_mode = custom", "cpu_models = Haswell")
    cloud.set(nested=True)
    with cloud.advised("nesting-hidden", r"\[(\w+)\], put (\S+) into (\w+)") as (name, flag, key):
        cloud.add(name, f"{key} = {flag}", file=OUR_FILE)
