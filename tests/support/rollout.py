"""A cloud in memory for the rollout's decisions, and the role's tasks as one function."""

import subprocess
from collections import Counter
from dataclasses import replace

from plugins.module_utils.host import Completed, HostError
from plugins.plugin_utils.cloud.nova import Migration, Provider, Server, Service
from plugins.plugin_utils.destinations.members import Member, Offer
from plugins.plugin_utils.destinations.roster import Fleet, take_roll
from plugins.plugin_utils.host.guests import Census, Guest, MemoryPart
from plugins.plugin_utils.host.platform import HostCpu, InstanceStorage, Platform
from plugins.plugin_utils.host.state import running_state
from plugins.plugin_utils.host.surveys import from_document
from plugins.plugin_utils.kolla.overlays import Merged
from plugins.plugin_utils.verbs.rollout import steps
from plugins.plugin_utils.verbs.rollout.settings import Settings
from plugins.plugin_utils.verbs.rollout.world import World
from tests.support import ceph
from tests.support.machines import GIB, Machine

SETTINGS = Settings(deploy_command="deploy", before_command="before", after_command="after")
CPU = HostCpu("x86", "Intel", "6/85", "fpu sse2 avx2 avx512f")
PLATFORM = Platform(CPU, InstanceStorage("rbd", "one/vms"), frozenset({"queue"}))
ROOMY = running_state(
    from_document(Machine(pools={(0, GIB): 100, (1, GIB): 100}).survey()), Merged(())
)
TRIAL = {"phase": "none", "possible": True, "reason": ""}
IN_SYNC = {"status": "in-sync", "checks": []}


class Killed(BaseException):
    pass


class Sim:
    """It has the methods of `Nova`. `events` are all that was changed, in order."""

    def __init__(self):
        self.fleet, self.hosts, self.guests, self.groups = {}, {}, {}, {}
        self.records, self.events, self.said = [], [], []
        self.metadata, self.traits, self.inventories, self.ratios = {}, {}, {}, {}
        self.refusing, self.failing, self.dead, self.booted = set(), set(), set(), set()
        self.ceph = ceph.cluster("a")
        self.new_nova, self.stuck, self.stop_asked = True, False, False
        self.clock, self.planned, self.finished = 0.0, set(), []
        self.after_event = lambda event: None
        self.meanwhile = lambda: None

    def host(self, name, ordinary_mb=65536, *, offer=None, zone="nova", on=None, **about):
        """`on` is how its platform differs."""
        self.hosts[name] = Service(name, name, zone)
        about.setdefault("census", Census(platform=PLATFORM._replace(**(on or {}))))
        offer = Offer(ordinary_mb, state=ROOMY, **(offer or {}))
        self.fleet[name] = Member(name, name, offer, **about)
        self.inventories[name] = {"VCPU": 64, "MEMORY_MB": 1 << 18}

    def guest(self, name, host="a", memory_mb=4096, **about):
        self.guests[name] = Server(name, name, host, memory_mb=memory_mb, **about)

    def domains(self, host, *guests):
        member = self.fleet[host]
        self.fleet[host] = replace(member, census=replace(member.census, guests=guests))

    def set(self, host, **changes):
        self.hosts[host] = replace(self.hosts[host], **changes)

    def world(self, run="one"):
        return World(
            self,
            run,
            self.dead.__contains__,
            self._execute,
            "rollout.stop",
            self._say,
            lambda: self.clock,
            self._sleep,
        )

    def known(self):
        """The fleet as one action sees it. `planned` are all hosts that any has asked for."""

        def plan(names):
            self.planned.update(names)
            return {name: self.fleet[name] for name in names}

        return Fleet(take_roll(self.fleet.values(), self.hosts), plan, self.finished)

    def begin(self, *hosts, run="one", queued=(), **settings):
        """Return the tickets and the findings."""
        found = []
        batch = [(self.fleet[host], replace(SETTINGS, **settings)) for host in hosts or "a"]
        return steps.begin(self.world(run), batch, self.known(), queued, found), found

    def passage(self, run="one", **settings):
        tickets, found = self.begin(run=run, **settings)
        assert tickets, found
        ticket = steps.Ticket(**tickets["a"])
        return steps.Passage(self.world(run), "a", ticket, replace(SETTINGS, **settings))

    def roll(self, run="one", **settings):
        """Take the host `a` through. Return the error that stopped it."""
        passage = self.passage(run, **settings)
        tasks = {
            "before": passage.before,
            "drain": lambda: passage.drain(self.known()),
            "tune": lambda: self._tune(passage),
            "configure": lambda: passage.configured(None),
            "deploy": passage.deploy,
            "verify": lambda: passage.judge(IN_SYNC, last_try=True),
            "after": passage.after,
        }
        try:
            for step in passage.ticket.steps:
                tasks[step]()
        except HostError as error:
            passage.fail(str(error))
            return error
        return None

    def _tune(self, passage):
        passage.confirm(self.fleet["a"])
        if passage.prepare_boot(new_args="a" not in self.booted, pending=False, trial=TRIAL).reboot:
            assert not self.servers("a")
            assert not self.hosts["a"].enabled
            self.booted.add("a")
            self._event("reboot")
        passage.booted("on-trial")

    def _event(self, event):
        self.events.append(event)
        self.after_event(event)

    def _say(self, host, text):
        self.said.append(f"{host}: {text}")

    def _sleep(self, seconds):
        """Migrations end while we wait."""
        self.clock += seconds
        self.meanwhile()
        for index, record in enumerate(self.records):
            if record.status == "running" and not self.stuck:
                server = replace(self.guests[record.server], task=None)
                status = "completed" if record.kind == "live-migration" else "finished"
                if record.destination in self.refusing or record.server in self.failing:
                    status = "error"
                else:
                    server = replace(server, host=record.destination)
                if status == "finished":
                    self._was, server = server.status, replace(server, status="VERIFY_RESIZE")
                self.guests[server.id], self.records[index] = server, replace(record, status=status)

    def _execute(self, command):
        if command[0] == "test":
            return Completed(int(not self.stop_asked), "", "")
        if "-nc" in command:
            process = subprocess.run(command, capture_output=True, text=True, check=False)
            return Completed(process.returncode, process.stdout, process.stderr)
        if "ceph" in command:
            words = command[command.index("ceph") + 1 :]
            status, output = ceph.answer(self.ceph, words)
            if "noout" in words:
                self._event(words[1])
            return Completed(status, output, "")
        self._event(command[-1])
        return Completed(int(command[-1].startswith("false")), "it said this", "")

    def services(self, host=None):
        return {name: service for name, service in self.hosts.items() if host in (None, name)}

    def services_of(self, hosts):
        return {host: self.hosts[host] for host in hosts if host in self.hosts}

    def disable(self, service, reason):
        self.set(service.host, enabled=False, reason=reason)
        self._event(f"disable {service.host}")

    def enable(self, service):
        self.set(service.host, enabled=True, reason=None)
        self._event(f"enable {service.host}")

    def servers(self, host):
        return [server for server in self.guests.values() if server.host == host]

    def server(self, uuid):
        return self.guests.get(uuid)

    def group(self, uuid):
        return self.groups[uuid], 1, [s.id for s in self.guests.values() if uuid in s.groups]

    def migrations(self, instance_uuid=None, source_compute=None, status=None, host=None):
        return [
            record
            for record in self.records
            if instance_uuid in (None, record.server)
            and source_compute in (None, record.source)
            and status in (None, record.status)
            and host in (None, record.source, record.destination)
        ]

    def migrations_since(self, time):
        return [r for r in self.records if not r.changed_at or r.changed_at >= time]

    def migrate(self, server, host, *, live):
        assert not self.guests[server.id].task
        kind = "live-migration" if live else "migration"
        self.records.append(
            Migration(str(len(self.records)), server.id, kind, "running", server.host, host)
        )
        self.guests[server.id] = replace(server, task="migrating")
        self._event(f"{kind} {server.id} {host}")

    def confirm(self, uuid):
        self.guests[uuid] = replace(self.guests[uuid], status=self._was)
        self.records = [
            replace(r, status="confirmed") if (r.server, r.status) == (uuid, "finished") else r
            for r in self.records
        ]
        self._event(f"confirm {uuid}")

    def began_to_move(self, server):
        return server.id in self.failing

    def aggregate_metadata(self):
        return self.metadata

    def allocations(self, host):
        return {s.id: Counter(VCPU=2, MEMORY_MB=s.memory_mb) for s in self.servers(host)}

    def providers(self, hosts):
        providers = {}
        for host in hosts:
            used, total = sum(self.allocations(host).values(), Counter()), self.inventories[host]
            free = {name: amount - used[name] for name, amount in total.items()}
            traits = self.traits.get(host, ())
            providers[host] = Provider(free, total, used["MEMORY_MB"], traits, self.ratios)
        return providers

    def rewrites_cpu_sets(self):
        return self.new_nova


def cloud(**about):
    """The host `a` is due, and its guest `web` can go to `b`."""
    sim = Sim()
    sim.host("a", takes="reboot", **about)
    sim.host("b")
    sim.guest("web")
    return sim


def domain(uuid, cpus=None, node=None, page_kb=None, **about):
    cpus = cpus and frozenset(cpus)
    memory = (MemoryPart(1, node, page_kb),)
    return Guest("instance-1", uuid, uuid, True, (cpus, cpus), None, memory, None, **about)


def refusal(sim, *hosts, **settings):
    """Return the errors that keep a batch from beginning."""
    before = dict(sim.hosts)
    tickets, found = sim.begin(*hosts, **settings)
    assert (tickets, sim.hosts) == ({}, before)
    return " ".join(f"{finding.message} [{finding.code}]" for finding in found)
