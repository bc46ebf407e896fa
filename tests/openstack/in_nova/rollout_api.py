"""The playbook `rollout` against real Nova's API."""

import random
import signal
from unittest import mock

import yaml
from nova import exception

from plugins.module_utils.guests.census import take_census
from plugins.module_utils.hardware.survey import take_survey
from plugins.module_utils.host import copied_host
from plugins.plugin_utils.cloud.nova import Server
from plugins.plugin_utils.destinations import numa
from plugins.plugin_utils.flavors.occupied import left_by
from plugins.plugin_utils.host import surveys
from plugins.plugin_utils.host.guests import load_guest
from plugins.plugin_utils.host.state import running_state
from plugins.plugin_utils.kolla.overlays import Merged
from tests.openstack.in_nova.rolling import MACHINE, Rolling
from tests.support import live
from tests.support.machines import GIB, Machine

NEW = "transparent_hugepage=never"


class Whole(Rolling):
    CHANGED = ("a1", "a2", "a3")
    HOSTS = dict.fromkeys((*CHANGED, "spare"), MACHINE)

    def test_the_hosts_go_through_in_turn(self):
        group = self.api.post_server_groups({"name": "apart", "policy": "anti-affinity"})
        apart = {"os:scheduler_hints": {"group": group["id"]}}
        web = self.server_on("a1", "{{ 1 / 0 }}")
        db, _ = (self.server_on(host, "db", **apart) for host in ("a2", "spare"))
        mail = self.server_on("a3", "mail")
        self.cloud.set("group_vars/all", novatune_rollout_batch=2)
        output = self.roll("--check")
        assert "1 a1 1 yes first of its kind 2 a2 1 yes 2 a3 1 yes" in output, output
        assert (self.writes, self.log) == ([], [])

        spare = self.computes["spare"].driver
        unfit = exception.MigrationPreCheckError(reason="its CPU is too old")
        spare.check_can_live_migrate_destination = mock.Mock(side_effect=unfit)
        output = self.roll()
        events = ("before", "reboot", "deploy", "after")
        assert self.log[:4] == [f"{event} a1" for event in events]
        assert sorted(self.log[4:]) == sorted(f"{e} {h}" for h in ("a2", "a3") for e in events)
        assert list(map(self.where, (web, db, mail))) == [("a1", "ACTIVE")] * 3
        assert f"Nova refused spare for {{{{ 1 / 0 }}}} ({web['id']})" in output, output
        assert f"a1: drain: moving {{{{ 1 / 0 }}}} ({web['id']}) to a2, 1 of 1" in output, output
        assert "guest-cpuset" not in output, output
        journal = (self.work / "journal").read_text()
        assert ("Invoked with" in journal, "echo before" in journal) == (True, False)
        assert self.disabled() == {}
        for host in self.CHANGED:
            assert "panic=10" in self.fakes[host].files.text("/proc/cmdline")
            assert NEW in self.fakes[host].next_boot
            assert "panic=10" not in self.fakes[host].next_boot
        self.server_on("a2", "pinned", specs={"hw:cpu_policy": "dedicated"})

        self.writes.clear()
        assert "No host is to be rolled out" in self.roll()
        assert self.writes == []


class SecondRound(Rolling):
    CHANGED = ("a1",)
    HOSTS = {"a1": MACHINE}  # noqa: RUF012

    def test_nesting_goes_off_once_the_model_is_deployed_without_its_flag(self):
        fake, nested = self.fakes["a1"], "/sys/module/kvm_intel/parameters/nested"
        fake.write({nested: "Y", "/sys/module/kvm_intel/refcnt": "0"})
        live.deploy(fake, "[libvirt]\ncpu_mode = custom\ncpu_model_extra_flags = +vmx")
        self.cloud.set("host_vars/a1", novatune_nested=False, novatune_cpu_model="host-passthrough")
        output = self.roll()
        assert self.log == [f"{e} a1" for e in ("before", "reboot", "deploy", "deploy", "after")]
        assert (fake.files.text(nested), self.disabled()) == ("N", {}), output


class Killed(Rolling):
    HOSTS = {"a1": MACHINE, "spare": MACHINE}  # noqa: RUF012
    CHANGED = ("a1",)
    CORE = "dev"

    def test_a_run_that_is_killed_at_each_step_resumes(self):
        servers = [self.server_on("a1", name) for name in ("web", "db")]
        self.give_osds("a1")
        self.cloud.set("host_vars/a1", novatune_rollout_allow_ceph=True)
        kills = {
            "rollout: before": "before",
            "POST .*/action": "drain",
            "rollout: tune": "tune",
            "rollout: tune .*noout": "tune",
            "reboot a1": "reboot",
            "rollout: configure": "configure",
            "rollout: deploy": "deploy",
            "rollout: verify": "verify",
            "rollout: after": "after",
        }
        for moment, step in kills.items():
            self.once(moment, self.kill)
            self.roll("--limit", "a1", status=-signal.SIGKILL)
            assert self.disabled()["a1"].startswith(f"novatune rollout: {step} ")
            assert NEW not in self.fakes["a1"].next_boot
        assert "resumes at verify" in self.roll("--limit", "a1")
        assert self.log == ["before a1", "reboot a1", "deploy a1", "after a1"]
        assert [self.where(server) for server in servers] == [("spare", "ACTIVE")] * 2
        assert len(self.api.get_migrations()) == 2
        calls = [call for call in self.ceph["calls"] if "ok-to-stop" in call or "noout" in call]
        assert calls[-3:] == [
            "osd ok-to-stop 3 4",
            "osd set-group noout a1",
            "osd unset-group noout a1",
        ]
        assert (self.disabled(), NEW in self.fakes["a1"].next_boot) == ({}, True)


class Failures(Rolling):
    def test_each_ends_safely(self):
        web, db = self.server_on("a1", "web"), self.server_on("a2", "db")
        before = self.fakes["a1"].next_boot
        output = self.roll("-e", "novatune_allow_reboot=false", status=2)
        assert "[rollout-no-consent]" in output
        assert "Survey" not in output

        self.migrations_fail = True
        output = self.roll(status=2)
        assert f"web ({web['id']}) to spare ended as" in output, output
        assert list(self.disabled()) == ["a1"]
        assert self.disabled()["a1"].startswith("novatune rollout: FAILED at drain ")
        assert [self.where(web), self.where(db)] == [("a1", "ACTIVE"), ("a2", "ACTIVE")]
        assert (self.log, self.fakes["a1"].next_boot) == (["before a1"], before)

        self.mend_migrations()
        self.trial_panics = True
        self.set_service("a2", "a fan is broken")
        output = self.roll("-e", "__novatune_progress_seconds=0.05", status=2)
        for task in ("Survey the host", "Set the kernel arguments", "Reboot the host"):
            assert f"a1: tune: {task} (0 s)" in output, output
        assert "Someone else has disabled it (a fan is broken)" in output, output
        assert "[trial-fell-back]" in output, output
        assert self.disabled()["a1"].startswith("novatune rollout: FAILED at reboot ")
        assert (self.log, self.fakes["a1"].next_boot) == (["before a1", "reboot a1"], before)
        assert not self.cloud.overlay("a1")

        # Going back is the same procedure, here from an operator's own play.
        self.cloud.write({"group_vars/changed.yml": "{}"})
        play = {"hosts": "changed", "serial": 1, "gather_facts": False}
        self.cloud.write(
            {"own.yml": yaml.safe_dump([play | {"roles": ["novatune.compute.rollout"]}])}
        )
        self.roll(playbook="own.yml")
        assert self.log[2:] == ["deploy a1", "after a1"]
        assert self.disabled() == {"a2": "a fan is broken"}
        assert [self.where(web), self.where(db)] == [("spare", "ACTIVE"), ("a2", "ACTIVE")]


class Guests(Rolling):
    HOSTS = {  # noqa: RUF012
        "a1": MACHINE,
        "paged": Machine({0: 32, 1: 32}, 4, pools={(0, GIB): 26, (1, GIB): 26}),
        "spare": MACHINE,
    }
    CHANGED = ("a1",)
    CONF = {  # noqa: RUF012
        "a1": "[compute]\ncpu_shared_set = 0,1\n",
        "spare": "[compute]\ncpu_shared_set = 2,3\n",
    }

    def test_no_room_and_guests_that_cannot_move_live(self):
        self.cloud.write({"group_vars/changed.yml": "novatune_transparent_hugepages: never"})
        big, idle = self.server_on("a1", "big", 16384), self.server_on("a1", "idle")
        self._stop_server(idle)
        output = self.roll(status=2)
        assert f"idle ({idle['id']}) is shut off" in output, output

        # Placement has room on the host with the pages, and Nova would put the guest there.
        self.cloud.set("group_vars/all", novatune_rollout_cold_migration=True)
        self.set_service("spare", "spare")
        output = self.roll(status=2)
        assert f"room for big ({big['id']}), 16384 MiB" in output, output
        assert "too little ordinary memory: 1" in output
        assert (self.writes, self.log) == ([], [])

        self.set_service("spare")
        (self.cloud.root / "state/guests/spare.json").unlink()
        python = self.work / "spare.python"
        python.chmod(0o644)
        output = self.roll("--limit", "a1", status=2)
        python.chmod(0o755)
        assert "no answer to the survey: 1" in output, output

        # As Nova 29: a guest keeps its CPU set. A colleague takes the host once it is empty.
        self.stub_out("nova.virt.libvirt.migration._update_cpu_shared_set_xml", lambda xml, _: xml)
        self.stub_out(
            "nova.virt.libvirt.LibvirtDriver.migrate_disk_and_power_off", lambda *_, **__: "{}"
        )
        self.once("rollout: tune", lambda: self.set_service("a1", "mine now"))
        # And the destination's survey is lost after the check, so the drain takes a new one.
        self.once("rollout: drain", (self.cloud.root / "state/guests/spare.json").unlink)
        output = self.roll(status=2)
        assert "runs on CPUs 0-1, but unpinned guests belong on CPUs 2-3" in output, output
        assert [self.where(big), self.where(idle)] == [("spare", "ACTIVE"), ("spare", "SHUTOFF")]
        assert "[rollout-host-taken]" in output, output
        assert (self.disabled(), self.log) == ({"a1": "mine now"}, ["before a1"])


class Nodes(Rolling):
    HOSTS = {"a1": Machine({0: 16, 1: 16}, 4, pools={(0, GIB): 3, (1, GIB): 3})}  # noqa: RUF012
    CHANGED = ()
    CONF = {"a1": "[compute]\ncpu_shared_set = 0,4\ncpu_dedicated_set = 1-3,5-15\n"}  # noqa: RUF012

    def test_we_see_room_on_the_nodes_exactly_where_nova_does(self):
        fake, rng, verdicts, servers = self.fakes["a1"], random.Random(1), [], []
        state = running_state(surveys.from_document(take_survey(fake.files)), Merged(()))
        self.flags(instances=-1, cores=-1, ram=-1, group="quota")
        for _ in range(20):
            specs = {"hw:cpu_policy": "dedicated", "hw:numa_nodes": rng.choice("112")}
            specs |= rng.choice([{}, {"hw:mem_page_size": "1GB"}])
            specs |= rng.choice([{}, {}, {"hw:emulator_threads_policy": "isolate"}])
            vcpus, mb = rng.choice([2, 2, 4]), rng.choice([2048, 4096])
            domains = map(load_guest, take_census(copied_host(fake.files))["guests"])
            asked = numa.request(Server("", "", "", None, None, mb, specs, (), vcpus), None, None)
            lacking = numa.lacks(left_by(domains, state), asked, None)

            flavor = self._create_flavor(vcpu=vcpus, memory_mb=mb, disk=1, extra_spec=specs)
            request = self._build_server(flavor_id=flavor, networks="none")
            server = self.api.post_server({"server": request})
            self._wait_for_state_change(server, "ERROR" if lacking else "ACTIVE")
            verdicts.append(lacking)
            if lacking:
                self._delete_server(servers.pop(rng.randrange(len(servers))))
            else:
                servers.append(server)
        assert len(set(verdicts)) > 2, verdicts
