"""The audit of a cloud without any intent: the shapes of real files, and well-known recipes."""

import itertools
from dataclasses import replace

import pytest

from plugins.module_utils.hardware.deployed import PATH as DEPLOYED
from plugins.plugin_utils.base.findings import Findings
from plugins.plugin_utils.fleet.plan import plan_fleet
from plugins.plugin_utils.glue.templates import report_templates
from plugins.plugin_utils.host.surveys import dump
from plugins.plugin_utils.kolla.lists import ListWriter
from plugins.plugin_utils.kolla.overlays import SCHEDULER_FILE, OverlayTree
from plugins.plugin_utils.kolla.variables import VariableFiles
from plugins.plugin_utils.planner.inputs import InventoryHost, Repository
from plugins.plugin_utils.report import document, page, text
from plugins.plugin_utils.report.settings import effective_lines
from plugins.plugin_utils.scheduler.options import WEIGHERS
from plugins.plugin_utils.verbs.audit.fleet import audit_fleet
from plugins.plugin_utils.verbs.audit.options import TUNING
from tests.support.guests import Domain
from tests.support.machines import GIB, NODE, Machine
from tests.support.planning import HOST, OUR_FILE, plan

ALL = "nova/nova-compute.conf"
DEFAULTS = (
    "ComputeFilter,ComputeCapabilitiesFilter,ImagePropertiesFilter,"
    "ServerGroupAntiAffinityFilter,ServerGroupAffinityFilter"
)
SOUND = {"global.conf": "[DEFAULT]\nreserved_host_memory_mb = 40000\n"}
# Node 0 has CPUs 0-17 and 36-53.
XEON = Machine({0: 72, 1: 72}, 18)
AMD = replace(XEON, processor="amd")


def audit(overlays=None, machine=XEON, variables=None, **options):
    planned = plan(machine, SOUND | (overlays or {}), variables, audited=True, **options)
    assert not planned.refused
    return planned


def found(planned):
    return planned.codes("warning") | planned.codes("note") | planned.codes("error")


def values(planned):
    lines = effective_lines(planned.host.effective.merged)
    return {line.key: (line.value, f"{line.file}:{line.line}") for line in lines}


def filters(names):
    return {SCHEDULER_FILE: f"[filter_scheduler]\nenabled_filters = {names}\n"}


WITH_NUMA = filters(f"{DEFAULTS},NUMATopologyFilter")


def test_a_sound_host_has_no_finding_and_nothing_is_written():
    sets = "[compute]\ncpu_shared_set = 1-9,37-45\ncpu_dedicated_set = 10-35,46-71\n"
    planned = audit({ALL: sets} | WITH_NUMA, replace(XEON, cmdline="isolcpus=10-35,46-71"))
    assert planned.findings == []
    assert planned.tuning.edit.after is None
    assert values(planned)["cpu_dedicated_set"] == ("10-35,46-71", f"{ALL}:3")


class TestShapesOfRealFiles:
    def test_two_rounds_of_jinja_with_one_key_in_both_branches(self):
        overlay = (
            "{% raw %}\n[compute]\n{% endraw %}\n{% if enable_x %}\ncpu_shared_set = 2-3\n"
            "{% else %}\ncpu_shared_set = 4-5\n{% endif %}\n[pci]\n"
            'alias = [{% for a in kollas %}{"name": "{{ a }}"},{% endfor %}]\n'
        )
        planned = audit({ALL: overlay})
        assert values(planned)["cpu_shared_set"] == (None, f"{ALL}:7")
        assert found(planned) == {"overlay-value-unknown"}

    @pytest.mark.parametrize("cpus", [",".join(f"{n}-{n + 1}" for n in range(2, 66, 4)), ""])
    def test_a_set_from_group_variables_that_may_be_empty(self, cpus):
        overlay = (
            '[compute]\n{% if own is defined %}\ncpu_dedicated_set = "{{ own }}"\n{% endif %}\n'
        )
        planned = audit({ALL: overlay} | WITH_NUMA, variables={"own": cpus})
        assert values(planned)["cpu_dedicated_set"] == (cpus, f"{ALL}:3")
        assert found(planned) == ({"dedicated-only", "core-split"} if cpus else set())

    def test_pages_as_a_constant_that_this_host_cannot_hold(self):
        planned = audit(WITH_NUMA, replace(XEON, cmdline="hugepagesz=1G hugepages=880"))
        assert {"hugepages-do-not-fit", "hugepages-short", "ordinary-memory-short"} <= found(
            planned
        )

    def test_arguments_that_a_playbook_has_added_twice(self):
        args = "hugepagesz=1G hugepages=4 quiet hugepagesz=1G hugepages=8"
        machine = replace(XEON, cmdline=args, pools={(0, GIB): 2, (1, GIB): 2})
        planned = audit(WITH_NUMA, machine)
        assert "hugepages=8, which is a second count" in planned.message(
            "warning", "kernel-arg-ignored"
        )
        assert "hugepages-short" not in found(planned)

    def test_one_file_for_all_services(self):
        overlay = (
            '[compute]\ncpu_dedicated_set = "{{ pinned }}"\ncpu_shared_set = "{{ shared }}"\n'
            f"[filter_scheduler]\nenabled_filters = {DEFAULTS},AvailabilityZoneFilter\n"
        )
        planned = audit({"nova.conf": overlay}, variables={"pinned": "2,38", "shared": "1,37"})
        assert found(planned) == {"filter-removed", "filter-missing"}
        assert "nova.conf:5 enables AvailabilityZoneFilter" in planned.message(
            "warning", "filter-removed"
        )
        assert "lacks NUMATopologyFilter" in planned.message("warning", "filter-missing")

    def test_repeated_keys_odd_spacing_and_comments(self):
        overlay = (
            "[notifications]\nnotification_format=both\nnotification_format =  versioned\n"
            "[DEFAULT]\n# 4 for the host\nreserved_host_cpus=4\nreserved_host_cpus\t: 6\n"
        )
        planned = audit({"nova.conf": overlay})
        assert (values(planned)["reserved_host_cpus"], found(planned)) == (
            ("6", "nova.conf:7"),
            set(),
        )

    @pytest.mark.parametrize(
        ("lines", "codes"),
        [
            ("[DEFAULT]\nvcpu_pin_set = 1-35,37-71", {"option-deprecated"}),
            ("[compute]\ncpu_dedicated_set = 1-35,37-71", {"dedicated-only"}),
            ("[compute]\ncpu_shared_set = 1-35,37-71", set()),
        ],
    )
    def test_two_line_files_per_host(self, lines, codes):
        assert found(audit({f"nova/{HOST}/nova.conf": lines} | WITH_NUMA)) == codes

    def test_an_old_scheduler_overlay_beside_keyrings(self):
        overlays = {
            SCHEDULER_FILE: "[DEFAULT]\nscheduler_driver = filter_scheduler\n"
            f"[filter_scheduler]\nenabled_filters = RetryFilter,{DEFAULTS}\n",
            "nova/ceph.client.nova.keyring": "[client.nova]\n\tkey = hunter2\n",
            "nova/ceph.conf": "[global]\n",
        }
        assert found(audit(overlays)) == {"filter-removed", "option-removed"}

    def test_an_instance_disk_from_a_variable_that_globals_masks(self):
        extra = VariableFiles(extra_vars={"globals.yml": "nova_instance_datadir_volume: /srv"})
        planned = audit(
            variables={"nova_instance_datadir_volume": "{{ disk_mount }}"},
            given={"variable_files": extra},
        )
        assert (
            "globals.yml sets nova_instance_datadir_volume as an extra var, "
            f"which masks the inventory's value for {HOST}"
            in planned.message("warning", "variable-masked")
        )

    def test_conditionals_in_a_list_and_around_sections(self):
        overlay = (
            "[filter_scheduler]\n"
            "enabled_filters = RamFilter,{% if a %}JsonFilter,{% endif %}ComputeFilter\n"
            "{% if a %}\n{% if b %}\n[profile:x:y]\nk = 1\n{% endif %}\n{% endif %}\n"
        )
        planned = audit({"nova.conf": overlay})
        assert found(planned) == {"filter-removed"}

    def test_spaces_after_commas_and_a_filter_twice(self):
        planned = audit(filters(f"{DEFAULTS.replace(',', ', ')}, ComputeFilter"))
        assert found(planned) == {"filter-repeated"}

    def test_two_playbooks_that_edit_one_grub_line(self):
        grub = {"/etc/default/grub": 'GRUB_CMDLINE_LINUX="isolcpus=4-7 isolcpus=2-80"'}
        planned = audit(machine=replace(XEON, cmdline="isolcpus=4-7 isolcpus=2-80", extra=grub))
        assert "isolcpus=2-80" in planned.message("warning", "kernel-arg-ignored")
        assert "CPUs 4-7, which isolcpus= in /etc/default/grub" in planned.message(
            "warning", "isolated-cpus-shared"
        )

    def test_a_file_that_may_render_empty(self):
        overlay = "{% if ansible_facts.x %}\n[DEFAULT]\nreserved_host_cpus = 4\n{% endif %}\n"
        planned = audit({ALL: overlay})
        assert values(planned)["reserved_host_cpus"][0] is None
        assert planned.host.impact.after.vcpu is None

    def test_a_reserve_that_is_fatal_once_a_host_adds_a_set(self):
        overlays = {ALL: "[DEFAULT]\nreserved_host_cpus = 2\n"}
        assert not found(audit(overlays))
        overlays[OUR_FILE] = "[compute]\ncpu_shared_set = 1,37\n"
        message = audit(overlays).message("warning", "nova-options-clash")
        assert f"({ALL}:2) and cpu_shared_set ({OUR_FILE}:2)" in message

    def test_the_cookiecutters_overlay(self):
        overlay = '[libvirt]\nimages_type = rbd\ndisk_cachemodes = "network=writeback"\n'
        planned = audit({ALL: overlay})
        assert (values(planned)["images_type"], found(planned)) == (("rbd", f"{ALL}:2"), set())

    def test_an_obsolete_flag_among_secrets(self):
        overlays = {
            ALL: "[libvirt]\nlive_migration_flag = hunter2\nrbd_secret_uuid = hunter2\n"
            "cpu_modle = hunter2\n[compute]\ncpu_shared_set = 1\n  password = hunter2\n"
            "{% include 'part' %}\npassword = hunter2\n",
            "nova/part": "cpu_dedicated_set = 2\n",
            SCHEDULER_FILE: "[filter_scheduler]\nenabled_filters = A\n"
            "  password = hunter2\nhunter2\n",
        }
        planned = audit(overlays)
        assert {"option-removed", "nova-option-invalid", "filter-unknown"} <= found(planned)
        fleet = planned.fleet
        outputs = document.plan_json(fleet), page.report_html(fleet, report_templates())
        assert "hunter2" not in "".join([*outputs, *text.summary(fleet, [HOST])])


class TestWellKnownRecipes:
    @pytest.mark.parametrize(("machine", "fatal"), [(AMD, True), (XEON, False)])
    def test_nested_y(self, machine, fatal):
        options = {"/etc/modprobe.d/n.conf": "options kvm-amd nested=y\noptions kvm-intel nested=y"}
        planned = audit(machine=replace(machine, extra=options))
        assert found(planned) == ({"nested-option-invalid"} if fatal else set())

    @pytest.mark.parametrize(
        ("overlay", "code", "words"),
        [
            (
                "[DEFAULT]\nreserved_host_cpus = 4\n[compute]\ncpu_dedicated_set = 2-71",
                "nova-options-clash",
                "exclude",
            ),
            (
                "[compute]\ncpu_dedicated_set=4-12,^8,15\ncpu_shared_set=4-12,^8,15",
                "cpu-sets-overlap",
                "4-7,9-12,15",
            ),
            ("[compute]\ncpu_dedicated_set = 2-71", "core-split", f"cpu_dedicated_set ({ALL}:2)"),
            ("[compute]\ncpu_dedicated_set = 2-71", "dedicated-only", "unpinned guest"),
            ("[compute]\ncpu_dedicated_set = 2-1", "nova-option-invalid", "2-1"),
            (
                "[compute]\ncpu_dedicated_set = 2-{{ ansible_facts['processor_nproc'] - 1 }}",
                "overlay-value-unknown",
                f"{ALL}:2",
            ),
            ("[DEFAULT]\nvcpu_pin_set=0-30", "option-deprecated", "cpu_dedicated_set"),
            ("[DEFAULT]\nvcpu_pin_set=0-30", "cpu-zero-taken", "vcpu_pin_set"),
            ("[DEFAULT]\nvcpu_pin_set=0-30", "core-split", "31 of 36 cores"),
            (
                "[DEFAULT]\nreserved_huge_pages = node:0,size:1G,count:1",
                "nova-option-invalid",
                "1GB",
            ),
            (
                "[DEFAULT]\nreserved_huge_pages = node:0,size:1Gb,count:1",
                "page-size-missing",
                "gigabit",
            ),
            (
                "[DEFAULT]\nreserved_huge_pages = node:0,size:1GB,count:1",
                "host-pages-exceed-pool",
                "gets 0",
            ),
            ("[DEFAULT]\nreserved_host_memory_mb = 512", "reserved-memory-too-small", f"{ALL}:2"),
            ("[DEFAULT]\nram_allocation_ratio = 1.5", "memory-overcommitted", f"{ALL}:2"),
            (
                "[libvirt]\nimages_type = raw\n[glance]\nenable_rbd_download = true",
                "rbd-download-incomplete",
                "rbd_user",
            ),
            ("[libvirt]\ncpu_models = EPYC\ncpu_mode = host-model", "nova-options-clash", "custom"),
            ("[DEFAULT]\ncpu_allocation_ratio = 4.0 # ok", "nova-option-invalid", "a number"),
            ("[DEFAULT]\nreserved_host_cpus = 72", "reserved-cpus-too-many", "72 of 72"),
            ("[DEFAULT]\nreserved_host_memory_mb = {{ x }}", "overlay-value-unknown", "reserve"),
            ("[DEFAULT]\nram_allocation_ratio = -1", "nova-option-invalid", "not negative"),
            ("[libvirt]\ncpu_mode = host_model", "nova-option-invalid", "host-model"),
            ("[libvirt]\nimages_type = ceph", "nova-option-invalid", "rbd"),
            ("[libvirt]\nimages_type =", "nova-option-invalid", "to nothing"),
            ("[libvirt]\ncpu_power_management = enabled", "nova-option-invalid", "true"),
            ("[libvirt]\ncpu_mode = custom", "nova-options-clash", "not set"),
            ("[libvirt]\ncpu_model = EPYC", "option-deprecated", "cpu_models"),
            ("[DEFAULT]\ncpu_dedicated_set = 2", "option-misplaced", "Move it to [compute]"),
            ("[default]\nreserved_host_cpus = 2", "option-misplaced", "Move it to [DEFAULT]"),
            ("[filter_scheduler]\nenabled_filters = A", "option-misplaced", SCHEDULER_FILE),
            ("[compute]\ncpu_dedicatd_set = 2", "option-unknown", "[compute] cpu_dedicated_set?"),
            ("[compute]\nshared_cpu_set = 2", "option-unknown", "cpu_shared_set?"),
            ("[DEFAULT]\nreserved_hugepages = 2", "option-unknown", "reserved_huge_pages?"),
            ("\ufeff[DEFAULT]", "overlay-invalid", "byte-order mark"),
        ],
    )
    def test_compute_overlays(self, overlay, code, words):
        planned = audit({ALL: overlay})
        assert any(f.code == code and words in f.text for f in planned.findings), planned.findings
        assert not planned.codes("error")

    def test_all_memory_in_pages_of_which_the_kernel_grants_fewer(self):
        args = "default_hugepagesz=1G transparent_hugepage=never hugepagesz=1G hugepages=0:24,1:32"
        planned = audit(WITH_NUMA, Machine({0: 32, 1: 32}, cmdline=args, pools={(0, GIB): 24}))
        assert "0 of 32 on node 1" in planned.message("warning", "hugepages-short")
        assert "Node 1" in planned.message("warning", "hugepages-do-not-fit")

    @pytest.mark.parametrize(
        ("variable", "deployed", "fatal"),
        [
            (None, None, False),
            (None, "", True),
            (None, "cpu_mode = custom", False),
            ("custom", "", False),
            ("{{ mode }}", "", False),
            ("host-passthrough", None, True),
        ],
    )
    def test_models_without_a_mode(self, variable, deployed, fatal):
        extra = {} if deployed is None else {DEPLOYED: f"[libvirt]\n{deployed}"}
        variables = {"nova_libvirt_cpu_mode": variable} if variable else {}
        overlays = {ALL: "[libvirt]\ncpu_models = EPYC"}
        planned = audit(overlays, replace(XEON, extra=extra), variables)
        assert found(planned) == ({"nova-options-clash"} if fatal else set())

    def test_sound_values_of_the_other_options(self):
        overlay = (
            "[DEFAULT]\ncpu_allocation_ratio = 3\nram_allocation_ratio = 0.0\n[libvirt]\n"
            "cpu_power_management = False\n[filter_scheduler]\nhost_subset_size = 5"
        )
        assert not found(audit({"nova.conf": overlay}))

    def test_pages_that_the_host_keeps_need_no_filter(self):
        kept = {ALL: "[DEFAULT]\nreserved_huge_pages = node:0,size:1GB,count:4"}
        assert "filter-missing" not in found(audit(kept, replace(XEON, pools={(0, GIB): 4})))

    def test_pages_without_care_for_other_flavors(self):
        machine = replace(XEON, pools={(0, GIB): 40, (1, GIB): 40})
        assert found(audit(machine=machine)) == {"ordinary-guests-on-hugepages", "filter-missing"}

    @pytest.mark.parametrize(
        ("args", "words"),
        [
            ("hugepages=0:1,1:2 hugepagesz=1G", "gives 2M pages"),
            ("hugepagesz=1G hugepages=0:1,2:1", "names node 2"),
            ("hugepagesz=4M hugepages=1", "no page size"),
            ("isolcpus=2-99", "would ignore"),
            ("hugepages=1 default_hugepagesz=1G hugepagesz=1G", None),
            ("hugepagesz=1G hugepages=1 hugepagesz=2M hugepages=1 default_hugepagesz=1G", None),
        ],
    )
    def test_kernel_arguments(self, args, words):
        planned = audit(machine=replace(XEON, cmdline=args))
        if words:
            assert words in planned.message("warning", "kernel-arg-ignored")
        else:
            assert "kernel-arg-ignored" not in found(planned)

    def test_isolating_the_legacy_set(self):
        planned = audit(
            {ALL: "[DEFAULT]\nvcpu_pin_set=0-30"}, replace(XEON, cmdline="isolcpus=0-30")
        )
        assert "isolcpus=" in planned.message("warning", "cpu-zero-taken")
        assert "CPUs 0-30" in planned.message("warning", "isolated-cpus-shared")

    OLD = (
        "RetryFilter,AvailabilityZoneFilter,RamFilter,ComputeFilter,ComputeCapabilitiesFilter,"
        "ImagePropertiesFilter,CoreFilter,NUMATopologyFilter,AggregateInstanceExtraSpecFilter"
    )

    def test_the_old_name_of_the_filter_list(self):
        planned = audit({"nova.conf": f"[DEFAULT]\nscheduler_default_filters={self.OLD}"})
        assert found(planned) == {"option-removed"}
        assert "Use [filter_scheduler] enabled_filters" in planned.message(
            "warning", "option-removed"
        )
        assert not found(
            audit({"global.conf": SOUND["global.conf"] + "scheduler_driver = cinders"})
        )

    def test_the_old_filters_under_the_new_name(self):
        planned = audit(filters(self.OLD))
        assert planned.message("warning", "filter-removed").count("enables") == 4
        assert "mean AggregateInstanceExtraSpecsFilter?" in planned.message(
            "warning", "filter-unknown"
        )
        assert "ServerGroupAntiAffinityFilter" in planned.message("warning", "filter-missing")

    @pytest.mark.parametrize(
        ("lines", "code"),
        [
            ("available_filters = nova.scheduler.filters.all_filters,a.B", "nova-option-invalid"),
            (f"available_filters = a.B\nenabled_filters = {DEFAULTS},B", "filter-unknown"),
            (f"enabled_filters = {DEFAULTS},a.b.NUMATopologyFilter", "filter-unknown"),
            ("weight_classes = a.Weigher", "weighers-dropped"),
            ("host_subset_size = 0", "nova-option-invalid"),
            ("enable_filters = A", "option-unknown"),
        ],
    )
    def test_plugins(self, lines, code):
        assert found(audit({SCHEDULER_FILE: f"[filter_scheduler]\n{lines}"})) == {code}


class TestWhoIsRefused:
    FATAL = {ALL: "[compute]\ncpu_shared_set = 1-2\ncpu_dedicated_set = 2-3\n"}  # noqa: RUF012

    def test_a_fault_that_we_do_not_deploy_refuses_nobody(self):
        planned = audit(self.FATAL | filters("RamFilter"), nested=True, kernel_args="iommu=pt")
        assert {"cpu-sets-overlap", "filter-removed"} <= planned.codes("warning")
        assert planned.fleet.scheduler

    def test_nor_does_one_that_our_block_mends(self):
        assert not audit(self.FATAL, dedicated_percent=50).codes("warning")

    def test_one_that_would_still_stop_nova_does_and_is_said_once(self):
        planned = plan(XEON, self.FATAL, audited=True, reserved_memory_mb="auto")
        assert planned.refused
        assert [f.severity for f in planned.findings if f.code == "cpu-sets-overlap"] == ["error"]

    def test_one_bad_value_does_not_hide_the_next(self):
        overlay = "[compute]\ncpu_shared_set = x\ncpu_dedicated_set = 99\n"
        assert {"nova-option-invalid", "cpu-missing"} <= found(audit({ALL: overlay}))


def test_extra_vars_beat_the_inventory_in_an_overlay():
    extra = VariableFiles(extra_vars={"globals.yml": "a: 4\nb: !vault x\n"})
    overlay = "[DEFAULT]\nreserved_host_cpus = {{ a }}\ncpu_allocation_ratio = {{ b }}\n"
    seen = values(
        audit({ALL: overlay}, variables={"a": 2, "b": 2}, given={"variable_files": extra})
    )
    assert (seen["reserved_host_cpus"][0], seen["cpu_allocation_ratio"][0]) == ("4", None)


@pytest.mark.parametrize(
    ("file", "words"),
    [
        ("nova/cmp1.example.test/nova-compute.conf", "Rename the folder to cmp1"),
        ("nova/CMP1/nova.conf", "Rename the folder to cmp1"),
        ("nova/compute/nova.conf", "No host of the inventory is called compute"),
        ("nova/ctl1/nova-scheduler.conf", "nova/ctl1/nova.conf"),
        ("nova/ctl1/nova-compute.conf", "not in the group compute"),
        ("nova/nova.conf", "one folder up"),
        ("nova-compute.conf", "Move it to nova/nova-compute.conf"),
        ("nova-compute/nova.conf", "Move it to nova.conf"),
        ("nova/nova_compute.conf", "Rename it to nova-compute.conf"),
        ("nova/cmp1/nova-compute.conf.j2", "Rename it to nova-compute.conf"),
        ("nova/ctl1/nova.conf", None),
        ("nova/nova-compute-ironic.conf", None),
        ("nova/nova-api.conf", None),
        ("nova/nova-compute.conf.bak", None),
        ("nova/nova-libvirt/cacert.pem", None),
        ("cinder/nova.conf", None),
    ],
)
def test_overlays_that_kolla_ignores(file, words):
    planned = audit({file: "[DEFAULT]\n"})
    if words:
        assert f"ignores {file}" in planned.message("warning", "overlay-ignored")
        assert words in planned.message("warning", "overlay-ignored")
    else:
        assert not planned.findings


class TestNesting:
    NESTING = replace(AMD, extra={"/sys/module/kvm_amd/parameters/nested": 1})
    CUSTOM = "[libvirt]\ncpu_mode = custom\ncpu_models = EPYC\n"

    @pytest.mark.parametrize(
        ("overlay", "hidden"),
        [
            ("", False),
            (CUSTOM, True),
            (CUSTOM + "cpu_model_extra_flags = pcid, +SVM", False),
            (CUSTOM + "cpu_model_extra_flags = vmx", True),
            (CUSTOM + "cpu_model_extra_flags = {{ kollas }}", False),
            ("[libvirt]\ncpu_mode = host-passthrough\ncpu_model_extra_flags = -svm", True),
            ("[libvirt]\ncpu_mode = none", True),
        ],
    )
    def test_the_cpu_model(self, overlay, hidden):
        codes = {"nesting-hidden"} if hidden else set()
        assert audit({ALL: overlay}, self.NESTING, nested=True).codes("warning") == codes
        assert audit({ALL: overlay}, self.NESTING).codes("note") == codes
        if overlay.startswith(self.CUSTOM) and "{{" not in overlay:
            off = plan(self.NESTING, SOUND | {ALL: overlay}, nested=False)
            assert off.codes("error") == {"nesting-required"}
        else:
            assert not found(audit({ALL: overlay}, self.NESTING, nested=False))

    @pytest.mark.parametrize(("feature", "hidden"), [("x2apic", True), ("svm", False)])
    def test_host_model_guests_that_lack_the_flag(self, feature, hidden):
        machine = replace(self.NESTING, guests=(Domain(cpu_feature=feature),))
        findings = audit(machine=machine, nested=True).findings
        assert ["+svm into cpu_model_extra_flags" in f.text for f in findings] == [True] * hidden


@pytest.mark.parametrize(
    ("odd", "many", "words"),
    [
        (Machine({0: 128, 1: 112}), 1, "has 236 GiB of memory, not 252"),
        (Machine(threads=1), 1, "has SMT off"),
        (Machine(dict.fromkeys(range(4), 64), 8), 2, "has 4 NUMA nodes, not 2"),
        (Machine(extra={NODE: None}), 1, "has 1 NUMA nodes, not 2"),
        (Machine(drift_kb=-600_000), 1, None),
        (Machine({0: 64, 1: 64}), 1, None),
        (Machine({0: 96, 1: 96}), 4, None),
        (Machine({0: 128, 1: 112}, processor="amd"), 1, None),
    ],
)
def test_a_host_that_differs_from_its_like(odd, many, words):
    said = differing(like=(Machine(), 5), odd=(odd, many))
    assert [(f.subject[:3], words in f.text) for f in said] == [("odd", True)] * many * bool(words)


def test_one_processor_with_two_sizes_of_memory():
    large, small = (Machine({0: 256, 1: 256}), 9), (Machine({0: 192, 1: 192}), 5)
    assert not differing(
        large=large, small=small, drifted=(replace(small[0], drift_kb=-600_000), 1)
    )
    (said,) = differing(large=large, small=small, odd=(Machine({0: 192, 1: 160}), 1))
    assert "such as small0, it has 346 GiB of memory, not 377" in said.text


def differing(**kinds):
    surveys = {
        f"{name}{n}": dump(machine.survey())
        for name, (machine, many) in kinds.items()
        for n in range(many)
    }
    hosts = [InventoryHost(name, {}) for name in surveys]
    repository = Repository(surveys, OverlayTree(SOUND))
    fleet = plan_fleet(hosts, [], repository)
    audit_fleet(fleet, hosts, [], list(surveys), repository)
    return [
        f for host in fleet.hosts.values() for f in host.findings.items if f.code == "host-differs"
    ]


@pytest.mark.parametrize("glue", ["\n  ", "{% if true %}{% endif %}\n"])
@pytest.mark.parametrize(
    "line", ["url = rabbit://a:hunter2@b,a:hunter2@c,a:hunter2@c", "key: hunter2", "# hunter2"]
)
def test_a_secret_that_has_run_into_a_tuning_value_is_shown_nowhere(glue, line):
    busy = Machine({0: 32, 1: 32}, 2, guests=(Domain(),))
    intents = ({}, {"scheduler_filters": ["JsonFilter"], "local_storage": True})
    for options, intent in itertools.product(TUNING.values(), intents):
        overlay = "".join(
            f"[{section}]\n{key} = 1{glue}{line}\n"
            for key, section in options.items()
            if not intent or key in ("images_type", "enabled_filters")
        )
        fleet = plan(busy, {"nova.conf": overlay}, audited=True, **intent).fleet
        outputs = document.plan_json(fleet), page.report_html(fleet, report_templates())
        assert "hunter2" not in "".join(outputs)

    tree = OverlayTree({"nova.conf": f"[filter_scheduler]\nweight_classes = a.B{glue}{line}\n"})
    findings, copied = Findings("ctl1"), []
    writer = ListWriter(tree, tree.merge(["nova.conf"], {}), SCHEDULER_FILE, findings)
    with findings.attempt():
        copied.append(writer.extended(WEIGHERS, "", ["c.D"]))
    with findings.attempt():
        copied.append(writer.repeated(WEIGHERS, ""))
    assert not copied
    assert "hunter2" not in findings.errors[0].text
