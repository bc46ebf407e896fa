"""The remedies for the memory reserve and for hugepages."""

import pytest
import yaml

from plugins.module_utils.hardware.deployed import PATH as DEPLOYED
from plugins.module_utils.hugetlbfs.mounts import QEMU_CONF
from tests.support.advice import Cloud
from tests.support.machines import GIB, NODE
from tests.support.planning import section

# Every host with more than a few pages gets this, whatever else is wrong.
PAGES = ["ordinary-guests-on-hugepages"]


@pytest.fixture
def cloud():
    return Cloud()


def pages(count, size="1G", **more):
    return [{"size": size, "pages": count, **more}]


def test_a_node_whose_memory_is_unknown(cloud):
    cloud.machine(extra={f"{NODE}/node1/meminfo": None})
    cloud.set(reserved_memory_mb="auto")
    with cloud.advised("memory-unknown", "Survey the live host"):
        cloud.machine(extra={})


def test_a_host_without_page_sizes(cloud):
    cloud.machine(page_sizes_kb=())
    cloud.set(hugepages=pages(4))
    with cloud.advised("page-size-unknown", r"unset novatune_(\w+)") as name:
        del cloud.intent[name]


def test_a_reserve_of_all_memory(cloud):
    cloud.set(reserved_memory_mb="64G")
    with cloud.advised("reserved-memory-too-large", "novatune_reserved_memory_mb"):
        cloud.set(reserved_memory_mb="16G")


def test_a_reserve_beside_file_backed_memory(cloud):
    cloud.write("libvirt", "file_backed_memory = 40000")
    cloud.add("DEFAULT", "ram_allocation_ratio = 1.0")
    cloud.set(reserved_memory_mb=8192)
    with cloud.advised("reserved-memory-impossible", r"novatune_(\w+) to (\d+)") as (name, value):
        cloud.set(**{name: value})


def test_a_reserve_that_is_too_small(cloud):
    cloud.set(reserved_memory_mb=512)
    with cloud.advised("reserved-memory-too-small", r"Set novatune_(\w+) to (\w+)") as (
        name,
        value,
    ):
        cloud.set(**{name: value})


def test_a_page_size_that_the_host_lacks(cloud):
    cloud.machine(page_sizes_kb=(2048,))
    cloud.set(hugepages=pages(4))
    with cloud.advised("page-size-missing", r"Choose from (\w+)") as size:
        cloud.set(hugepages=pages(4, size))


def test_a_node_that_the_host_lacks(cloud):
    cloud.set(hugepages=pages({2: 4}))
    with cloud.advised("node-missing", r"Choose from nodes (\d)", then=PAGES) as node:
        cloud.set(hugepages=pages({node: 4}))


@pytest.mark.parametrize(("size", "count"), [("1G", 40), ("2M", 20000)])
def test_pages_that_do_not_fit(cloud, size, count):
    cloud.set(hugepages=pages({0: count}, size))
    with cloud.advised("hugepages-do-not-fit", r"at most (\d+) pages", then=PAGES) as most:
        cloud.set(hugepages=pages({0: most}, size))


def test_pages_that_leave_less_than_the_reserve(cloud):
    cloud.set(hugepages=pages(48), reserved_memory_mb=20000)
    with cloud.advised("ordinary-memory-short", r"(\d+) MiB less in", then=PAGES) as mb:
        cloud.set(hugepages=pages(48 + -int(mb) // 1024))


def test_a_reserve_that_the_pages_do_not_leave(cloud):
    cloud.set(hugepages=pages(48), reserved_memory_mb=20000)
    remedy = r"or set novatune_(\w+) to (\d+)"
    with cloud.advised("ordinary-memory-short", remedy, then=PAGES) as (name, mb):
        cloud.set(**{name: mb})


def test_pages_that_fit_neither_their_nodes_nor_beside_the_reserve(cloud):
    cloud.set(hugepages=pages({0: 40, 1: 40}))
    remedy = r"at most (\d+) pages.*at most (\d+) MiB"
    with cloud.advised("hugepages-do-not-fit", remedy, then=PAGES) as (first, mb):
        cloud.set(hugepages=pages({0: first, 1: int(mb) // 1024 - int(first)}))


def test_more_pages_for_the_host_than_there_are(cloud):
    cloud.set(hugepages=pages({0: 4, 1: 4}, host_pages={0: 6}))
    with cloud.advised("host-pages-exceed-pool", r"at most (\d+)", then=PAGES) as most:
        cloud.set(hugepages=pages({0: 4, 1: 4}, host_pages={0: most}))


def test_a_sysctl_that_resizes_the_pool(cloud):
    cloud.machine(extra={"/etc/sysctl.d/50-pages.conf": "vm.nr_hugepages = 9"})
    cloud.set(hugepages=pages(4))
    with cloud.advised("hugepages-set-elsewhere", r"set in (\S+),.*Remove", then=PAGES) as file:
        cloud.machine(extra={file: ""})


def test_a_mount_that_libvirt_is_not_told_of(cloud):
    cloud.machine(extra={QEMU_CONF: 'hugetlbfs_mount = "/dev/hugepages"'})
    cloud.set(hugepages=[*pages(4), *pages(512, "2M")])
    with cloud.advised("hugepages-not-mounted", r"Add (\S+) to hugetlbfs_mount") as folder:
        cloud.machine(extra={QEMU_CONF: f'hugetlbfs_mount = ["/dev/hugepages", "{folder}"]'})


def test_a_kernel_that_got_fewer_pages(cloud):
    def boot(count):
        cloud.boot_entry(theirs=["hugepagesz=1G", f"hugepages=0:{count},1:4"], booted=True)

    cloud.machine(pools={(0, GIB): 6, (1, GIB): 4})
    boot(8)
    with cloud.advised("hugepages-short", r"(\d+) of \d+ on node 0.*Ask for fewer") as granted:
        boot(granted)


def test_overcommitted_memory(cloud):
    cloud.write("DEFAULT", "ram_allocation_ratio = 1.5")
    with cloud.advised("memory-overcommitted", r"Set the ratio to ([\d.]*\d)") as ratio:
        cloud.write("DEFAULT", f"ram_allocation_ratio = {ratio}")


def test_dedicated_cpus_on_a_node_without_pages(cloud):
    cloud.set(dedicated_percent=50, hugepages=pages({0: 4}))
    with cloud.advised("hugepages-mismatch", r"Node (\d) has .*Give it pages") as node:
        cloud.set(hugepages=pages({0: 4, int(node): 4}))


def test_ordinary_guests_beside_pages(cloud):
    cloud.set(hugepages=pages(4))
    with cloud.advised("ordinary-guests-on-hugepages", r"add (\S+) to novatune_accept") as code:
        cloud.set(accept=[code])


def test_the_guard_for_ordinary_guests(cloud):
    cloud.set(hugepages=pages(4))
    with cloud.advised("ordinary-guests-on-hugepages", r"Set novatune_(\w+) to true") as name:
        cloud.set(**{name: True})


def test_pages_by_node_on_an_old_kernel(cloud):
    cloud.machine(release="5.15.0-91-generic")
    cloud.set(hugepages=pages({0: 4, 1: 6}))
    with cloud.advised("kernel-too-old", "the same number"):
        cloud.set(hugepages=pages({0: 4, 1: 4}))


def test_pages_by_node_on_power(cloud):
    cloud.machine(processor="power")
    cloud.set(hugepages=pages({0: 4, 1: 6}))
    with cloud.advised("hugepages-per-node-unsupported", "the same number"):
        cloud.set(hugepages=pages({0: 4, 1: 4}))


def test_a_reserve_without_a_share_for_other_services(cloud):
    cloud.variables["group_names"] = ["compute", "network"]
    cloud.set(reserved_memory_mb="auto")
    with cloud.advised("services-unreserved", r"Set novatune_(\w+) to (\w+)") as (name, value):
        cloud.set(**{name: value})


def test_a_host_with_less_memory_than_expected(cloud):
    cloud.set(expected_memory_mb="96G")
    with cloud.advised("memory-lost", r"set novatune_(\w+): (\w+)") as (name, value):
        cloud.set(**{name: value})


def test_pages_that_an_old_kernel_evens_out(cloud):
    cloud.machine(node_gib={0: 32, 1: 64}, release="5.15.0-91-generic")
    cloud.set(dedicated_percent=100, reserved_memory_mb="auto", hugepages=pages("auto"))
    with cloud.advised("hugepages-evened", r"per node, and set pages: (\{.*\})") as counts:
        cloud.machine(release="6.8.0-51-generic")
        cloud.set(hugepages=pages(yaml.safe_load(counts)))


def test_a_ratio_that_strands_pages(cloud):
    cloud.set(hugepages=pages(40), ram_allocation_ratio=0.5)
    with cloud.advised("hugepages-stranded", r"Set the ratio to ([\d.]*\d)") as ratio:
        cloud.set(ram_allocation_ratio=ratio)


def test_a_ratio_whose_variable_is_taken_away(cloud):
    cloud.set(cpu_allocation_ratio=8)
    cloud.configure()
    cloud.deploy()
    cloud.set(cpu_allocation_ratio=None)
    with cloud.advised("ratio-reset", "Deploy Nova and survey"):
        cloud.configure()
        cloud.deploy()


def test_a_ratio_that_has_left_the_overlays(cloud):
    cloud.machine(extra={DEPLOYED: section("cpu_allocation_ratio = 16", name="DEFAULT")})
    with cloud.advised("ratio-stays", r"Set novatune_(\w+) to (\d+)") as (name, ratio):
        cloud.set(**{name: ratio})
