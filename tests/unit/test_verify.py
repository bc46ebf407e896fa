"""The judging, on folders that play hosts. They are changed by the real jobs, or by hand."""

import copy
import json
import shutil
from dataclasses import replace

import pytest
import yaml

from plugins.module_utils import scheduler_code
from plugins.module_utils.boot import grub, menu, trial
from plugins.module_utils.boot.record import PATH as RECORD
from plugins.module_utils.hardware.deployed import PATH
from plugins.module_utils.kvm.options import OUR_FILE as KVM_FILE
from plugins.module_utils.storage import guard
from plugins.module_utils.sysroot import Sysroot
from plugins.plugin_utils.base.findings import Findings
from plugins.plugin_utils.kolla.overlays import SCHEDULER_FILE
from plugins.plugin_utils.live.checks import Check, status_of
from plugins.plugin_utils.scheduler import rules
from plugins.plugin_utils.verbs.verify import report, series, settings
from plugins.plugin_utils.verbs.verify.settings import NAMES
from tests.support import CHECKOUT, live
from tests.support.guests import Domain, guest_files
from tests.support.machines import CPU, GIB, NODE, Machine
from tests.support.planning import HOST
from tests.support.site import BUNDLE, MACHINE, VERSION, Site
from tests.support.standins import Programs
from tests.support.variables_page import options

TUNED = {
    "cpu_shared_set": "1,9",
    "cpu_dedicated_set": "2-7,10-15",
    "isolate_cpus": True,
    "reserved_memory_mb": 8192,
    "hugepages": [{"size": "1G", "pages": {0: 8, 1: 12}}],
    "transparent_hugepages": "never",
    "kernel_args": ["iommu=pt"],
    "nested": True,
}
SETS = {name: TUNED[name] for name in ("cpu_shared_set", "cpu_dedicated_set")}
REBOOT, DEPLOY = "waiting-for-reboot", "waiting-for-deploy"


def pool(node, size_kb=GIB):
    return f"{NODE}/node{node}/hugepages/hugepages-{size_kb}kB/nr_hugepages"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("finished"), TUNED).finish()


@pytest.fixture
def site(finished, tmp_path):
    site = copy.copy(finished)
    site.root = shutil.copytree(finished.root, tmp_path / "site")
    site.files, site.programs = Sysroot(site.root), Programs(site.root)
    site.intent, site.repository = dict(finished.intent), dict(finished.repository)
    return site


def test_each_step_moves_a_host_on(tmp_path):
    site = Site(tmp_path, TUNED)
    pages = ("hugepages", "hugetlbfs", "transparent-hugepages")
    kernel = ("kernel-args", *pages, "isolation", "libvirt")
    untouched = (*kernel, "boot-entry", "nesting", "nova-conf")
    assert site.differing() == dict.fromkeys(untouched, "drifted")
    site.tune()
    assert site.differing() == dict.fromkeys(kernel, REBOOT) | {"nova-conf": "drifted"}
    assert "Run configure" in site.checks()["nova-conf"].remedy
    site.configure()
    site.boot()
    assert site.differing() == {"nova-conf": DEPLOY}
    site.deploy()
    assert site.differing() == {}
    assert len(site.checks()) == 12


def test_intent_that_is_taken_away_is_followed_to_the_end(site):
    site.intent = {}
    assert site.differing() == dict.fromkeys(("kernel-args", "boot-entry", "nova-conf"), "drifted")
    site.tune()
    site.configure()
    site.survey()
    assert site.differing() == {"kernel-args": REBOOT, "nova-conf": DEPLOY}
    site.boot()
    site.deploy()
    assert site.differing() == {}


def test_a_new_plan_waits_for_its_deploy_though_no_survey_saw_the_last(site):
    site.intent["reserved_memory_mb"] = 10240
    assert "Run configure" in site.checks()["nova-conf"].remedy
    site.configure()
    assert site.differing() == {"nova-conf": DEPLOY}


def test_a_staged_host_waits_for_the_rollout(tmp_path):
    busy = replace(MACHINE, guests=(Domain(),))
    site = Site(tmp_path, TUNED, busy)
    site.guests = busy.saved_guests()
    checks = [check for check in site.checks().values() if check.status != "in-sync"]
    assert {check.status for check in checks} == {REBOOT, DEPLOY}
    assert all("Run rollout" in check.remedy for check in checks)


@pytest.mark.parametrize(
    ("name", "old", "new", "drifted"),
    [
        (pool(1), "12", "11", "hugepages"),
        (pool(0, 2048), "0", "11800", "memory"),
        (f"{NODE}/node1/meminfo", str(MACHINE.mem_kb(1)), str(24 * GIB), "memory"),
        ("/proc/meminfo", str(16 * GIB), "200000", "available-memory"),
        ("/sys/kernel/mm/transparent_hugepage/enabled", "never", "always", "transparent-hugepages"),
        (f"{CPU}/isolated", "2-7,10-15", "", "isolation"),
        (f"{CPU}/nohz_full", "10-15", "10-14", "isolation"),
        ("/proc/irq/default_smp_affinity", "303", "ffff", "isolation"),
        (menu.GRUB_CFG, "iommu=pt", "", "boot-entry"),
        (KVM_FILE, "nested=1", "nested=0", "nesting"),
        (live.CAPABILITIES, ">12<", ">0<", "libvirt"),
        (live.CAPABILITIES, "<cpu id='5' siblings='5'/>", "<cpu id='5'/>", "libvirt"),
        (PATH, "8192", "4096", "nova-conf"),
        (PATH, "1,9", "{1}", "nova-conf"),
    ],
)
def test_a_change_by_hand_is_drift(site, name, old, new, drifted):
    site.edit(name, old, new)
    assert site.differing() == {drifted: "drifted"}
    check = site.checks()[drifted]
    assert check.planned != check.live


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (PATH, "2-7,10-15", "2-15,^8-9"),
        ("/proc/cmdline", "nohz_full=2-7,10-15", "nohz_full=10-15,2,3-7"),
        ("/proc/cmdline", " hugepagesz=1G", " quiet hugepagesz=1024M"),
        ("/proc/irq/default_smp_affinity", "303", "00000000,00000303"),
    ],
)
def test_another_spelling_is_no_drift(site, name, old, new):
    site.edit(name, old, new)
    assert site.differing() == {}


@pytest.mark.parametrize(
    ("name", "unknown"),
    [
        ("/proc/cmdline", "kernel-args"),
        (menu.GRUB_CFG, "boot-entry"),
        ("/proc/meminfo", "available-memory"),
        ("/proc/cpuinfo", "nesting"),
        ("/sys/kernel/mm/transparent_hugepage/enabled", "transparent-hugepages"),
        (f"{CPU}/isolated", "isolation"),
        (live.CAPABILITIES, "libvirt"),
    ],
)
def test_what_cannot_be_read_is_unknown(site, name, unknown):
    site.files.put(name, None)
    assert site.differing() == {unknown: "unknown"}
    assert site.differing(skip=("placement", unknown)) == {}


@pytest.mark.parametrize(
    ("name", "old", "new"), [(pool(1), "12", "-1"), (live.CAPABILITIES, "id='5'", "id='99999'")]
)
def test_a_host_that_shows_nonsense_is_unknown(site, name, old, new):
    site.edit(name, old, new)
    assert site.differing() == {"host": "unknown"}


def test_a_nova_conf_that_cannot_be_read_is_not_one_that_is_missing(site):
    site.files.put(PATH, None)
    assert site.differing() == {"nova-conf": DEPLOY}
    site.files.path(PATH).mkdir()
    assert site.differing() == {"nova-conf": "unknown"}


def test_pools_of_others_must_leave_the_reserve(site):
    site.write({pool(0, 2048): 10500, pool(1, 2048): 8500})
    assert site.differing() == {"memory": "drifted"}
    assert site.checks()["memory"].live.endswith("; 5940 MiB outside hugepages")


def test_a_refused_host_is_unknown(site):
    site.intent["hugepages"] = [{"size": "1G", "pages": 900}]
    assert site.differing() == {"plan": "unknown"}
    assert "[hugepages-do-not-fit]" in site.checks()["plan"].live


def test_no_secret_leaves_the_host(site):
    site.edit("/proc/cmdline", " ro", " ro iscsi_password=hunter2")
    site.edit(PATH, "[compute]", "[database]\nconnection = hunter2\n[compute]")
    assert site.differing() == {}
    assert "hunter2" not in json.dumps(site.document)


def test_nesting_waits_while_guests_hold_the_module(site):
    site.intent["nested"] = False
    site.write({"/sys/module/kvm_intel/refcnt": "2"})
    site.tune()
    assert site.differing() == {"nesting": REBOOT}
    shutil.rmtree(site.files.path("/sys/module/kvm_intel"))
    assert site.checks()["nesting"][1:4] == ("drifted", "off", "KVM is not loaded")


def test_an_argument_that_may_repeat_is_only_looked_for(tmp_path):
    site = Site(tmp_path, {"kernel_args": ["console=ttyS1"]})
    site.write({grub.DEFAULTS: 'GRUB_CMDLINE_LINUX="console=tty0"\n'})
    assert site.finish().differing() == {}
    site.edit("/proc/cmdline", "ttyS1", "ttyS2")
    assert site.differing() == {"kernel-args": REBOOT}


def test_a_reboot_that_did_not_bring_the_arguments_is_not_waited_for_again(site):
    tuned_at = int(site.files.path(RECORD).stat().st_mtime)
    site.edit("/proc/cmdline", " iommu=pt", "")
    site.write({"/proc/stat": f"cpu  1 2\nbtime {tuned_at - 60}\nprocesses 9\n"})
    assert site.differing() == {"kernel-args": REBOOT}
    site.edit("/proc/stat", str(tuned_at - 60), str(tuned_at + 60))
    assert site.differing() == {"kernel-args": "drifted"}
    assert "has rebooted since tune" in site.checks()["kernel-args"].remedy


def test_els_default_entry_may_be_saved_as_a_number(tmp_path):
    site = Site(tmp_path, {"kernel_args": ["iommu=pt"]}, system="el").finish()
    site.write({menu.BLS_GRUBENV: "saved_entry=0\n"})
    assert site.differing() == {}


@pytest.mark.parametrize("args", [["iommu=off"], ["panic=5"], []])
def test_a_trial_boot_passes_for_the_rollout_and_not_for_the_night(site, args):
    site.intent["kernel_args"] = args
    trial.report(site.host(), "armed")
    site.tune()
    assert site.differing() == dict.fromkeys(("kernel-args", "boot-entry"), REBOOT)
    site.boot()
    assert "panic=10" in site.files.text("/proc/cmdline")
    assert site.differing(final=False) == {}
    assert site.differing() == {"boot-entry": "drifted"}
    trial.report(site.host(), "accepted")
    assert site.differing() == {}


def test_a_trial_that_fell_back_is_not_waiting_for_a_reboot(site):
    site.intent["kernel_args"] = ["iommu=off"]
    site.tune()
    trial.report(site.host(), "armed")
    site.reboot(trial_panics=True)
    assert site.differing(final=False) == dict.fromkeys(("kernel-args", "boot-entry"), "drifted")
    assert "A trial boot failed" in site.checks()["kernel-args"].remedy


def test_tuneds_isolation_is_judged_by_its_masks_as_sets(tmp_path):
    site = Site(tmp_path, {"cpu_dedicated_set": "4-13"}, Machine({0: 32}, 44, 1)).finish()
    workqueue = "/sys/devices/virtual/workqueue/cpumask"
    site.edit("/proc/cmdline", " ro", " ro tuned.non_isolcpus=00000c00,f000c00f")
    site.write({workqueue: "000c00,f000c00f"})
    assert site.files.text(f"{CPU}/isolated") == ""
    isolated = "TuneD's cpu-partitioning: 4-13,16-27,32-41"
    assert site.checks()["isolation"][1:4] == ("in-sync", isolated, isolated)
    site.write({workqueue: "fff,ffffffff"})
    assert site.differing() == {"isolation": "drifted"}


def test_offline_cpus_are_drift_unless_nova_manages_their_power(site):
    site.write(replace(MACHINE, offline=frozenset({5}), pools={(0, GIB): 8, (1, GIB): 12}).files())
    site.boot()
    assert site.differing() == {"libvirt": "drifted"}
    site.repository["nova.conf"] = "[libvirt]\ncpu_power_management = True\n"
    site.deploy()
    assert site.differing() == {}


@pytest.mark.parametrize(
    ("guests", "text"),
    [
        ([Domain(cpuset="1,9"), Domain(2, pins=("2", "10"), emulator="1,9")], None),
        ([Domain(cpuset="0-1", running=False)], None),
        ([Domain(cpuset="0-1")], "instance-00000001 on 0-1"),
        ([Domain()], "instance-00000001 on all CPUs"),
        ([Domain(pins=("2", "8"))], "instance-00000001 on 8"),
        ([Domain(pins=("2",), emulator="0")], "instance-00000001 on 0 with its emulator"),
        ([Domain(pins=("2",)), Domain(2, pins=("2",))], "00000002 on 2, which is not its own"),
    ],
)
def test_a_guest_that_kept_the_cpus_of_its_source_is_named(site, guests, text):
    site.write(guest_files(*guests))
    assert site.differing() == ({"guests": "drifted"} if text else {})
    assert site.checks()["guests"].live.endswith(text or "all on those CPUs")


def test_a_pinned_guest_is_not_blamed_for_one_that_floats_over_it(site):
    site.write(guest_files(Domain(pins=("2",)), Domain(2, cpuset="1-3")))
    assert site.checks()["guests"].live == "instance-00000002 on 1-3"


def test_guests_that_cannot_be_listed_are_unknown(site):
    site.write({"/run/libvirt/qemu/instance-1.xml": "<dom"})
    assert site.differing() == {"guests": "unknown"}


@pytest.fixture
def stored(tmp_path):
    """The operator's own file system, on LVM over RAID 1."""
    site = Site(tmp_path, {"local_storage": True})
    md = "/sys/class/block/md127/md"
    site.write(
        {
            "/proc/self/mountinfo": "40 1 253:0 / /var/lib/nova rw - xfs /dev/dm-0 rw,noquota\n",
            "/etc/fstab": "/dev/vg/nova /var/lib/nova xfs nofail 0 0\n",
            "/sys/class/block/dm-0/slaves/md127": "",
            "/sys/dev/block/README": "",
            f"{md}/array_state": "clean",
            f"{md}/degraded": "0",
            "/standins/docker-nova-folder": "/var/lib/nova",
        }
        | dict.fromkeys(guard.DROP_INS, guard.DROP_IN)
    )
    site.files.path("/sys/dev/block/253:0").symlink_to("../../class/block/dm-0")
    site.survey()
    site.configure()
    site.deploy()
    assert site.differing() == {}
    return site


@pytest.mark.parametrize(
    ("name", "old", "new", "differing"),
    [
        ("/proc/self/mountinfo", "/var/lib/nova", "/srv", {"mount": "drifted"}),
        ("/proc/self/mountinfo", "rw,noquota", "ro,noquota", {"mount": "drifted"}),
        ("/proc/self/mountinfo", "rw,noquota", "rw,emergency_ro", {"mount": "drifted"}),
        ("/etc/fstab", "/dev/vg", "#/dev/vg", {"mount": "drifted"}),
        (guard.DROP_INS[1], "AssertPath", "#AssertPath", {"mount": "drifted"}),
        ("/sys/class/block/md127/md/degraded", "0", "1", {"raid": "drifted"}),
        ("/sys/class/block/md127/md/array_state", "clean", "broken", {"raid": "drifted"}),
        ("/proc/self/mountinfo", "253:0", "0:44", {"raid": "unknown"}),
        ("/standins/docker-nova-folder", "/nova", "/docker/x", {"nova-volume": DEPLOY}),
        (PATH, "raw", "qcow2", {"nova-conf": "drifted"}),
    ],
)
def test_local_storage(stored, name, old, new, differing):
    stored.edit(name, old, new)
    assert stored.differing() == differing


def test_a_file_system_that_fails_every_access_is_drift(stored):
    folder = stored.files.path("/var/lib/nova")
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.symlink_to(folder.name)
    assert stored.differing() == {"mount": "drifted"}


def test_an_engine_that_is_down_leaves_novas_volume_unknown(stored):
    stored.set("docker-fails")
    assert stored.differing() == {"nova-volume": "unknown"}


def test_the_scheduler_from_the_plan_to_the_plugins_removal(tmp_path):
    site = Site(tmp_path, SETS, is_scheduler=True).finish()
    site.intent |= {"external_scheduler": True, "reserve_on_nodes": False}
    both, skip = ("scheduler-code", "scheduler-filters"), ("placement", "prometheus")

    def deploy(*volumes):
        site.write({"/standins/docker-scheduler-mounts": " ".join(volumes)})
        text = site.repository[SCHEDULER_FILE].partition("[external_scheduler]")
        # The lines for Prometheus need Kolla's variables.
        conf = text[0] + text[1] + text[2][text[2].rfind("\nguard_") :]
        path = scheduler_code.DEPLOYED_CONF
        live.deploy(site, conf, path=path, nova_scheduler_extra_volumes=volumes)

    site.configure()
    assert site.differing(skip=skip) == dict.fromkeys(both, "drifted")
    scheduler_code.sync(site.host(), BUNDLE, ())
    site.survey()
    assert site.differing(skip=skip) == dict.fromkeys(both, "drifted")
    site.configure()
    deploy()
    assert site.differing(skip=skip) == dict.fromkeys(both, DEPLOY)
    deploy(scheduler_code.volume(VERSION))
    assert site.differing(skip=skip) == {}
    site.write({"/standins/podman-scheduler-mounts": scheduler_code.volume(VERSION)})
    assert site.differing(skip=skip) == {}
    site.files.put("/standins/podman-scheduler-mounts", None)
    site.edit(scheduler_code.DEPLOYED_CONF, "ordinary_memory = true", "ordinary_memory = false")
    assert site.differing(skip=skip) == {"scheduler-filters": DEPLOY}
    deploy(scheduler_code.volume(VERSION))

    site.write({f"{scheduler_code.FOLDER}/{VERSION}/__init__.py": "edited"})
    assert site.differing(skip=skip) == {"scheduler-code": "drifted"}
    del site.intent["external_scheduler"]
    site.configure()
    assert site.differing(skip=skip) == dict.fromkeys(both, DEPLOY)
    deploy()
    assert site.differing(skip=skip) == {}
    site.edit(scheduler_code.DEPLOYED_CONF, ",NUMATopologyFilter", "")
    assert site.differing(skip=skip) == {"scheduler-filters": DEPLOY}


@pytest.mark.parametrize(
    ("loaded", "age", "status"),
    [
        (True, "42.5", "in-sync"),
        (True, "301", "drifted"),
        (True, "NaN", "drifted"),
        (False, None, DEPLOY),
    ],
)
def test_series(tmp_path, loaded, age, status):
    site = Site(tmp_path, {"external_scheduler": True}, is_scheduler=True)
    site.configure()
    values = {name: {"CMP1.example.org": "0.5", "cmp10": "0.5"} for name in series.QUERIES}
    values[rules.SAMPLE_TIME]["CMP1.example.org"] = age
    answer = {"rules": dict.fromkeys(list(values) * loaded, ""), "values": values}
    assert site.checks(prometheus=answer)["prometheus"].status == status


def test_rules_that_measure_the_cpus_of_a_former_plan(tmp_path):
    site = Site(tmp_path, SETS | {"external_scheduler": True}, is_scheduler=True)
    site.configure()
    recent = yaml.safe_load(site.repository[rules.FILE])["groups"][0]["rules"]
    answer = {
        "rules": {rule["record"]: rule["expr"] for rule in recent},
        "values": {name: {"cmp1.example.org": "0.5"} for name in series.QUERIES},
    }

    def check(final=True):
        return site.checks(prometheus=answer, final=final)["prometheus"]

    assert check().status == "in-sync"
    site.intent |= {"cpu_shared_set": "1-2,9-10", "cpu_dedicated_set": "3-7,11-15"}
    assert check()[1:4] == ("drifted", "the load of CPUs 1-2,9-10", "the load of CPUs 1,9")
    site.configure()
    assert (check().status, check(final=False).status) == (DEPLOY, "in-sync")


def test_the_series_are_unknown_while_the_schedulers_plan_is_refused(site):
    site.intent |= {"external_scheduler": True, "guard_ordinary_memory": False}
    assert site.plan().scheduler is None
    assert site.differing() == {"prometheus": "unknown"}


def test_placement(site):
    def check(name=HOST, pcpus=12, **more):
        amounts = {"VCPU": (2, 0), "PCPU": (pcpus, 0), "MEMORY_MB": (64000, 8192)}
        inventories = {k: {"total": a, "reserved": b} for k, (a, b) in amounts.items()}
        providers = {name: {"inventories": inventories, **more}}
        return site.checks(skip=(), placement=providers)["placement"]

    assert check().status == check(f"{HOST}.example.org").status == "in-sync"
    assert check(pcpus=10)[1:4] == (
        "drifted",
        "2 VCPU, 12 PCPU, 8192 MiB reserved",
        "2 VCPU, 10 PCPU, 8192 MiB reserved",
    )
    assert check("cmp2").status == check(error="answered 503").status == "unknown"
    assert site.differing(skip=(), placement="no route") == {"placement": "unknown"}
    site.write({PATH: ""})
    site.configure()
    assert check(pcpus=10).status == DEPLOY
    site.repository["nova.conf"] = "[compute]\ncpu_shared_set = {{ kollas_own }}\n"
    site.intent = {"reserved_memory_mb": 8192}
    assert check().status == "unknown"


def test_placement_must_have_the_ratios_that_nova_is_given(tmp_path):
    site = Site(tmp_path, {"cpu_allocation_ratio": 8}).finish()

    def check(ratio):
        inventories = {
            "VCPU": {"total": 16, "reserved": 0, "allocation_ratio": ratio},
            "MEMORY_MB": {"total": 64000, "reserved": 512, "allocation_ratio": 1.5},
        }
        return site.checks(skip=(), placement={HOST: {"inventories": inventories}})["placement"]

    assert (check(8.0).status, check(4.0).status) == ("in-sync", "drifted")
    assert check(4.0).live.endswith("cpu_allocation_ratio 4")
    del site.intent["cpu_allocation_ratio"]
    site.finish().survey()
    assert (check(4.0).status, check(8.0).status) == ("in-sync", "drifted")


def test_a_status_that_may_pass_hides_none_that_may_not():
    checks = [Check("hugepages", REBOOT, "8", "0"), Check("placement", "unknown", "8", "?")]
    assert status_of(checks) == REBOOT
    assert report.failures({HOST: checks}, ["drifted", "unknown"]) == {HOST: "unknown: placement"}
    assert not report.failures({HOST: checks}, ["drifted"])


def test_the_output_does_not_grow_with_the_fleet():
    results = {
        f"cmp{number}": [
            Check(name, "drifted" if number >> bit & 1 else "in-sync", "1", str(number))
            for bit, name in enumerate(NAMES[:10])
        ]
        for number in range(1000)
    }
    lines = report.summary(results, ())
    assert lines[0] == "Hosts: 999 drifted, 1 in-sync"
    assert len(lines) < 140
    assert report.brief(results)["cmp0"] == {"status": "in-sync", "checks": []}
    assert len(json.loads(report.document(results, ()))["hosts"]["cmp0"]["checks"]) == 10


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("skip", ["host"]),
        ("fail_on", "in-sync"),
        ("prometheus_url", "prometheus:9091"),
        ("prometheus_url", "https://admin:hunter2@prometheus"),
        ("prometheus_password", ["hunter2"]),
    ],
)
def test_bad_settings(key, value):
    findings = Findings(HOST)
    settings.parse({settings.PREFIX + key: value}, findings)
    (error,) = findings.errors
    assert error.text.startswith(settings.PREFIX + key)
    assert "hunter2" not in error.text


def test_the_spec_the_parser_and_the_manual_agree():
    spec, findings = options("verify"), Findings(HOST)
    assert set(spec) == {settings.PREFIX + key for key in settings.CONVERTERS}
    defaults = {name: option.get("default") for name, option in spec.items()}
    assert settings.parse(defaults, findings) == settings.Settings()
    assert settings.parse({"novatune_verify_fail_on": []}, findings).fail_on == ()
    assert not findings.errors
    manual = (CHECKOUT / "docs/reference/checks.md").read_text()
    assert [name for name in NAMES if f"\n| `{name}` |" not in manual] == []
