"""PCI devices, from one line of intent to all that Nova and the host are told."""

import json
from dataclasses import replace

import pytest

from plugins.module_utils.boot.job import set_kernel_args
from plugins.module_utils.hardware.deployed import API_PATH, PATH
from plugins.plugin_utils.base.filters import DEFAULT, PCI
from plugins.plugin_utils.flavors.wanted import Wanted, wanted
from plugins.plugin_utils.fleet import writes
from plugins.plugin_utils.fleet.plan import plan_fleet
from plugins.plugin_utils.host.surveys import dump
from plugins.plugin_utils.kolla.overlays import API_FILE, SCHEDULER_FILE, OverlayTree
from plugins.plugin_utils.planner.inputs import InventoryHost, Repository
from plugins.plugin_utils.planner.locations import Locations
from plugins.plugin_utils.report import drawing
from plugins.plugin_utils.verbs.audit.fleet import audit_fleet
from tests.support.adoption import RESERVE as RESERVED
from tests.support.adoption import Fleet
from tests.support.guests import Domain
from tests.support.machines import Machine
from tests.support.pci import A100, GPUS, NIC, NVME, Card, hostdev
from tests.support.planning import HOST, NO_GUESTS, OUR_FILE, SHARED_FILE, plan, section
from tests.support.site import MACHINE, Site
from tests.support.storage import mounted

PLAIN = replace(MACHINE, cards=())
GPU = replace(MACHINE, cards=GPUS)
FIRST, SECOND = GPUS[0].address, GPUS[1].address
ENTRY = {"name": "a100", "id": A100}
IDS = {"vendor_id": "10de", "product_id": "20b5"}
ALIAS = {"name": "a100", **IDS, "device_type": "type-PF"}
OTHER = {"name": "qat", "vendor_id": "8086", "product_id": "4941"}


RESERVE = "reserved-memory-too-small"  # as on any host that is not tuned
SPEC = {"address": {"bus": "^7[0-3]$", "slot": "$x|00"}}


def pci(**options):
    """Each option's lines are a list of what JSON can spell, or of texts."""
    lines = ((key, v) for key, values in options.items() for v in values)
    return section(
        *(f"{k} = {v if isinstance(v, str) else json.dumps(v)}" for k, v in lines), name="pci"
    )


def offer(machine=GPU, overlays=None, audited=False, **entry):
    return plan(machine, overlays, audited=audited, pci_devices=[ENTRY | entry])


def in_force(planned, key):
    return [json.loads(e.value) for e in planned.host.planned.merged.get("pci", key).entries]


def api_aliases(fleet):
    return [alias.fields for alias in fleet.api.lines.aliases]


def test_one_line_gives_the_specs_both_aliases_and_the_filter():
    planned = offer(audited=True, numa_policy="Preferred", id="0x10DE:0x20B5")
    assert in_force(planned, "device_spec") == [IDS | {"address": gpu.address} for gpu in GPUS]
    alias = ALIAS | {"numa_policy": "preferred"}
    assert in_force(planned, "alias") == api_aliases(planned.fleet) == [alias]
    assert "PciPassthroughFilter" in planned.scheduler_text
    assert (planned.tuning.kernel_args, planned.host.impact.takes) == ((), "restart")
    assert said(planned.fleet) == set()
    assert [device["node"] for device in planned.document["pci_devices"]["a100"]] == [0, 0, 1, 1]
    assert offer(GPU, planned.written, numa_policy="preferred").written == planned.written


@pytest.mark.parametrize(
    ("card", "kind"), [(Card(FIRST), "type-PCI"), (Card(FIRST, parent="0000:18:00.0"), "type-VF")]
)
def test_the_type_follows_the_device(card, kind):
    assert in_force(offer(replace(GPU, cards=(card,))), "alias")[0]["device_type"] == kind


@pytest.mark.parametrize(
    ("entries", "said"),
    [
        ([A100], "write a list such as"),
        ([{"id": A100}], "give a name"),
        ([ENTRY | {"name": "a:1"}], "give a name"),
        ([ENTRY | {"id": 485160}], "in quotes"),
        ([ENTRY | {"address": FIRST}], "use addresses"),
        ([ENTRY | {"addresses": ["3b:00.*"]}], "lspci -D"),
        ([ENTRY | {"addresses": []}], "addresses is empty"),
        ([ENTRY | {"addresses": None}], "addresses is empty"),
        ([ENTRY | {"numa_policy": "strict"}], "write required"),
        ([ENTRY, ENTRY], "twice"),
        ([ENTRY, ENTRY | {"name": "b", "addresses": FIRST}], "by their id alone"),
    ],
)
def test_bad_input(entries, said):
    assert said in plan(GPU, pci_devices=entries).message("error", "variable-invalid")


@pytest.mark.parametrize("typed", ["3B:00.0", "00000000:3B:00.0", f" {FIRST} ", [FIRST, "3b:00.0"]])
def test_an_address_as_the_tools_print_it(typed):
    assert in_force(offer(addresses=typed), "device_spec") == [IDS | {"address": FIRST}]


class TestRefusals:
    def test_the_system_disk_is_not_offered_with_its_likes(self):
        disks = (Card(FIRST, NVME, disk="nvme0n1"), Card(SECOND, NVME, disk="nvme1n1"))
        machine = replace(GPU, cards=disks, extra={"/proc/mounts": "/dev/nvme0n1 / xfs rw 0 0"})
        said = offer(machine, id=NVME).message("error", "pci-device-needed")
        assert f"{FIRST}, which has a disk that is mounted on /." in said
        assert f'`addresses: ["{SECOND}"]`' in said
        mended = offer(machine, id=NVME, addresses=["5E:00.0"])
        assert [spec["address"] for spec in in_force(mended, "device_spec")] == [SECOND]

    @pytest.mark.parametrize("name", ["vfio-pci.ids", "vfio_pci.ids", "pci-stub.ids"])
    def test_a_kernel_argument_does_not_bind_the_system_disk(self, name):
        planned = plan(GPU, kernel_args=[f"{name}={A100},8086:A182"])
        said = planned.message("error", "kernel-arg-invalid")
        assert "takes 0000:00:17.0 from the host at boot, and that device has a disk" in said
        assert plan(GPU, kernel_args=[f"{name}={A100}"]).tuning.kernel_args == (f"{name}={A100}",)

    @pytest.mark.parametrize("booted", [False, True])
    def test_the_audit_finds_that_in_the_operators_boot_entry(self, booted):
        line = "ro vfio-pci.ids=8086:a182"
        entry = {"/boot/grub/grub.cfg": f"menuentry 'Linux' {{\n\tlinux /vmlinuz {line}\n}}\n"}
        planned = plan(replace(GPU, extra=entry, cmdline=line if booted else "ro"), audited=True)
        said = [found.text for found in planned.findings if found.code == "kernel-arg-fatal"]
        assert ["takes 0000:00:17.0 from the host" in text for text in said] == [True] * (
            not booted
        )

    @pytest.mark.parametrize(
        ("cards", "why"),
        [
            ((Card(FIRST, console=True),), "console"),
            ((Card(FIRST, group=101),), "shares IOMMU group 101 with 0000:03:00.0"),
            ((Card(FIRST, sriov=True), Card(SECOND, NIC, parent=FIRST)), "virtual functions"),
            ((Card("10000:01:00.0"),), "VMD"),
        ],
    )
    def test_a_device_that_must_stay(self, cards, why):
        assert why in offer(replace(GPU, cards=cards)).message("error", "pci-device-needed")

    @pytest.mark.parametrize("kind", ["mdev", "vgpu"])
    def test_a_card_that_is_set_aside_for_vgpus(self, kind):
        text = section(f"enabled_{kind}_types = nvidia-35", name="devices")
        text += section(f"device_addresses = {FIRST.upper()}", name=f"{kind}_nvidia-35")
        words = f"{FIRST}, which is set aside for vGPUs by {SHARED_FILE}:4"
        assert words in offer(GPU, {SHARED_FILE: text}).message("error", "pci-device-needed")
        assert not offer(GPU, {SHARED_FILE: text}, addresses=[SECOND]).refused
        by_hand = plan(GPU, {SHARED_FILE: text + pci(device_spec=[IDS])}, audited=True)
        assert words in by_hand.message("warning", "pci-device-needed")

    def test_the_functions_that_kolla_gives_to_neutron(self):
        kollas = pci(passthrough_whitelist=[[{"devname": "eno1", "physical_network": "p1"}]])
        cards = (Card(FIRST, parent="0000:18:00.0"),)
        refused = offer(replace(GPU, cards=cards, extra={PATH: kollas}))
        assert "Neutron" in refused.message("error", "pci-device-needed")
        assert (
            "passthrough_whitelist"
            not in offer(replace(GPU, extra={PATH: kollas})).written[OUR_FILE]
        )

    def test_disks_wait_until_local_storage_has_taken_its_own(self):
        survey = replace(GPU, cards=(Card(FIRST, NVME, disk="nvme0n1"),)).survey()
        intent = {"pci_devices": [{"name": "nvme", "id": NVME}], "ssd_devices": ["/dev/sdb"]}
        waiting = plan(survey, **intent)
        assert FIRST in waiting.message("warning", "storage-not-mounted")
        assert waiting.option("device_spec") is None
        assert FIRST in plan(mounted(survey, managed=True), **intent).option("device_spec")[0]

    def test_an_address_with_another_device(self):
        said = offer(addresses=["0000:18:00.0"]).message("error", "pci-device-missing")
        assert f"the host has {NIC}. It has {A100} at {FIRST}" in said

    def test_a_survey_that_did_not_look(self):
        assert offer(Machine()).codes("error") == {"pci-unknown"}

    @pytest.mark.parametrize(
        ("mate", "said"),
        [
            (Card("0000:3b:00.1", "10de:1aef", group=7, driver="snd_hda_intel"), "driverctl"),
            (Card("0000:3b:00.1", "10de:1aef", group=7, driver="vfio-pci"), None),
            (Card(SECOND, group=7), "guests may get both"),
        ],
    )
    def test_a_shared_group_is_named(self, mate, said):
        planned = offer(replace(GPU, cards=(Card(FIRST, group=7), mate)))
        assert (
            said in planned.message("warning", "pci-group-shared") if said else not planned.findings
        )


class TestIommu:
    OFF = replace(GPU, iommu=False)

    def boot(self, site):
        site.boot()
        for name, target in GPU.files().items():
            if name.endswith("/iommu_group"):
                site.files.path(name).symlink_to(target)

    def test_a_rollout_offers_the_devices_in_one_pass(self, tmp_path):
        site = Site(tmp_path, {"pci_devices": [ENTRY]}, self.OFF)
        args = site.plan().hosts[HOST].tuning.kernel_args
        set_kernel_args(site.host(), args, trial="required")
        self.boot(site)
        for step in (site.survey, site.configure, site.deploy, site.survey):
            step()
        assert site.repository[OUR_FILE].count("device_spec") == 4
        assert (site.differing(final=False), site.plan().hosts[HOST].tuning.kernel_args) == (
            {},
            args,
        )

    def test_it_stays_on_under_a_guest_with_a_device_of_the_operators(self, tmp_path):
        site = Site(tmp_path, {"pci_devices": [ENTRY | {"addresses": SECOND}]}, self.OFF)
        site.repository[SHARED_FILE] = pci(device_spec=[{"address": FIRST}])
        site.tune()
        self.boot(site)
        site.survey()
        site.intent.clear()
        site.guests = TestStaging.BUSY.saved_guests()
        (staged,) = site.plan().hosts[HOST].findings.items
        assert f"guests have {FIRST}, and the next boot would lack intel_iommu=on" in staged.message

    def test_the_devices_wait_for_it_and_then_our_arguments_stay(self, tmp_path):
        site = Site(tmp_path, {"pci_devices": [ENTRY]}, self.OFF)
        host = site.plan().hosts[HOST]
        assert host.tuning.kernel_args == ("intel_iommu=on", "iommu=pt")
        assert [finding.code for finding in host.findings.items] == ["iommu-pending"]
        for step in (site.tune, site.survey, site.configure, site.deploy):
            step()
        assert "device_spec" not in site.repository[OUR_FILE]
        assert site.differing()["pci-devices"] == "waiting-for-reboot"

        self.boot(site)
        assert site.differing() == {"pci-devices": "drifted"}
        site.survey()
        assert site.plan().hosts[HOST].impact.takes == "restart"
        site.finish().survey()
        assert site.repository[OUR_FILE].count("device_spec") == 4
        assert (site.differing(), site.plan().hosts[HOST].impact.takes) == ({}, "nothing")
        assert site.next_boot[-2:] == ["intel_iommu=on", "iommu=pt"]

    def test_arguments_that_others_give_are_not_repeated(self):
        assert offer(replace(GPU, cmdline="ro intel_iommu=on")).tuning.kernel_args == ()
        own = plan(self.OFF, pci_devices=[ENTRY], kernel_args=["iommu.passthrough=0"])
        assert own.tuning.kernel_args == ("intel_iommu=on", "iommu.passthrough=0")

    @pytest.mark.parametrize(
        ("changes", "said"),
        [
            ({"processor": "amd"}, "firmware"),
            ({"cmdline": "ro intel_iommu=on"}, "firmware"),
            ({"extra": {"/sys/firmware/acpi/tables/APIC": ""}}, "firmware"),
            ({"cmdline": "ro intel_iommu=off"}, "has intel_iommu=off"),
            ({"cmdline": "ro intel_iommu=igfx_off"}, "Write intel_iommu=igfx_off,on"),
        ],
    )
    def test_what_no_argument_of_ours_mends(self, changes, said):
        assert said in offer(replace(self.OFF, **changes)).message("error", "iommu-off")


class TestTheOperatorsLines:
    @pytest.mark.parametrize("file", ["nova.conf", SHARED_FILE, OUR_FILE])
    def test_stay_in_force_once(self, file):
        spec = json.dumps(SPEC, indent=1).replace("$x", "$$x").replace("\n}", "\n }")
        overlays = {file: pci(device_spec=[spec], alias=[OTHER])}
        planned = offer(overlays=overlays, addresses=FIRST)
        assert in_force(planned, "device_spec") == [SPEC, IDS | {"address": FIRST}]
        assert in_force(planned, "alias") == [OTHER, ALIAS]
        assert api_aliases(planned.fleet) == ([OTHER, ALIAS] if file == "nova.conf" else [ALIAS])
        assert planned.findings == []

    def test_a_template_is_left_to_kolla_and_a_condition_is_refused(self):
        line = "{{ gpu_spec | to_json }}"
        assert (
            offer(overlays={SHARED_FILE: pci(device_spec=[line])}).option("device_spec")[0] == line
        )
        branch = "{% if enable_x %}\n" + pci(alias=[OTHER]) + "{% endif %}\n"
        assert offer(overlays={SHARED_FILE: branch}).codes("error") == {"overlay-value-unknown"}

    def test_what_has_run_into_a_line_is_not_repeated_or_shown(self):
        planned = offer(overlays={SHARED_FILE: pci(device_spec=["{}\n password = hunter2"])})
        assert "hunter2" not in planned.message("error", "nova-option-invalid")

    def test_an_alias_of_our_name_must_mean_the_same(self):
        theirs = {SHARED_FILE: pci(alias=[ALIAS | {"numa_policy": "required"}])}
        assert f"{SHARED_FILE}:2" in offer(overlays=theirs).message("error", "pci-alias-differs")
        assert offer(overlays=theirs, numa_policy="required").option("alias") is None

    def test_a_line_for_one_api_host_would_hide_ours(self):
        planned = offer(overlays={"nova/ctl1/nova.conf": pci(alias=[OTHER])})
        assert planned.fleet.api is None
        assert "nova/ctl1/nova.conf:2" in planned.message("error", "overlay-overrides-ours")


class TestAdopt:
    def fleet(self, *confs):
        busy = replace(GPU, guests=(Domain(devices=hostdev(FIRST)),))
        hosts = {
            f"cmp{n}": replace(busy, extra={PATH: RESERVED + c}) for n, c in enumerate(confs, 1)
        }
        return Fleet(hosts)

    def test_changes_nothing_on_the_host(self):
        specs = [{"address": "3b:00.0"}, {"address": "*:af:*.*", **IDS}]
        fleet = self.fleet(pci(device_spec=specs, alias=[ALIAS, OTHER]))
        done = fleet.adopt()
        entries = done.hosts[HOST].values["novatune_pci_devices"]
        assert entries == [ENTRY | {"addresses": [FIRST, GPUS[2].address]}]
        assert done.after.hosts[HOST].impact.takes == "nothing"
        assert "go on setting these:\n  cmp1: device_spec, alias\n" in fleet.text
        assert {entry.key for entry in done.needless} == {"reserved_host_memory_mb"}

    @pytest.mark.parametrize(
        ("aliases", "why"),
        [
            ([ALIAS | {"live_migratable": "yes"}], "has more than a name"),
            ([ALIAS, ALIAS | {"numa_policy": "required"}], "only one alias of that name"),
        ],
    )
    def test_what_no_entry_can_say_is_left_out_alone(self, aliases, why):
        fleet = self.fleet(*(pci(device_spec=[IDS], alias=[alias]) for alias in aliases))
        done = fleet.adopt().hosts[HOST]
        assert list(done.values) == ["novatune_reserved_memory_mb"]
        assert why in done.left_out[0].why


class TestStaging:
    WRITTEN = offer().written
    BUSY = replace(GPU, guests=(Domain(1, "train", devices=hostdev(FIRST)), Domain(2, "web")))

    @pytest.mark.parametrize(
        ("entries", "harm"),
        [
            (None, f"no longer offer {FIRST}, which guests have"),
            ([ENTRY | {"addresses": SECOND}], f"no longer offer {FIRST}, which guests have"),
            ([ENTRY | {"name": "gpu"}], "the alias a100 would no longer name"),
            ([ENTRY | {"addresses": FIRST}], None),
            ([ENTRY | {"numa_policy": "preferred"}], None),
        ],
    )
    def test_only_what_a_guest_has_is_held_back(self, entries, harm):
        planned = plan(self.BUSY, self.WRITTEN, pci_devices=entries)
        assert planned.host.staged == bool(harm)
        if harm:
            said = planned.message("warning", "host-staged")
            assert (harm in said, "train" in said, "web" in said) == (True, True, False)
            assert ALIAS in api_aliases(planned.fleet)
            assert "PciPassthroughFilter" in planned.scheduler_text

    def test_what_is_not_known_of_the_guests_or_the_host_may_be_anything(self):
        older = self.BUSY.saved_guests().replace('"devices"', '"unheard_of"')
        for guests in ({HOST: older}, {}):
            planned = plan(GPU, self.WRITTEN, given={"guests": guests})
            assert "may have" in planned.message("warning", "host-staged")
        assert plan(replace(self.BUSY, cards=None), self.WRITTEN).host.staged

    def test_a_line_that_the_operator_took_away_under_a_guest_is_named(self):
        machine = replace(self.BUSY, extra={PATH: pci(device_spec=[IDS])})
        assert FIRST in plan(machine, audited=True).message("warning", "guests-at-risk")
        template = {SHARED_FILE: pci(device_spec=["{{ spec }}"])}
        assert "guests-at-risk" not in plan(machine, template, audited=True).codes("warning")


def cloud(hosts, overlays=None, **given):
    """`hosts` has each one's machine and entries."""
    computes = [InventoryHost(n, {"novatune_pci_devices": e}) for n, (_, e) in hosts.items()]
    repository = Repository(
        {name: dump(machine.survey()) for name, (machine, _) in hosts.items()},
        OverlayTree(overlays or {}),
        guests=dict.fromkeys(hosts, NO_GUESTS),
        **given,
    )
    both = computes, [InventoryHost("ctl1", {})]
    fleet = plan_fleet(*both, repository)
    audit_fleet(fleet, *both, [*hosts, "ctl1"], repository)
    return fleet


def said(fleet):
    found = (*fleet.findings.items, *(f for h in fleet.hosts.values() for f in h.findings.items))
    return {
        (finding.subject, finding.severity, finding.code)
        for finding in found
        if finding.code != RESERVE
    }


class TestTheApi:
    WRITTEN = offer().written

    def files(self, fleet):
        batches = writes.batches("nova-scheduler", fleet, Locations("", "", ""), ())
        return [edit.file for batch in batches for _, edit in batch.values()]

    def test_has_an_alias_only_while_the_scheduler_has_the_filter(self):
        assert self.files(cloud({HOST: (GPU, [ENTRY])})) == [SCHEDULER_FILE, API_FILE]
        gone = cloud({HOST: (GPU, None)}, self.WRITTEN)
        assert (self.files(gone), gone.api.edit.after) == ([API_FILE, SCHEDULER_FILE], None)

    @pytest.mark.parametrize("entries", [None, [ENTRY | {"numa_policy": "required"}]])
    def test_keeps_the_alias_of_a_host_outside_the_limit(self, entries):
        fleet = cloud({HOST: (GPU, entries), "cmp2": (PLAIN, None)}, self.WRITTEN, left_out={HOST})
        assert self.files(fleet) == []

    def test_keeps_an_alias_that_is_still_deployed(self):
        deployed = replace(GPU, extra={PATH: self.WRITTEN[OUR_FILE]})
        assert self.files(cloud({HOST: (deployed, None)}, self.WRITTEN)) == []

    def test_a_link_to_the_schedulers_file_matters_only_once_there_is_an_alias(self):
        block = plan(GPU, dedicated_percent=50).scheduler_text
        overlays = dict.fromkeys((API_FILE, SCHEDULER_FILE), block)
        given = {"targets": dict.fromkeys(overlays, "/same")}
        planned = plan(GPU, overlays, given=given, dedicated_percent=50)
        assert (planned.codes("error"), self.files(planned.fleet)) == (set(), [])
        assert plan(GPU, overlays, given=given, pci_devices=[ENTRY]).codes("error") == {
            "overlay-shared"
        }

    def test_one_name_cannot_be_two_things(self):
        hosts = {HOST: (GPU, [ENTRY]), "cmp2": (GPU, [ENTRY | {"numa_policy": "required"}])}
        fleet = cloud(hosts, self.WRITTEN)
        assert said(fleet) == {("nova-api", "error", "pci-alias-differs")}
        assert api_aliases(fleet) == [ALIAS]

    def test_a_host_may_lack_the_device_but_not_all_of_them(self):
        lacks = ("cmp2", "warning", "pci-device-missing")
        assert said(cloud({HOST: (GPU, [ENTRY]), "cmp2": (PLAIN, [ENTRY])})) == {lacks}
        wrong = ("nova-api", "error", "pci-device-missing")
        assert said(cloud({"cmp2": (PLAIN, [ENTRY])})) == {lacks, wrong}

    def test_verify_follows_it_and_the_hardware(self, tmp_path):
        site = Site(tmp_path, {"pci_devices": [ENTRY]}, GPU, is_scheduler=True)
        skip = ("placement", "scheduler-filters")
        assert site.differing(skip=skip)["api-aliases"] == "unknown"
        site.write({API_PATH: "[DEFAULT]\n"})
        assert site.differing(skip=skip)["api-aliases"] == "drifted"
        assert site.finish().differing(skip=skip) == {"api-aliases": "waiting-for-deploy"}
        site.write({API_PATH: site.repository[API_FILE]})
        assert site.differing(skip=skip) == {}
        site.write({f"{GPUS[0].folder}/device": "0x2330"})
        assert site.checks()["pci-devices"].live == f"{FIRST} has 10de:2330 of type-PF"


class TestAudit:
    def audit(self, overlays):
        enabled = {SCHEDULER_FILE: section(f"enabled_filters = {','.join((*DEFAULT, PCI))}")}
        return cloud({HOST: (GPU, None), "cmp2": (PLAIN, None)}, enabled | overlays)

    def test_lines_that_all_hosts_share_and_few_need_are_right(self):
        assert said(self.audit({"nova.conf": pci(device_spec=[IDS], alias=[ALIAS])})) == set()

    @pytest.mark.parametrize(
        ("specs", "own", "apis", "expected"),
        [
            ([IDS, {"address": "3c:00.0"}], [ALIAS], [ALIAS], (HOST, "pci-line-unmatched")),
            (
                [IDS],
                [{"name": "a", **IDS}],
                [{"name": "a", **IDS}],
                ("nova-api", "pci-line-unmatched"),
            ),
            ([IDS], [ALIAS], [], (HOST, "pci-alias-differs")),
            ([IDS], [], [ALIAS], (HOST, "pci-alias-differs")),
            ([IDS], [ALIAS], [ALIAS | {"numa_policy": "socket"}], (HOST, "pci-alias-differs")),
            ([IDS], [ALIAS], [ALIAS, "{name: b}"], ("nova-api", "nova-option-invalid")),
            (
                [{"vendor_id": "10de", "product": "20b5"}],
                [ALIAS],
                [ALIAS],
                (HOST, "option-unknown"),
            ),
        ],
    )
    def test_what_is_wrong(self, specs, own, apis, expected):
        overlays = {OUR_FILE: pci(device_spec=specs, alias=own), API_FILE: pci(alias=apis)}
        assert said(self.audit(overlays)) == {(expected[0], "warning", expected[1])}

    def test_a_line_must_match_on_a_host_that_reads_it(self):
        lines = pci(device_spec=[IDS])
        copied = self.audit({OUR_FILE: lines, "nova/cmp2/nova.conf": lines})
        assert said(copied) == {("cmp2", "warning", "pci-line-unmatched")}
        hosts = {HOST: (GPU, [ENTRY]), "cmp2": (replace(GPU, cards=(Card(FIRST, NVME),)), None)}
        assert said(cloud(hosts, {SHARED_FILE: pci(device_spec=[{"vendor_id": "144d"}])})) == set()

    def test_a_needed_device_a_missing_iommu_and_a_missing_filter(self):
        card = {"name": "nic", "vendor_id": "8086", "product_id": "159b", "device_type": "type-PF"}
        overlays = {"nova.conf": pci(device_spec=[{"vendor_id": "8086"}], alias=[card])}
        planned = plan(replace(GPU, iommu=False), overlays, audited=True)
        assert planned.codes("warning") == {
            RESERVE,
            "pci-device-needed",
            "iommu-off",
            "filter-missing",
        }
        assert "eno1" in planned.message("warning", "pci-device-needed")


class TestFlavors:
    def fits(self, machine, devices, policy=None, **flavor):
        flavors = [{"name": "f", "vcpus": 2, "ram": "2G", "devices": devices, **flavor}]
        entries = [ENTRY | {"numa_policy": policy}]
        return plan(
            machine, pci_devices=entries, dedicated_percent=70, flavors=flavors
        ).fleet.flavors

    @pytest.mark.parametrize(
        ("cards", "devices", "more", "count", "reason"),
        [
            (GPUS, {"a100": 1}, {}, 4, "limited by a100 devices"),
            (GPUS, {"a100": 1}, {"ram": "20G"}, 3, "limited by memory"),
            (GPUS, {"a100": 5}, {}, 0, "needs 5 x a100, the host offers 4; ask for fewer"),
            (GPUS, {"a10": 1}, {}, 0, "the host offers no a10"),
            (GPUS, {"a100": 3}, {"numa_nodes": 1}, 0, "has 3 x a100; try hw:numa_nodes=2"),
            (GPUS, {"a100": 3}, {"numa_nodes": 1, "policy": "preferred"}, 1, "by a100 devices"),
            (
                GPUS[:2],
                {"a100": 1},
                {"page_size": "small", "ram": "20G"},
                1,
                "memory on the NUMA nodes with a100",
            ),
        ],
    )
    def test_what_runs_out_first(self, cards, devices, more, count, reason):
        (fit,) = self.fits(replace(GPU, cards=cards), devices, **more).fits[HOST]
        assert (fit.count, reason in fit.reason) == (count, True), fit

    def test_the_extra_spec_and_the_shapes_reach_the_cloud(self):
        flavors = self.fits(GPU, "{qat: 2, a100: 1, none: 0}")
        assert flavors.flavors[0].specs["pci_passthrough:alias"] == "a100:1,qat:2"
        work = wanted(flavors, [HOST])
        assert Wanted.unpack(work.pack()).shapes == work.shapes

    def test_devices_that_wait_count_as_planned_and_those_of_guests_are_gone_now(self):
        assert self.fits(TestIommu.OFF, {"a100": 1}).fits[HOST][0].count == 4
        busy = replace(TestStaging.BUSY, extra={PATH: offer().written[OUR_FILE]})
        assert self.fits(busy, {"a100": 1}).counts_now(HOST) == (3,)

    def test_devices_that_are_unknown_keep_no_flavor_from_a_host(self):
        flavors = [{"name": "f", "vcpus": 2, "ram": "2G", "devices": {"gpu": 1}}]
        (fit,) = plan(MACHINE, flavors=flavors).fleet.flavors.fits[HOST]
        assert fit.count
        assert fit.reason.endswith("without counting devices")


def test_the_report_draws_each_device_on_its_node():
    state = offer(replace(GPU, cards=(*GPUS[1:], Card(FIRST, node=-1, sriov=True)))).host.planned
    boxes = drawing.draw(drawing.nodes_of(state)).boxes
    frames = [box for box in boxes if box.style == "node"]

    def holds(frame, box):
        return 0 < box.x - frame.x < frame.width and 0 < box.y + box.height - frame.y < frame.height

    drawn = {
        b.tip: [n for n, f in enumerate(frames) if holds(f, b)]
        for b in boxes
        if b.style == "device"
    }
    nodes = ([], [0], [1], [1])
    assert drawn == {
        f"a100: {A100} at {gpu.address}": n for gpu, n in zip(GPUS, nodes, strict=True)
    }
