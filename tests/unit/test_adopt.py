import random
from collections import Counter
from dataclasses import replace

import pytest
import yaml

from plugins.module_utils.hardware.deployed import PATH
from plugins.plugin_utils.kolla import block, variables
from plugins.plugin_utils.kolla.overlays import SCHEDULER_FILE
from plugins.plugin_utils.verbs.adopt.files import InventoryFolder, of_host
from plugins.plugin_utils.verbs.adopt.fleet import UnprovenError
from tests.support import live
from tests.support.adoption import FLOATING, PAGED, PINNED, RESERVE, SETS, Fleet, tuned
from tests.support.generate import random_intent, random_machine
from tests.support.guests import Domain
from tests.support.planning import HOST, OUR_FILE, SHARED_FILE, plan, section
from tests.support.site import Site

ONE_G = "default_hugepagesz=1G hugepagesz=1G"
ISOLATED = "isolcpus=managed_irq,domain,8-15 nohz_full=8-15 rcu_nocbs=8-15 irqaffinity=0-7"
BOTH = {"cpu_dedicated_set": "8-15", "cpu_shared_set": "2-7"}
KEPT = "[DEFAULT]\nreserved_huge_pages = node:0,size:1GB,count:2\n"
BUSY = (PINNED, PAGED, FLOATING)
MOUNT = "hugetlbfs /dev/huge hugetlbfs pagesize=1G 0 0\n"
MOUNTED = {"/etc/fstab": MOUNT, "/proc/mounts": MOUNT, "/dev/huge/libvirt/qemu/.keep": ""}
MODPROBE = "/etc/modprobe.d/kvm.conf"


def pages(count, size="1G", **more):
    return {"hugepages": [{"size": size, "pages": count, **more}]}


CASES = {
    "pinning": (tuned(SETS), BOTH),
    "pinned guests only": (
        tuned("[compute]\ncpu_dedicated_set = 2-15\n", guests=(PINNED,)),
        {"cpu_dedicated_set": "2-15", "cpu_shared_set": []},
    ),
    "pages by node": (
        tuned(SETS + KEPT, f"{ONE_G} hugepages=0:16,1:32 {ISOLATED}", (16, 32), BUSY),
        BOTH | pages({0: 16, 1: 32}, host_pages={0: 2}) | {"isolate_cpus": True},
    ),
    "pages on one node": (
        tuned(SETS, f"{ONE_G} hugepages=1:32", (0, 32), BUSY),
        BOTH | pages({1: 32}),
    ),
    "a total": (tuned(SETS, f"{ONE_G} hugepages=48", (24, 24), BUSY), BOTH | pages(48)),
    "an odd total on 5.15": (
        tuned(SETS, f"{ONE_G} hugepages=49", (25, 24), BUSY, release="5.15.0"),
        BOTH | pages(49),
    ),
    "1G pages beside a default of 2M": (
        tuned(
            SETS, "default_hugepagesz=2M hugepagesz=1G hugepages=48", (24, 24), BUSY, extra=MOUNTED
        ),
        BOTH | pages(48),
    ),
    "a count alone": (
        tuned(SETS, "hugepages=1024", (512, 512), size_kb=2048),
        BOTH | pages({0: 512, 1: 512}, "2M"),
    ),
    "CPU 0 dedicated": (
        tuned(SETS.replace("8-15", "0-1,8-15")),
        BOTH | {"cpu_dedicated_set": "0-1,8-15", "accept": ["cpu-zero-taken"]},
    ),
    "pages that reach into the reserve": (
        tuned(SETS + RESERVE, f"{ONE_G} hugepages=236", (118, 118), BUSY),
        BOTH | pages(236) | {"reserved_memory_mb": 16384, "accept": ["ordinary-memory-short"]},
    ),
    "CPU 0 shared": (tuned(SETS.replace("2-7", "0-7")), BOTH | {"cpu_shared_set": "0-7"}),
    "reserves": (
        tuned(f"{RESERVE}reserved_host_cpus = 4\n", guests=(Domain(),)),
        {"reserved_cpus": 4, "reserved_memory_mb": 16384},
    ),
    "other isolation": (
        tuned(SETS, "isolcpus=8-11,12-15 transparent_hugepage=never"),
        BOTH | {"transparent_hugepages": "never", "kernel_args": ["isolcpus=8-11,12-15"]},
    ),
    "ratios and a CPU mode": (
        tuned(
            "[DEFAULT]\ncpu_allocation_ratio = 6\n[libvirt]\ncpu_mode = host-passthrough\n",
            guests=(Domain(),),
        ),
        {"cpu_allocation_ratio": 6.0, "cpu_model": "host-passthrough"},
    ),
    "nesting": (
        tuned(
            "",
            guests=(Domain(),),
            extra={
                MODPROBE: "options kvm-intel nested=1",
                "/sys/module/kvm_intel/parameters/nested": "Y",
            },
        ),
        {"nested": True},
    ),
}


def unprefixed(values):
    return {name.removeprefix("novatune_"): value for name, value in values.items()}


def adopted(machine, **more):
    fleet = Fleet({HOST: machine}, **more)
    done = fleet.adopt().hosts[HOST]
    return unprefixed(done.values), dict(done.left_out)


@pytest.mark.parametrize("case", CASES)
def test_a_busy_host_is_adopted_and_stays_as_it_is(tmp_path, case):
    machine, expected = CASES[case]
    conf, args = machine.extra[PATH], machine.cmdline.partition(" ro ")[2]
    fleet = Fleet({HOST: machine})
    fleet.adopt()
    intent = unprefixed(yaml.safe_load(fleet.files[f"host_vars/{HOST}.yml"]))
    assert intent == expected
    assert "Left out" not in fleet.text
    assert not fleet.adopt().edits

    grub = {"/etc/default/grub": f'GRUB_CMDLINE_LINUX="{args}"'}
    site = Site(tmp_path, intent, replace(machine, extra=machine.extra | grub))
    site.repository, site.guests = {SHARED_FILE: conf}, machine.saved_guests()
    site.write({name: text for name, text in machine.files().items() if "/hugepages/" in name})
    site.write({**machine.extra, live.CAPABILITIES: live.capabilities(site.files)})

    def remove_their_lines():
        site.repository.pop(SHARED_FILE)
        site.write({"/etc/default/grub": ""})
        site.programs.update_grub()

    for step in (site.survey, site.tune, site.configure, remove_their_lines, site.deploy):
        step()
        site.survey()
        host = site.plan().hosts[HOST]
        assert (host.status, host.impact.takes, host.impact.changes) == ("ok", "nothing", ())
        if step not in (site.survey, site.tune):
            assert site.differing() == {}


@pytest.mark.parametrize(
    ("machine", "what", "words"),
    [
        (tuned(SETS, pages=(8, 8)), "the 1G pages", "takes a reboot"),
        (tuned(SETS, f"{ONE_G} hugepages=48", (24, 20)), "the hugepages", "have 24, 20 pages"),
        (
            tuned(SETS, f"{ONE_G} hugepages=248", (124, 124)),
            "the hugepages",
            "[hugepages-do-not-fit]",
        ),
        (
            tuned(
                SETS,
                f"{ONE_G} hugepages=48",
                (24, 24),
                extra={"/boot/grub/grub.cfg": "menuentry 'Linux' {\nlinux /vmlinuz ro\n}"},
            ),
            "the hugepages",
            "from none in the boot entry to",
        ),
    ],
)
def test_what_cannot_be_kept_is_left_out_and_the_rest_adopted(machine, what, words):
    values, left_out = adopted(machine)
    assert (values, list(left_out)) == (BOTH, [what])
    assert words in left_out[what]


def test_sets_with_which_nova_does_not_start_are_not_accepted():
    values, left_out = adopted(tuned(SETS.replace("8-15", "0,8-16")))
    assert not values
    assert "[cpu-missing]" in left_out["the CPU sets"]


def test_a_cloud_without_surveys_does_not_sound_finished():
    fleet = Fleet({HOST: None})
    fleet.adopt()
    assert fleet.text.startswith("No host could be adopted.")

    fleet = Fleet({HOST: tuned(SETS)})
    fleet.adopt()
    fleet.adopt()
    assert fleet.text.startswith("There is nothing more that can be adopted.")


def test_a_pin_set_stays_the_operators():
    values, left_out = adopted(tuned(f"{RESERVE}vcpu_pin_set = 2-15\n", guests=()))
    assert (values, list(left_out)) == ({"reserved_memory_mb": 16384}, ["vcpu_pin_set"])


def test_a_change_that_waits_for_its_deploy_is_not_undone():
    overlays = {SHARED_FILE: SETS + RESERVE.replace("16384", "32768")}
    values, left_out = adopted(tuned(SETS + RESERVE), overlays=overlays)
    assert not values
    assert "reserved_host_memory_mb from 16384 to 32768. Deploy" in left_out["the whole host"]


def test_a_template_is_adopted_as_it_was_deployed():
    overlay = "[DEFAULT]\nreserved_host_memory_mb = {{ ansible_facts.memtotal_mb // 16 }}\n"
    values, _ = adopted(tuned(RESERVE), overlays={SHARED_FILE: overlay})
    assert values == {"reserved_memory_mb": 16384}


def test_no_variable_that_is_set_is_changed():
    machine = tuned(SETS.replace("8-15", "0-1,8-15") + RESERVE)
    given = {"novatune_reserved_memory_mb": None, "novatune_accept": ["core-split"]}
    values, left_out = adopted(machine, settings={HOST: given})
    assert not values
    assert "is set to null" in left_out["the memory reserve"]
    assert "add cpu-zero-taken to novatune_accept" in left_out["the CPU sets"]

    values, _ = adopted(machine, settings={HOST: {"novatune_cpu_dedicated_set": "0-1,8-15"}})
    assert values.keys() == {"accept", "cpu_shared_set", "reserved_memory_mb"}


def four_hosts(**more):
    machines = {"a1": tuned(SETS + RESERVE), "a2": tuned(SETS + RESERVE)}
    machines |= {"b1": tuned(RESERVE), "b2": tuned(f"{RESERVE}reserved_host_cpus = 2\n")}
    groups = {"ceilometer-compute": list(machines), "pinned": ["a1", "a2"], "rack": ["a2", "b1"]}
    return Fleet(machines, groups=groups | {"mixed": ["a1", "a2", "ctl1"]}, **more)


def names_by_file(done):
    return {e.file: sorted(unprefixed(yaml.safe_load(e.new_body))) for e in done.edits}


def test_a_group_gets_what_all_its_hosts_share():
    assert names_by_file(four_hosts().adopt()) == {
        "group_vars/compute.yml": ["reserved_memory_mb"],
        "group_vars/pinned.yml": sorted(BOTH),
        "host_vars/b2.yml": ["reserved_cpus"],
    }


@pytest.mark.parametrize(("role", "service"), [("storage", "cinder-backup"), ("control", "aodh")])
def test_a_role_comes_before_the_groups_of_its_services(role, service):
    machines = {"a1": tuned(RESERVE), "a2": tuned(RESERVE), "b1": tuned("")}
    fleet = Fleet(machines, groups=dict.fromkeys((service, role), ("a1", "a2")))
    assert list(names_by_file(fleet.adopt())) == [f"group_vars/{role}.yml"]


@pytest.mark.parametrize("why", ["limit", "survey", "variable", "file"])
def test_no_group_speaks_for_a_host_that_is_not_adopted(why):
    fleet = four_hosts()
    if why == "survey":
        fleet.machines["b2"] = None
    elif why == "variable":
        fleet.settings["b2"] = {"novatune_reserved_memory_mb": None, "novatune_reserved_cpus": 2}
    elif why == "file":
        fleet.files["host_vars/b2.yml"] = "$ANSIBLE_VAULT;1.1;AES256\n6162\n"
    done = fleet.adopt(["a1", "a2", "b1"] if why == "limit" else None)
    assert names_by_file(done) == {
        "group_vars/pinned.yml": [*sorted(BOTH), "reserved_memory_mb"],
        "host_vars/b1.yml": ["reserved_memory_mb"],
    }
    assert ("b2: " in fleet.text) == (why != "limit")


@pytest.mark.parametrize(
    "more",
    [
        {"files": {"group_vars/pinned.json": "{}"}},
        {"files": {"group_vars/pinned.yml": "a: 1\n...\n"}},
        {"targets": dict.fromkeys(("group_vars/pinned.yml", "group_vars/rack.yml"), "/x.yml")},
        {"targets": dict.fromkeys(("group_vars/pinned", "group_vars/rack"), "/x")},
    ],
)
def test_hosts_get_what_their_groups_file_cannot_take(more):
    written = names_by_file(four_hosts(**more).adopt())
    assert written["host_vars/a1.yml"] == written["host_vars/a2.yml"] == sorted(BOTH)


def test_netbox_must_not_take_a_new_file_for_another_hosts():
    values, left_out = adopted(tuned(SETS), netbox_hosts=("cmp", HOST))
    assert not values
    assert "the variables of cmp," in left_out["the whole host"]


@pytest.mark.parametrize(
    ("files", "written"),
    [
        ({"host_vars/h.yaml": "a: 1"}, "host_vars/h.yaml"),
        ({"host_vars/h": "# none yet\r\n", "host_vars/h.yml": "hidden: 1\n"}, "host_vars/h"),
        ({"host_vars/h/": "", "host_vars/h/vault": "$ANSIBLE_VAULT"}, "host_vars/h/novatune.yml"),
        ({"host_vars/h.yml": "key: !vault |\n  $ANSIBLE_VAULT\n  61\n"}, "host_vars/h.yml"),
        ({"host_vars/h.yml": block.join("a: 1\n", "b: 2\n")}, "host_vars/h.yml"),
        ({"host_vars/h.yml": "a:\t1\t# rack 4\nb: [http://x/?y]\n"}, "host_vars/h.yml"),
        ({"host_vars/h.example.yml": "a: 1\n"}, "host_vars/h.yml"),
    ],
)
def test_the_variables_go_where_ansible_reads_them(files, written):
    values = {"novatune_a": "1:32", "novatune_b": ["010", "x=1,2", "no"], "novatune_c": {1: 32}}
    edit = InventoryFolder({}, files).edit(of_host("h"), values)
    before = files.get(written, "")
    assert (edit.file, variables.read(edit.after)) == (written, variables.read(before) | values)
    assert edit.after.startswith(block.split(before).outside)
    assert block.split(edit.after).body == block.split(before).body


def test_a_line_can_go_only_if_no_host_needs_it():
    overlays = {SHARED_FILE: RESERVE, "nova/a1/nova.conf": f"{SETS}[libvirt]\nimages_type = raw\n"}
    machines = {"a1": tuned(RESERVE + overlays["nova/a1/nova.conf"]), "b1": tuned(RESERVE)}
    whole, part = Fleet(machines, overlays), Fleet(machines, overlays)
    whole.adopt()
    part.adopt(["a1"])
    for fleet in (whole, part):
        assert (
            "nova/a1/nova.conf: cpu_shared_set (line 2), cpu_dedicated_set (line 3)" in fleet.text
        )
        assert "a1: images_type" in fleet.text
    assert f"{SHARED_FILE}: reserved_host_memory_mb (line 2)" in whole.text
    assert SHARED_FILE not in part.text


def test_a_line_that_our_block_copies_must_stay():
    conf = f"{SETS}{KEPT}reserved_huge_pages = node:0,size:2048,count:64\n"
    machine = tuned(conf, f"{ONE_G} hugepages=48", (24, 24))
    machine.pools[0, 2048] = 64
    done = Fleet({HOST: machine}, {SHARED_FILE: conf}).adopt()
    assert "novatune_hugepages" in done.hosts[HOST].values
    assert [entry.key for entry in done.needless] == ["cpu_shared_set", "cpu_dedicated_set"]


@pytest.mark.parametrize(("filters", "changes"), [("NUMATopologyFilter", False), ("", True)])
def test_the_scheduler_changes_only_if_it_lacks_the_filter(filters, changes):
    theirs = section(f"enabled_filters = ComputeFilter,{filters}".rstrip(","))
    fleet = Fleet({HOST: tuned(SETS)}, {SHARED_FILE: SETS, SCHEDULER_FILE: theirs})
    assert (fleet.adopt().after.scheduler.edit.after != theirs) == changes
    assert ("schedulers lack NUMATopologyFilter" in fleet.text) == changes


def test_nothing_is_written_that_would_refuse_the_schedulers():
    theirs = section("enabled_filters = RetryFilter")
    with pytest.raises(UnprovenError, match="filter-removed"):
        Fleet({HOST: tuned(SETS)}, {SHARED_FILE: SETS, SCHEDULER_FILE: theirs}).adopt()


@pytest.mark.parametrize("seed", range(3))
def test_what_we_wrote_for_any_intent_is_adopted_with_the_same_result(seed):
    rng, seen = random.Random(seed), Counter()
    for _ in range(60):
        machine = random_machine(rng)
        intent = random_intent(rng, machine)
        first = plan(machine, **intent)
        if first.refused:
            continue
        wrote, state = first.tuning, first.host.planned
        booted = replace(
            machine,
            cmdline=" ".join([machine.cmdline, *wrote.kernel_args]),
            pools=state.pages,
            guests=(Domain(mb=128),),
            extra={PATH: wrote.edit.new_body},
        )
        # Either our block is still there, or its lines have become the operator's.
        overlays = {OUR_FILE: rng.choice([wrote.edit.after, wrote.edit.new_body]) or ""}
        values, left_out = adopted(booted, overlays=overlays)
        assert not left_out, (machine, intent)
        again = plan(booted, overlays, **values)
        assert (again.host.status, again.host.impact.changes) == ("ok", ()), (machine, intent)
        assert again.host.planned.values == state.values
        assert again.host.planned.pages == state.pages
        assert sorted(again.tuning.kernel_args) == sorted(wrote.kernel_args)
        seen.update(values.keys())
    assert min(seen[name] for name in ("hugepages", "cpu_shared_set", "isolate_cpus")) >= 3, seen


def test_under_the_guard_a_reserve_is_adopted_without_the_nodes_shares():
    machine = tuned(RESERVE + SETS, f"{ONE_G} hugepages=48", (24, 24), BUSY)
    values, left_out = adopted(machine, settings={HOST: {"novatune_guard_ordinary_memory": True}})
    assert values == BOTH | pages(48) | {"reserved_memory_mb": 16384, "reserve_on_nodes": False}
    assert not left_out
