"""Walk a host through random steps, of which any may be the last for a long time.

The real planner and the real jobs make the changes. The judge here knows nothing of the planner: it
reads nova.conf and the kernel's command line as Nova and the kernel would.
"""

import configparser
import random
import re
from collections import Counter
from dataclasses import replace

from plugins.module_utils import cpuset
from plugins.module_utils.boot import cmdline
from plugins.module_utils.boot.job import set_kernel_args
from plugins.module_utils.guests.census import take_census
from plugins.module_utils.hardware.deployed import PATH
from plugins.module_utils.host import HostError
from plugins.module_utils.storage import job as storage
from plugins.module_utils.storage.build import Layout
from plugins.plugin_utils.fleet import work, writes
from plugins.plugin_utils.host import guests as saved_guests
from plugins.plugin_utils.planner.locations import Locations
from plugins.plugin_utils.planner.staging import hurts_newcomers, lasting_harms
from tests.support import live
from tests.support.guests import READ_AT, Domain, guest_files
from tests.support.machines import CPU, GIB
from tests.support.planning import HOST, OUR_FILE
from tests.support.site import MACHINE, Site

# Node 0 has CPUs 0-3 and their siblings 8-11, and node 1 the rest.
SIBLINGS = frozenset(range(8, 16))
FOLDER = "/var/lib/nova"
NO_SMT = {"kernel_args": ["nosmt"]}
CHOICES = {
    "cpus": [
        {},
        {},
        {"reserved_cpus": 10},
        {"dedicated_percent": 34},
        {"dedicated_percent": 67, "isolate_cpus": True},
        {"dedicated_percent": 100},
        {"cpu_shared_set": "5-7,13-15", "cpu_dedicated_set": "2-3,10-11"},
    ],
    "pages": [
        {},
        *(
            {"hugepages": [{"size": "1G", "pages": {0: n, 1: n}, "host_pages": {0: k, 1: k}}]}
            for n, k in ((4, 0), (6, 0), (8, 4), (12, 8))
        ),
        {"hugepages": [{"size": "2M", "pages": {0: 2048, 1: 2048}}]},
    ],
    "arguments": [{}, NO_SMT, {"kernel_args": ["iommu=pt"]}],
    "storage": [{}, {}, {"local_storage": True}],
}
STEPS = {"intend": 5, "tune": 4, "configure": 4, "deploy": 3, "boot": 2, "survey": 3}
STEPS |= {"arrive": 3, "drain": 2, "renew": 2}


class Nova:
    """What one nova.conf and one command line make of the host."""

    def __init__(self, conf, folder, args):
        kept = re.findall(r"node:(\d+),size:(\d+),count:(\d+)", conf)
        parser = configparser.ConfigParser(strict=False, interpolation=None)
        parser.read_string(conf)
        self.online = MACHINE.cpus - (SIBLINGS if "nosmt" in args else set())
        self.shared, self.dedicated = (
            cpuset.parse(parser.get("compute", f"cpu_{name}_set", fallback=""))
            for name in ("shared", "dedicated")
        )
        self.reserved = parser.getint("DEFAULT", "reserved_host_cpus", fallback=0)
        self.disks = folder, parser.get("libvirt", "images_type", fallback="default")
        self.pages = Counter(
            {
                (node, size): count
                for size, counts in cmdline.hugepages(args).pages.items()
                for node, count in counts.items()
            }
        )
        self.pages.subtract({(int(node), int(size)): int(count) for node, size, count in kept})

    def faults(self, guests):
        if (self.shared | self.dedicated) - self.online or self.reserved >= len(self.online):
            yield "Nova does not start"
        used = Counter()
        for guest, disks in guests.items():
            if guest.pins and not set(map(int, guest.pins)) <= self.dedicated & self.online:
                yield f"{guest.name} loses its CPUs"
            floats = cpuset.parse(guest.cpuset) if guest.cpuset else MACHINE.cpus
            if not guest.pins and floats & self.dedicated:
                yield f"{guest.name} floats over dedicated CPUs"
            if not guest.pins and self.dedicated and not self.shared:
                yield f"Nova does not start under {guest.name}"
            if disks != self.disks:
                yield f"{guest.name} loses its disk"
            if guest.page_kb:
                used[guest.node, guest.page_kb] += guest.mb * 1024 // guest.page_kb
        if any(count > self.pages[pool] for pool, count in used.items()):
            yield "guests lose their pages"


class Walk(Site):
    def __init__(self, root, seed):
        self.rng, self.parts, self.domains, self.seen = random.Random(seed), {}, {}, Counter()
        self.folder, self.is_disabled = "nova_compute", False
        super().__init__(root, {})
        self.write(
            {
                "/proc/self/mountinfo": f"40 1 253:0 / {FOLDER} rw - xfs /dev/dm-0 rw\n",
                "/etc/fstab": f"/dev/vg/nova {FOLDER} xfs nofail 0 0\n",
                f"{FOLDER}/lost+found": "",
            }
        )
        self.deploy()
        self.survey()

    def intend(self):
        names = self.rng.sample(list(CHOICES), self.rng.choice([1, 1, 2, 4]))
        # Any other change would hide that of the pages behind its own harm.
        paged = any(guest.page_kb for guest in self.domains)
        for name in ["pages"] if paged and self.rng.random() < 0.8 else names:
            self.parts[name] = self.rng.choice(CHOICES[name])
        # Beside CPU sets or pages it would only be refused.
        if self.parts.get("arguments") == NO_SMT and self.rng.random() < 0.8:
            self.parts[self.rng.choice(["arguments", "cpus", "cpus"])] = self.parts["pages"] = {}
        self.intent = {key: value for part in self.parts.values() for key, value in part.items()}

    def survey(self):
        super().survey()
        self.guests = saved_guests.dump(take_census(self.host()), READ_AT)

    def heeded_plan(self):
        """The operator disables the host when told to."""
        plan = self.plan()
        self.seen[plan.hosts[HOST].waits or plan.hosts[HOST].status] += 1
        self.is_disabled |= hurts_newcomers(plan.hosts[HOST])
        return plan

    def enable_once_done(self):
        deployed, *pending = map(vars, self.novas())
        self.is_disabled &= any(nova != deployed for nova in pending)

    def tune(self):
        """Like the playbook, this rests on the saved survey, and surveys what it has changed."""
        plan = self.heeded_plan()
        for job in work.host_jobs(plan, [HOST])["jobs"]:
            state, changed = job.get("storage", {}).get("state"), False
            if state == "present":
                changed = storage.provide(self.host(), Layout((), (), "xfs", None)).changed
            elif state:
                changed = storage.withdraw(self.host(), keep=state == "leaving").changed
            guards = ("cpus", "node_memory_mb", "surveyed_args", "surveyed_empty")
            guarded = {key: job[key] for key in guards if key in job}
            if "node_memory_mb" in guarded:
                guarded["node_memory_mb"] = {str(n): mb for n, mb in job["node_memory_mb"].items()}
            try:
                changed |= set_kernel_args(self.host(), job["kernel_args"], **guarded).changed
            except HostError as error:
                self.seen[error.code] += 1
            if changed:
                self.survey()

    def configure(self):
        plan = self.heeded_plan()
        for batch in writes.batches(writes.COMPUTE, plan, Locations("", "", "", ""), [HOST]):
            self.repository |= {edit.file: edit.after for _, edit in batch.values()}
        self.repository = {name: text for name, text in self.repository.items() if text}

    def written(self):
        """The nova.conf and the instance folder that a deploy would bring."""
        local = any(FOLDER in text for n, text in self.repository.items() if "host_vars" in n)
        return self.repository.get(OUR_FILE, ""), FOLDER if local else "nova_compute"

    def deploy(self):
        conf, self.folder = self.written()
        live.deploy(self, "[DEFAULT]", conf)
        source = FOLDER if self.folder == FOLDER else "/var/lib/docker/volumes/nova_compute/_data"
        self.write({"/standins/docker-nova-folder": source, f"{source}/instances/locks": ""})
        self.enable_once_done()

    def boot(self):
        self.reboot()
        args = self.files.text("/proc/cmdline")
        off = SIBLINGS if "nosmt" in args.split() else frozenset()
        files = replace(MACHINE, cmdline=args, offline=off).files()
        for cpu in off:
            for name in self.files.entries(f"{CPU}/cpu{cpu}/topology"):
                self.files.put(f"{CPU}/cpu{cpu}/topology/{name}", None)
        self.write({name: text for name, text in files.items() if name.startswith("/sys")})
        self.write({f"{CPU}/smt/control": "off" if off else "on"})
        live.settle(self)
        self.enable_once_done()

    def novas(self):
        """The one that runs, and each that a deploy, a reboot or both would bring."""
        confs = (self.files.text(PATH), self.folder), self.written()
        boots = self.files.text("/proc/cmdline").split(), self.next_boot
        return [Nova(*conf, args) for conf in confs for args in boots]

    def faults(self, guests):
        return sorted({fault for nova in self.novas() for fault in nova.faults(guests)})

    def arrive(self):
        """Nova places a guest by what runs, and knows nothing of what is pending."""
        nova, rng = self.novas()[0], self.rng
        guest = Domain(len(self.domains) + 1, vcpus=1, mb=1024)
        free = nova.dedicated - {int(pin) for other in self.domains for pin in other.pins}
        if free and rng.random() < 0.6:
            guest = replace(guest, pins=(str(rng.choice(sorted(free))),))
        else:
            guest = replace(guest, cpuset=cpuset.to_text(nova.shared) or None)
        if +nova.pages and rng.random() < 0.7:
            node, size = rng.choice(sorted(+nova.pages))
            guest = replace(guest, mb=4 * GIB // 1024, node=node, page_kb=size)
        with_it = self.domains | {guest: nova.disks}
        if any(nova.faults(with_it)):
            return
        self.write(guest_files(guest))
        self.survey()
        if not self.faults(with_it):
            self.domains = with_it
            self.seen["pinned" if guest.pins else "floating"] += 1
            self.seen["paged"] += bool(guest.page_kb)
            return
        # It would come between a write and its deploy or boot, so the host was to be disabled.
        assert self.is_disabled
        # An operator who has not heeded that is told of the guest, and moves it.
        host = self.plan().hosts[HOST]
        assert not host.tuning or lasting_harms(host) or host.staged or self.can_take_back(with_it)
        self.seen["came too late"] += 1
        self.remove(guest)

    def can_take_back(self, guests):
        self.tune()
        self.configure()
        return not self.faults(guests)

    def remove(self, *guests):
        for name in guest_files(*guests):
            self.files.put(name, None)
        self.survey()

    def drain(self):
        self.remove(*self.domains)
        self.domains = {}

    def renew(self):
        """Take the host through a whole change and fill it, so that walks get far."""
        steps = [
            self.drain,
            self.intend,
            *[self.tune, self.configure, self.deploy, self.survey] * 2,
        ]
        for step in (*steps, self.boot, self.survey, *[self.arrive] * self.rng.choice([0, 2])):
            step()
            assert not self.faults(self.domains), step
        self.intend()


def walk(root, seed, length=40):
    site, trail = Walk(root, seed), []
    for step in site.rng.choices(list(STEPS), list(STEPS.values()), k=length):
        getattr(site, step)()
        trail.append(site.intent if step == "intend" else step)
        assert not site.faults(site.domains), trail
    return site.seen


def test_no_order_of_steps_stops_nova_or_hurts_a_guest(tmp_path):
    seen = sum((walk(tmp_path / str(seed), seed) for seed in range(8)), Counter())
    assert {"ok", "staged", "tune", "pinned", "floating", "paged", "came too late"} <= set(seen)
