"""Where a guest may go, from the files of made-up hosts to the verdict."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest

from plugins.module_utils.host import HostError
from plugins.plugin_utils.cloud.nova import Nova
from plugins.plugin_utils.destinations import members
from plugins.plugin_utils.host import guests
from plugins.plugin_utils.host.guests import Census, GuestCpu
from plugins.plugin_utils.verbs.rollout.drain import UnseenError
from tests.support.guests import READ_AT, Domain
from tests.support.machines import GIB, Machine
from tests.support.pci import GPUS, hostdev
from tests.support.planning import HOST, OUR_FILE, plan
from tests.support.rollout import CPU, Sim, cloud, domain, refusal

KOLLA = "/etc/kolla/nova-compute"
FSID = "11111111-2222-4333-8444-555555555555"
RBD = "[libvirt]\nimages_type = rbd\nimages_rbd_pool = vms\nimages_rbd_ceph_conf = /etc/ceph/c.conf"
RAW = "[libvirt]\nimages_type = raw"
QUEUE = "[DEFAULT]\ntransport_url = rabbit://nova:hunter2@{}"
VOLUME = "<disk type='network'><source protocol='rbd'/><serial>1</serial></disk>"
ON_CEPH = "<disk type='network'><source protocol='rbd'/></disk>"
IN_A_FILE = "<disk type='file'><source file='/var/lib/nova/instances/1/disk'/></disk>"
SETS = "[compute]\ncpu_shared_set = 0,4\ncpu_dedicated_set = 1-3,5-7"
PINNED = {"hw:cpu_policy": "dedicated"}


def machine(conf="", *domains, fsid=FSID, **about):
    files = {f"{KOLLA}/nova.conf": conf, f"{KOLLA}/c.conf": f"[global]\n\tfsid = {fsid}"}
    return Machine({0: 16, 1: 16}, 4, 1, guests=domains, extra=files, **about)


def member(host, overlays=None):
    """By default, what is deployed there is also what the repository says."""
    overlays = overlays or {OUR_FILE: host.extra[f"{KOLLA}/nova.conf"]}
    planned = plan(host, overlays, given={"guests": {HOST: host.saved_guests()}})
    return members.members(planned.fleet, {}, [HOST])[HOST]


def of(specs=None, **machines):
    """Nova has each of these machines' guests."""
    sim = Sim()
    for name, host in machines.items():
        sim.host(name)
        sim.inventories[name]["PCPU"] = 64
        sim.fleet[name] = replace(member(host), name=name, service=name)
        for guest in host.guests:
            vcpus = len(guest.pins) or guest.vcpus
            sim.guest(guest.uuid, name, guest.mb, vcpus=vcpus, specs=specs or {})
    return sim


def verdict(sim, **settings):
    """Why `a` cannot be emptied, if so."""
    tickets, found = sim.begin(**settings)
    assert sim.hosts["a"].enabled != bool(tickets)
    return "" if tickets else found[0].text


def expect(why, said):
    assert why in said
    assert why or not said


@pytest.mark.parametrize("running", [True, False])
@pytest.mark.parametrize(
    ("here", "disk", "there", "why"),
    [
        (RBD, ON_CEPH, machine(RBD), ""),
        (RBD, ON_CEPH, machine(RAW), "another kind of guest storage"),
        (RBD, ON_CEPH + VOLUME, machine(""), "another kind of guest storage"),
        (RAW, IN_A_FILE, machine(RBD), "another kind of guest storage"),
        (RAW, IN_A_FILE, machine(""), "another kind of guest storage"),
        (RAW, IN_A_FILE, machine("[libvirt]\nimages_type=flat"), ""),
        (RAW, IN_A_FILE, machine("[DEFAULT]\nuse_cow_images = False"), ""),
        ("", IN_A_FILE, machine(f"{RBD}\nimages_type = qcow2"), ""),
        (RBD, ON_CEPH, machine(RBD, fsid=FSID.replace("1", "a")), "another Ceph cluster or pool"),
        (RBD, ON_CEPH, machine(f"{RBD}\nimages_rbd_pool = fast"), "another Ceph cluster or pool"),
        (RBD, ON_CEPH, machine(RBD, fsid=""), "unknown guest storage"),
        (RBD, ON_CEPH, machine(None), "no deployed nova.conf"),
        (RBD, VOLUME + "<disk type='file' device='cdrom'/>", machine(RAW), ""),
        (RBD, ON_CEPH, machine(RBD, Domain(2, devices=IN_A_FILE)), "guests whose disks are not"),
        (RAW, ON_CEPH, machine(RAW), "has its disks elsewhere"),
        ("[libvirt]\nimages_type = lvm", IN_A_FILE, machine(RAW), "has its disks on LVM"),
    ],
)
def test_a_guest_stays_with_its_disks(here, disk, there, why, running):
    sim = of(a=machine(here, Domain(devices=disk, running=running)), b=there)
    for uuid in sim.guests if not running else ():
        sim.guests[uuid] = replace(sim.guests[uuid], status="SHUTOFF")
    expect(why, verdict(sim, cold_migration=True))


@pytest.mark.parametrize(
    ("running", "why"),
    [
        (RAW, "unknown guest storage"),
        (RBD, ""),
        ("[DEFAULT]\ncompute_driver = ironic.IronicDriver", ""),
    ],
)
def test_a_file_that_is_ahead_of_the_running_nova_does_not_count(running, why):
    there = machine(RBD)
    there.extra |= {"/proc/7/comm": "nova-compute", "/proc/7/root/etc/nova/nova.conf": running}
    expect(why, verdict(of(a=machine(RBD, Domain(devices=ON_CEPH)), b=there)))


def test_a_guest_that_no_survey_has_seen_may_have_disks():
    sim = of(a=machine(RBD), b=machine(RAW))
    sim.guest("late")
    assert "another kind of guest storage" in verdict(sim)


@pytest.mark.parametrize(("overlay", "pending"), [(RAW, True), (RBD, False), ("", False)])
def test_a_host_whose_storage_the_next_deploy_changes_takes_no_guest(overlay, pending):
    sim = of(a=machine(RBD, Domain(devices=VOLUME)), b=machine(RBD))
    waiting = member(machine(RBD), overlays={OUR_FILE: overlay})
    sim.fleet["b"] = replace(waiting, name="b", service="b")
    assert ("the next deploy changes" in verdict(sim)) == pending


@pytest.mark.parametrize(
    ("written", "why"),
    [
        (SETS, ""),
        ("[compute]\ncpu_shared_set = 0,1,4\ncpu_dedicated_set = 2,3,5-7", ""),
        ("[compute]\ncpu_dedicated_set = 0-7", "VCPU that its next deploy or boot takes away"),
        ("[compute]\ncpu_shared_set = {{ unseen }}", ""),
        (f"{SETS}\n[DEFAULT]\nreserved_host_memory_mb = 30000", "too little ordinary memory"),
    ],
)
def test_a_guest_must_outlast_what_is_written_for_its_destination(written, why):
    sim = of(a=machine(SETS, Domain()), b=machine(SETS))
    sim.fleet["b"] = replace(member(machine(SETS), {OUR_FILE: written}), name="b", service="b")
    expect(why, verdict(sim))


def test_pages_that_the_next_boot_lacks_take_no_guest():
    there = machine(SETS, pools={(0, GIB): 4}, cmdline="hugepagesz=1G hugepages=0:4")
    there.extra["/boot/grub/grub.cfg"] = "menuentry 'Debian' {\n linux /vmlinuz root=/dev/sda1\n}"
    here = machine(SETS, Domain(node=0, pins=("0",), page_kb=GIB), pools={(0, GIB): 4})
    assert "hugepages that its next deploy or boot" in verdict(of(a=here, b=there))


@pytest.mark.parametrize(
    ("there", "same"),
    [
        ("m2:5672,nova:other@m1:5672//", True),
        ("m1:5672,nova:hunter2@m3:5672/?ssl=1", True),
        ("m1:5672,nova:hunter2@m2:5672/nova_cell2", False),
        ("m3:5672//", False),
    ],
)
def test_a_guest_stays_in_its_cell(there, same):
    here = machine(QUEUE.format("m1:5672,nova:hunter2@m2:5672//"), Domain())
    assert ("another cell" in verdict(of(a=here, b=machine(QUEUE.format(there))))) != same
    assert "hunter2" not in here.saved_guests()


def test_the_inventorys_cell_counts_too():
    assert "another cell" in refusal(cloud(cell_name="cell2"))


@pytest.mark.parametrize(
    ("xml", "words"),
    [
        ({"devices": "<tpm model='tpm-crb'/>"}, "has a TPM"),
        ({"more": "<launchSecurity type='sev'/>"}, "has encrypted memory"),
    ],
)
def test_what_an_image_ties_to_the_host_is_read_from_the_domain(xml, words):
    assert words in verdict(of(a=machine("", Domain(**xml)), b=machine()))


ALIAS = '[pci]\nalias = {"name": "a100", "product_id": "20b5", "device_type": "type-PF"}\n'
OFFERED = ALIAS + 'device_spec = {"product_id": "20b5"}\n'
ONE_GPU = {"pci_passthrough:alias": "a100:1"}


def with_gpus(conf, cards, *holders, **about):
    """Each of these numbers is a guest that has the next of the cards."""
    held = zip(holders, cards, strict=False)
    domains = (Domain(n, devices=hostdev(card.address), **about) for n, card in held)
    return machine(conf, *domains, cards=cards)


@pytest.mark.parametrize("specs", [ONE_GPU, {}], ids=["flavor", "port"])
def test_a_guest_with_a_device_moves_only_cold(specs):
    sim = of(specs, a=with_gpus(OFFERED, GPUS, 1), b=with_gpus(OFFERED, GPUS))
    assert "has a PCI device passed through, and novatune_rollout_cold" in verdict(sim)
    drained = sim.passage(cold_migration=True).drain(sim.known())
    assert [record.kind for record in sim.records] == ["migration"]
    assert drained.survey == (["b"] if specs else [])


@pytest.mark.parametrize(
    ("there", "why"),
    [
        (with_gpus(OFFERED, GPUS[:2]), ""),
        (with_gpus(OFFERED, GPUS[:3], 8), ""),
        (with_gpus(OFFERED, GPUS[:1]), "too few a100 devices"),
        (with_gpus(OFFERED, GPUS[:2], 8, running=False), "too few a100 devices"),
        (with_gpus(OFFERED.replace('"a100"', '"renamed"'), GPUS), "too few a100 devices"),
        (with_gpus(ALIAS, GPUS), "too few a100 devices"),
        (machine(), "too few a100 devices"),
        (machine(OFFERED), "unknown PCI devices"),
    ],
)
def test_each_guest_needs_a_free_device_under_its_alias(there, why):
    sim = of(ONE_GPU, a=with_gpus(OFFERED, GPUS, 1, 2), b=there)
    expect(why, verdict(sim, cold_migration=True))


def test_a_device_goes_to_a_guest_that_came_after_the_survey():
    sim = of(ONE_GPU, a=with_gpus(OFFERED, GPUS, 1), b=with_gpus(OFFERED, GPUS[:1]))
    sim.guest("late", "b", specs=ONE_GPU)
    assert "too few a100 devices" in verdict(sim, cold_migration=True)


def test_a_device_that_the_next_deploy_takes_away_takes_no_guest():
    there = with_gpus(OFFERED, GPUS)
    sim = of(ONE_GPU, a=with_gpus(OFFERED, GPUS, 1), b=there)
    sim.fleet["b"] = replace(member(there, {OUR_FILE: ""}), name="b", service="b")
    assert "PCI devices that its next deploy" in verdict(sim, cold_migration=True)


@pytest.mark.parametrize(("cards", "why"), [(GPUS[:1], "on a NUMA node"), (GPUS[2:], "")])
def test_a_pinned_guest_needs_its_device_beside_its_cpus(cards, why):
    here = with_gpus(SETS + "\n" + OFFERED, GPUS, 1, pins=("1", "2"), node=0)
    there = machine(SETS + "\n" + OFFERED, pinned(8, 1, 2), cards=cards)
    expect(why, verdict(of(PINNED | ONE_GPU, a=here, b=there), cold_migration=True))


MODEL = GuestCpu("custom", "Haswell", "+hypervisor -hle")
PASSED = GuestCpu("host-passthrough", None, "")
OLDER = CPU._replace(generation="6/63", flags="fpu sse2 avx2")
NEWER = CPU._replace(generation="6/106", flags=f"{CPU.flags} sha_ni")
NAMING = OLDER._replace(models=("haswell",))


@pytest.mark.parametrize(
    ("guest", "there", "why"),
    [
        (MODEL, NEWER, ""),
        (MODEL, OLDER, "a processor without avx512f"),
        (MODEL, NAMING, ""),
        (MODEL._replace(features="-avx512f"), OLDER, ""),
        (MODEL._replace(features="+ibrs-all +x2apic"), CPU, "a processor without ibrs_enhanced:"),
        (MODEL._replace(features="+avx512f"), NAMING, "a processor without avx512f"),
        (MODEL._replace(model="Skylake-Server"), NAMING, "a processor without avx512f"),
        (MODEL, NAMING._replace(extra_flags=("-avx2",)), "a processor without avx512f"),
        (MODEL, NEWER._replace(vendor="AMD"), "another make of processor"),
        (MODEL, None, "an unknown processor"),
        (PASSED, CPU, ""),
        (PASSED, NEWER, "another generation of processor"),
        (PASSED, CPU._replace(flags=OLDER.flags), "a processor without avx512f"),
        (None, NEWER, "another generation of processor"),
    ],
)
def test_a_destination_can_run_the_guests_cpu(guest, there, why):
    sim = cloud(
        on={"cpu": CPU._replace(flags=f"{CPU.flags} pti ibrs_enhanced x2apic ibpb_exit_to_user")}
    )
    sim.domains("a", domain("web", cpu=guest))
    sim.host("b", on={"cpu": there})
    expect(why, verdict(sim))


def test_a_guest_returns_to_an_older_processor_where_its_like_runs():
    sim = cloud()
    sim.domains("a", domain("web", cpu=MODEL))
    sim.host("b", on={"cpu": OLDER})
    sim.host("full", 0, on={"cpu": OLDER})
    sim.domains("full", domain("other", cpu=MODEL._replace(features="")))
    assert "a processor without avx512f" in verdict(sim)
    sim.domains("full", domain("other", cpu=MODEL))
    assert not verdict(sim)


@pytest.mark.parametrize(("family", "why"), [("x86", ""), ("arm", "another architecture")])
def test_a_cold_move_needs_only_the_architecture(family, why):
    sim = cloud()
    sim.guest("web", status="SHUTOFF")
    sim.host("b", on={"cpu": OLDER._replace(family=family, vendor="other")})
    expect(why, verdict(sim, cold_migration=True))


@pytest.mark.parametrize("sees", [True, None, False])
def test_a_guest_that_may_see_nesting_needs_it_there(sees):
    sim = cloud(nests=True)
    sim.domains("a", replace(domain("web"), sees_nesting=sees))
    assert ("no nested virtualisation" in verdict(sim)) == (sees is not False)


@pytest.mark.parametrize(("skipped", "models"), [("false", ("a-v1", "b")), ("True", ())])
def test_a_model_counts_where_nova_checks_it_at_its_start(skipped, models):
    conf = "[libvirt]\ncpu_mode = custom\ncpu_models = B, A-v1\n"
    conf += f"[workarounds]\nskip_cpu_compare_at_startup = {skipped}"
    assert member(machine(conf)).census.platform.cpu.models == models


def pinned(number, *cpus, **about):
    return Domain(number, pins=tuple(map(str, cpus)), node=cpus[0] // 4, **{"mb": 1024, **about})


@pytest.mark.parametrize("specs", [PINNED, {}], ids=["flavor", "image"])
@pytest.mark.parametrize(
    ("leaving", "residents", "fits"),
    [
        ([pinned(1, 1, 2, 3)], [pinned(8, 1)], True),
        ([pinned(1, 1, 2, 3)], [pinned(8, 1), pinned(9, 5, running=False)], False),
        ([pinned(1, 1, 2)], [pinned(8, 1), pinned(9, 5, emulator="6")], True),
        ([pinned(1, 1, 2, emulator="3")], [pinned(8, 1), pinned(9, 5)], False),
        ([pinned(1, 1, 2), pinned(2, 5, 6)], [], True),
        ([pinned(1, 1, 2), pinned(2, 5, 6)], [pinned(8, 1, 2)], False),
    ],
)
def test_pinned_cpus_are_counted_by_node(leaving, residents, fits, specs):
    said = verdict(of(specs, a=machine(SETS, *leaving), b=machine(SETS, *residents)))
    expect("" if fits else "too few dedicated CPUs on a NUMA node", said)


@pytest.mark.parametrize(
    ("pools", "size", "why"),
    [
        ({(0, GIB): 4}, "1GB", ""),
        ({(0, GIB): 2, (1, GIB): 2}, "1GB", "too few pages on a NUMA node"),
        ({(0, GIB): 1, (0, 2048): 4096}, "1GB", "too few pages on a NUMA node"),
        ({(0, GIB): 1, (0, 2048): 4096}, "large", "another page size"),
    ],
)
def test_pages_are_counted_by_node_and_size(pools, size, why):
    here = machine(SETS, pinned(1, 1, mb=4096, page_kb=GIB), pools={(0, GIB): 4})
    expect(
        why, verdict(of(PINNED | {"hw:mem_page_size": size}, a=here, b=machine(SETS, pools=pools)))
    )


@pytest.mark.parametrize(
    ("page_kb", "image", "why"),
    [
        (2048, "2MB", ""),
        (2048, None, "another page size"),
        (2048, "1GB", "another page size"),
        (None, None, ""),
    ],
)
def test_an_image_may_have_chosen_smaller_pages_than_large(page_kb, image, why):
    pools = {(0, GIB): 4, (0, 2048): 2048}
    here = machine(SETS, pinned(1, 1, mb=4096, page_kb=page_kb), pools=pools)
    sim = of(PINNED | {"hw:mem_page_size": "large"}, a=here, b=machine(SETS, pools=pools))
    sim.guests = {name: replace(guest, image="i") for name, guest in sim.guests.items()}
    sim.image_page_size = Nova(lambda *_: {"hw_mem_page_size": image}).image_page_size
    expect(why, verdict(sim))


def test_novas_list_of_residents_is_newer_than_the_survey():
    residents = pinned(8, 1), pinned(9, 5)
    sim = of(PINNED, a=machine(SETS, pinned(1, 1, 2, 3)), b=machine(SETS, *residents))
    del sim.guests[residents[0].uuid]
    sim.guest("new", "b", vcpus=1, specs=PINNED)
    assert "too few dedicated CPUs" in verdict(sim)
    del sim.guests["new"]
    assert not verdict(sim)


def test_cpus_that_power_management_has_switched_off_are_free():
    there = machine(SETS, offline={1, 2, 3, 5, 6, 7})
    assert not verdict(of(PINNED, a=machine(SETS, pinned(1, 1, 2)), b=there))


@pytest.mark.parametrize(("ratio", "why"), [(4.0, "too few shared CPUs"), (16.0, "")])
def test_a_node_is_overcommitted_by_placements_ratio(ratio, why):
    on_nodes = [Domain(n, pins=(("0-3", "4-7")[n % 2],) * 4, node=n % 2, mb=512) for n in range(9)]
    sim = of(a=machine("", on_nodes[8]), b=machine("", *on_nodes[:8]))
    sim.ratios = {"VCPU": ratio}
    expect(why, verdict(sim))


def test_a_host_that_this_drain_has_filled_is_surveyed_before_it_is_given_up():
    sim = of(PINNED, a=machine(SETS, pinned(1, 1, 2), pinned(2, 5, 6)), b=machine(SETS))
    passage = sim.passage()
    sim.after_event = lambda _: sim.guest("new", "b", vcpus=2, specs=PINNED)
    assert passage.drain(sim.known())[1:] == (["b"], False)
    with pytest.raises(HostError, match="No host has room"):
        passage.drain(sim.known())


def test_an_old_survey_that_says_no_is_renewed_within_bounds():
    sim = cloud()
    sim.host("b", 0, trusted_until=-1)
    with pytest.raises(UnseenError):
        sim.begin()
    for number in range(20):
        sim.host(f"full{number}", 0)
    assert "[guest-has-no-room]" in refusal(sim)


def test_a_list_from_before_platforms_opens_and_is_renewed_before_use():
    document = json.loads(machine(RBD, Domain(devices=VOLUME)).saved_guests())
    del document["platform"]
    for key in ("cpu", "disks", "ties"):
        del document["guests"][0][key]
    census = guests.load(json.dumps(document))
    assert (census.gaps, census.guests[0].disks, census.platform) == ((), None, None)

    sim = cloud()
    sim.host("b", census=Census(), trusted_until=members.trust_left(census, READ_AT))
    with pytest.raises(UnseenError) as raised:
        sim.begin()
    assert (raised.value.names, sim.events) == (["b"], [])
    sim.fleet["b"] = replace(sim.fleet["b"], silent=True)
    assert "no answer to the survey" in refusal(sim)


def test_a_drain_pauses_when_a_destinations_survey_grows_old():
    census = guests.load(machine().saved_guests())
    assert members.trust_left(census, READ_AT + timedelta(minutes=16)) < 0
    sim = cloud()
    sim.guest("db")
    sim.host("b", trusted_until=0.1)
    drained = sim.passage().drain(sim.known())
    assert (drained, sim.guests["web"].host) == (({"b": ["db"]}, ["b"], False), "a")
    assert "rollout: tune" not in sim.hosts["a"].reason
