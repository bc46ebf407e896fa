import json

from tests.support import CHECKOUT

testinfra_hosts = ["local://"]
WORK = CHECKOUT / ".cache/molecule-default"


def test_the_surveyed_osds_are_in_both_reserves(host):
    overlay = host.file(f"{WORK}/config/nova/hci1/nova-compute.conf").content_string
    assert "reserved_host_memory_mb = 73728\n" in overlay
    assert "cpu_shared_set = 4-11,24-31,44-51,64-71\n" in overlay


def test_a_plain_host_gets_no_cpu_sets(host):
    overlay = host.file(f"{WORK}/config/nova/plain1/nova-compute.conf").content_string
    assert "reserved_host_memory_mb = 31744\n" in overlay
    assert "cpu_" not in overlay


def test_the_scheduler_gets_the_filter(host):
    assert host.file(f"{WORK}/config/nova/nova-scheduler.conf").contains(",NUMATopologyFilter$")


def test_the_plan_has_the_pages(host):
    plan = json.loads(host.file(f"{WORK}/novatune/plan.json").content_string)
    assert "hugepages=0:76,1:76" in plan["hosts"]["hci1"]["kernel_args"]
