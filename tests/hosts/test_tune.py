"""`tune` and `site` on folders that play hosts. Their Python runs under bubblewrap, with that
folder as its root and with stand-ins for modprobe, docker, update-grub and grubby."""

import shutil

import pytest

from plugins.module_utils import ksm
from plugins.module_utils.boot.grub import DROP_IN, FOLDER
from plugins.module_utils.kvm.options import OUR_FILE
from tests.support.cloud import Cloud, recap
from tests.support.guests import Domain, guest_files
from tests.support.hosts import FakeHost, sandbox
from tests.support.machines import EXAMPLE, NODE

LIMIT = ("--limit", "pin1,pin3,ctl1")


@pytest.fixture
def cloud(tmp_path):
    return Cloud.example(tmp_path / "cloud")


@pytest.fixture
def hosts(cloud, tmp_path):
    hosts = {}
    for name, system in (("pin1", "debian"), ("pin3", "el")):
        files = {"/etc/modprobe.d/kvm.conf": "options kvm_amd nested=0\n"}
        hosts[name] = fake = FakeHost(tmp_path / name, EXAMPLE[name], system, files)
        fake.programs.modprobe("kvm_amd")
        fake.set("libvirt-in-docker")
        cloud.set(f"host_vars/{name}", **sandbox(fake))
    return hosts


def test_site_tunes_and_configures_and_then_changes_nothing(cloud, hosts):
    shutil.rmtree(cloud.root / "state")
    hosts["pin3"].write({"/sys/module/kvm_amd/refcnt": "4"})
    output = cloud.run("site", *LIMIT)
    for name, fake in hosts.items():
        planned = cloud.plan["hosts"][name]["kernel_args"]
        assert fake.next_boot[-len(planned) :] == planned
        assert "cpu_dedicated_set" in cloud.overlay(name)
    assert "docker restart nova_libvirt" in hosts["pin1"].take_calls()
    assert [call.split()[0] for call in hosts["pin3"].take_calls()] == ["grubby"]
    assert "pin3: PENDING. Guests are running" in output
    assert "pin1: PENDING. The running kernel differs in hugepages" in output
    assert "novatune.compute.tune" not in output
    assert output.index("Reboot these empty hosts") < output.index("kolla-ansible reconfigure")

    assert not recap(cloud.run("site", *LIMIT), "changed")


@pytest.mark.one_release
def test_a_converged_tune_calls_one_module_for_each_job(cloud, hosts):
    cloud.set("group_vars/all", novatune_external_scheduler=True)
    cloud.set("host_vars/pin1", novatune_local_storage=True)
    cloud.set("hosts", **{"nova-scheduler": {"hosts": {"pin1": None}}})
    cloud.run("site", "--limit", "pin1")
    wrapper = hosts["pin1"].root.with_suffix(".python")
    wrapper.write_text(wrapper.read_text().replace("exec", f"echo >> {cloud.root}/calls; exec", 1))
    assert not recap(cloud.run("tune", "--limit", "pin1"), "changed")
    assert len(cloud.files()["calls"]) == 4


@pytest.mark.one_release
def test_the_guard_alone_brings_the_code_and_no_rules(cloud, hosts):
    cloud.set("group_vars/all", novatune_guard_ordinary_memory=True)
    cloud.set("hosts", **{"nova-scheduler": {"hosts": {"pin1": None}}})
    cloud.run("site", "--limit", "pin1")
    files = cloud.files()
    assert b"guard_ordinary_memory = true" in files["overlays/nova/nova-scheduler.conf"]
    assert b"size:4," in files["overlays/nova/pin1/nova-compute.conf"]
    assert "overlays/prometheus/novatune.rules" not in files


@pytest.mark.one_release
def test_ksm_is_switched_and_its_unit_goes_with_the_variable(cloud, hosts):
    fake = hosts["pin1"]
    fake.write({ksm.RUN: "1\n"})
    cloud.set("host_vars/pin1", novatune_ksm=False)
    cloud.run("tune", "--limit", "pin1")
    assert (fake.files.text(ksm.RUN), fake.files.exists(ksm.LINK)) == ("0", True)
    cloud.set("host_vars/pin1", novatune_ksm=None)
    cloud.run("tune", "--limit", "pin1")
    assert (fake.files.exists(ksm.UNIT), fake.files.link(ksm.LINK)) == (False, None)


@pytest.mark.one_release
def test_after_site_neither_a_deploy_nor_a_reboot_changes_a_busy_host(cloud, hosts):
    busy = hosts["pin1"]
    busy.write(guest_files(Domain(title="db")))
    before = busy.state()
    assert "planned on a survey that is out of date" in cloud.run("tune", *LIMIT, status=2)
    assert not busy.files.exists(DROP_IN)
    busy.files.put(OUR_FILE, None)

    output = cloud.run("site", *LIMIT)
    assert "host-staged (hurts guests): pin1" in output
    assert (busy.state(), cloud.overlay("pin1")) == (before, None)
    assert "cpu_dedicated_set" in cloud.overlay("pin3")


@pytest.mark.one_release
def test_a_second_page_size_gets_its_unit_and_a_mount_that_fails_is_pending(cloud, hosts):
    fake, sizes = hosts["pin1"], [{"size": "1G", "pages": 8}, {"size": "2M", "pages": 64}]
    cloud.set("host_vars/pin1", novatune_hugepages=sizes)
    fake.write({f"{NODE}/node0/hugepages/hugepages-2048kB/nr_hugepages": "32"})
    fake.set("systemctl-fails")
    output = cloud.run("tune", "--diff", "--limit", "pin1")
    assert "+Where=/dev/novatune_hugepages2M" in output
    assert "/dev/novatune_hugepages2M could not be mounted" in " ".join(output.split())
    assert "systemctl start dev-novatune_hugepages2M.mount" in fake.take_calls()


def test_a_dry_run(cloud, hosts):
    before = [fake.state() for fake in hosts.values()]
    output = cloud.run("tune", "--check", "--diff", *LIMIT)
    assert "+hugepages=0:241,1:241" in output
    assert "+options kvm_amd nested=1" in output
    assert [fake.state() for fake in hosts.values()] == before


def test_a_refused_host_is_not_touched(cloud, hosts):
    cloud.set("host_vars/pin1", novatune_hugepages=[{"size": "1G", "pages": 900}])
    before = hosts["pin1"].state()
    output = cloud.run("tune", *LIMIT, status=2)
    assert (recap(output, "failed"), hosts["pin1"].state()) == ({"pin1"}, before)
    assert "[hugepages-do-not-fit]" in output
    assert "iommu=pt" in hosts["pin3"].next_boot


def test_a_host_whose_boot_entry_is_disputed_gets_no_overlay(cloud, hosts):
    hosts["pin1"].write({f"{FOLDER}/ansible.cfg": 'GRUB_CMDLINE_LINUX="hugepages=0:24,1:32"'})
    output = cloud.run("site", *LIMIT, status=2)
    assert f"{FOLDER}/ansible.cfg also sets hugepages=0:24,1:32" in output
    assert not hosts["pin1"].files.exists(DROP_IN)
    assert cloud.overlay("pin1") is None
    assert "cpu_dedicated_set" in cloud.overlay("pin3")


@pytest.mark.one_release
def test_site_takes_over_what_was_written_by_hand_and_says_so(cloud, hosts):
    theirs = "default_hugepagesz=1G hugepages=1:241,0:241"
    hosts["pin1"].write({f"{FOLDER}/ansible.cfg": f'GRUB_CMDLINE_LINUX="{theirs}"'})
    hosts["pin1"].programs.update_grub()
    output = " ".join(cloud.run("site", "--limit", "pin1").split())
    assert f"pin1: You can now take {theirs} out of {FOLDER}/ansible.cfg" in output
    assert [arg for arg in hosts["pin1"].next_boot if arg.startswith("hugepages=")] == [
        "hugepages=0:241,1:241"
    ]


@pytest.mark.one_release
def test_a_survey_from_before_a_dimm_failed_is_not_acted_on(cloud, hosts):
    hosts["pin1"].write({f"{NODE}/node1/meminfo": f"Node 1 MemTotal: {220 << 20} kB"})
    assert "not as surveyed: node 1" in cloud.run("tune", *LIMIT, status=2)
    assert not hosts["pin1"].files.exists(DROP_IN)


def test_the_roles_work_alone_and_hand_their_results_to_the_play(cloud, hosts):
    results = [
        "novatune_kernel_cmdline_result.reboot_required",
        "not novatune_nested_kvm_result.pending",
    ]
    play = {
        "hosts": "pin1",
        "gather_facts": False,
        "roles": ["novatune.compute.kernel_cmdline", "novatune.compute.nested_kvm"],
        "tasks": [{"ansible.builtin.assert": {"that": results}}],
    }
    cloud.run([play])
    assert all(map(hosts["pin1"].files.exists, (DROP_IN, OUR_FILE)))
    assert b"isolcpus=" in cloud.files("state")["survey/pin1.json"]

    cloud.set("group_vars/compute", novatune_nested=None)
    (cloud.root / "group_vars/pinned.yml").unlink()
    cloud.run("tune", "--limit", "pin1")
    assert not any(map(hosts["pin1"].files.exists, (DROP_IN, OUR_FILE)))
