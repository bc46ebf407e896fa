"""Load what a release has recorded, and put the same questions to today's code."""

import itertools
import json
import os
import subprocess
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from unittest import mock

import pytest
import yaml

from plugins.module_utils import file_batch, scheduler_code
from plugins.module_utils.boot import trial
from plugins.module_utils.boot.job import set_kernel_args
from plugins.module_utils.host import Completed, Host
from plugins.module_utils.kvm.job import set_nested
from plugins.module_utils.live.reading import read_live
from plugins.module_utils.parameters import OPTIONS
from plugins.module_utils.storage import disks, nova
from plugins.module_utils.storage import job as storage
from plugins.module_utils.storage.build import Layout
from plugins.module_utils.sysroot import Sysroot
from plugins.plugin_utils.destinations.members import members
from plugins.plugin_utils.flavors.filters import AGGREGATE
from plugins.plugin_utils.fleet import work, writes
from plugins.plugin_utils.fleet.plan import plan_fleet
from plugins.plugin_utils.kolla.overlays import SCHEDULER_FILE, OverlayTree
from plugins.plugin_utils.kolla.variables import VariableFiles
from plugins.plugin_utils.live import reading
from plugins.plugin_utils.planner.inputs import ExternalInputs, InventoryHost, Repository
from plugins.plugin_utils.planner.locations import Locations
from plugins.plugin_utils.report.document import plan_json
from plugins.plugin_utils.verbs.audit.fleet import audit_fleet
from plugins.plugin_utils.verbs.verify import report
from plugins.plugin_utils.verbs.verify.fleet import Verification, kernel_topics
from tests.support.flavors import NONE_NEEDING, NONE_STRANDED
from tests.support.standins import Programs

WHERE = Locations("localhost", "overlays", "state", "inventory")
# The keys of plan.json and verify.json whose sentences may be reworded.
WORDING = ("message", "remedy")
# The time of every file on a host.
HOST_TIME = 1_000_000_000


def recorded(pattern):
    """Return the files of all releases that match, by a name for the test."""
    folder = Path(__file__).parent
    return {
        str(path.relative_to(folder).with_suffix("")): yaml.load(path.read_text(), yaml.CSafeLoader)
        for path in sorted(folder.glob(f"*/{pattern}.yml"))
    }


def moments():
    for name, cloud in recorded("clouds/*").items():
        given = {}
        for moment in cloud:
            given = carried_over(given, moment["given"])
            yield f"{name}/{moment['moment']}", Moment(given, moment["then"])
            if "writes" in moment["then"]:
                given = carried_over(given, {"repository": written(moment["then"]["writes"])})


def carried_over(given, changes):
    """A moment lists only the entries that have changed, and null for those that are gone."""
    merged = dict(given)
    for key, entries in changes.items():
        if key == "hosts":
            merged[key] = carried_over(given.get(key, {}), entries)
        else:
            merged[key] = {k: v for k, v in (given.get(key, {}) | entries).items() if v is not None}
    return merged


def written(batches):
    return {path: text for batch in batches for path, text in batch.items()}


def each_moment(key, where=lambda moment: True):
    """Run a test for each moment at which a release has recorded this answer."""
    chosen = {name: m for name, m in MOMENTS.items() if key in m.then and where(m)}
    assert chosen, key
    return pytest.mark.parametrize("moment", chosen.values(), ids=list(chosen))


def as_of_then(today, then):
    """Leave out the keys that have been added since, which a format allows."""
    if isinstance(today, dict) and isinstance(then, dict):
        return {key: as_of_then(value, then[key]) for key, value in today.items() if key in then}
    if isinstance(today, list) and isinstance(then, list) and len(today) == len(then):
        return list(map(as_of_then, today, then))
    return today


def with_options_of_then(today, then):
    """Today, every option in the table is compared and listed, in the table's order.

    So of the lists of options, keep the entries that a release had, and put them in its order.
    """
    for name, host in today["hosts"].items():
        former = then["hosts"][name]
        lists = [(host, former, "effective"), (host.get("impact"), former.get("impact"), "changes")]
        for now, before, key in lists:
            if before and key in before:
                assert all(entry in before[key] or _is_option(entry) for entry in now[key])
                now[key] = [entry for entry in before[key] if entry in now[key]]
        pairs = zip(
            *(h.get("checks", {}).get("nova-conf", ()) for h in (host, former)), strict=True
        )
        for (now, before), key in itertools.product(pairs, ("planned", "live")):
            now[key] = "; ".join(p for p in before[key].split("; ") if p in now[key].split("; "))
    return today


def _is_option(entry):
    return entry.get("key", entry.get("name")) in {row.name for row in OPTIONS}


def without_wording(value):
    """Also file checks by name, so that one may be added, and findings in any order."""
    if isinstance(value, list):
        return list(map(without_wording, value))
    if not isinstance(value, dict):
        return value
    kept = {key: key in WORDING or without_wording(part) for key, part in value.items()}
    if "checks" in kept:
        names = dict.fromkeys(check["name"] for check in kept["checks"])
        kept["checks"] = {n: [c for c in kept["checks"] if c["name"] == n] for n in names}
    if "findings" in kept:
        kept["findings"].sort(key=lambda finding: (finding["code"], finding["severity"]))
    return kept


@dataclass
class Moment:
    given: dict
    then: dict

    @property
    def computes(self):
        return self.given["groups"]["compute"]

    @property
    def schedulers(self):
        return self.given["groups"]["nova-scheduler"]

    @property
    def bundle(self):
        return {name: text.encode() for name, text in self.given.get("bundle", {}).items()}

    def plan(self, *, audited=False, guard=False):
        """Release f1e792b had no guard of ordinary memory. test_guard_default.py has that."""
        given, said = self.given, {"novatune_guard_ordinary_memory": guard}
        hosts = [
            [
                InventoryHost(
                    name,
                    given["settings"][name] | (said if self.bundle else {}),
                    given["variables"].get(name, {}),
                )
                for name in group
            ]
            for group in (self.computes, self.schedulers)
        ]
        overlays = self._files_in(WHERE.config_dir)
        repository = Repository(
            {host: json.dumps(saved) for host, saved in given["surveys"].items()},
            OverlayTree(overlays),
            variable_files=VariableFiles(self._files_in(WHERE.inventory_dir)),
            external=ExternalInputs(
                version=scheduler_code.checksum(self.bundle) if self.bundle else None
            ),
            guests={host: json.dumps(saved) for host, saved in given["guests"].items()},
            now=datetime.fromisoformat(given["run"]["now"]),
            listing=list(overlays),
            flavors=self._census(),
        )
        plan = plan_fleet(*hosts, repository)
        if audited:
            audit_fleet(plan, *hosts, [*self.computes, *self.schedulers], repository)
        return plan

    def writes(self, **choices):
        plan = self.plan(**choices)
        return [
            {path: edit.after for path, edit in batch.values()}
            for service in writes.SERVICES
            for batch in writes.batches(service, plan, WHERE, self.computes)
            if batch
        ]

    def jobs(self):
        plan = self.plan()
        found = work.host_jobs(plan, self.computes)
        return {
            "compute": {host: found["jobs"][index] for host, index in found["job_of"].items()},
            "nova-scheduler": work.scheduler_jobs(plan, self.schedulers),
        }

    def plan_json(self):
        return json.loads(plan_json(self.plan(audited=True)))

    def members(self):
        return members(self.plan(), {}, self.computes)

    def hosts(self, folder):
        return {name: StoredHost(folder / name, tree) for name, tree in self.given["hosts"].items()}

    def tune(self, hosts):
        """Run the jobs as the roles do. Return what each has said, by host."""
        jobs, said = self.jobs(), {}
        for name, job in jobs["compute"].items():
            host = hosts[name].host
            said[name] = {"trial": trial.report(host, "probe")["phase"]}
            said[name]["nested_kvm"] = _result(set_nested(host, job.get("nested")))
            if "storage" in job:
                said[name]["local_ssd"] = _result(_storage_job(host, **job["storage"]))
            guards = ("cpus", "node_memory_mb", "surveyed_args", "surveyed_empty")
            outcome = set_kernel_args(
                host,
                job["kernel_args"],
                trial=self.given["run"].get("trial", "never"),
                **{key: job[key] for key in guards if key in job},
            )
            said[name]["kernel_cmdline"] = _result(outcome)
        for name, keep in jobs["nova-scheduler"].items():
            outcome = scheduler_code.sync(hosts[name].host, self.bundle, keep)
            said.setdefault(name, {})["scheduler_code"] = _result(outcome)
        return said

    def verify_json(self, hosts):
        plan, run = self.plan(), self.given["run"]
        live = {name: read_live(stored.host, kernel_topics(plan)) for name, stored in hosts.items()}
        verification = Verification(
            plan,
            self.schedulers,
            {name: reading.load(file_batch.unpack(file_batch.pack(live[name]))) for name in live},
            overlay_times=dict.fromkeys(self._files_in(WHERE.config_dir), run["configured_at"]),
            load_aware=bool(self.bundle),
        )
        results = verification.checks(self.given["placement"], self.given.get("prometheus", ""))
        return json.loads(report.document(results, []))

    def _census(self):
        """Today, `flavors` must look at the cloud before the aggregates' filter comes or goes.

        So at those moments alone it has, and has found no flavor.
        """
        path = WHERE.overlay(SCHEDULER_FILE)
        before = self.given["repository"].get(path)
        after = written(self.then.get("writes", ())).get(path, before)
        had, has = (AGGREGATE in (text or "") for text in (before, after))
        return None if had == has else NONE_STRANDED if has else NONE_NEEDING

    def _files_in(self, folder):
        return {
            path.removeprefix(f"{folder}/"): text
            for path, text in self.given["repository"].items()
            if path.startswith(f"{folder}/")
        }


def _storage_job(host, state, devices=(), **layout):
    if state != "present":
        return storage.withdraw(host, keep=state == "leaving")
    # Without root, a folder can hold no block device, and nothing that belongs to Nova.
    with (
        mock.patch.object(disks, "kernel_name", lambda _, path: Path(path).name),
        mock.patch.object(nova, "OWNER", mock.ANY),
    ):
        return storage.provide(host, Layout(devices, **layout))


def _result(outcome):
    return {"changed": outcome.changed, "pending": outcome.pending is not None}


class StoredHost(Programs):
    """A host's recorded files in a folder, with stand-ins for its programs."""

    def __init__(self, root, tree):
        super().__init__(root)
        for name, content in (tree | {"/standins/calls": ""}).items():
            path = root / name[1:]
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, dict):
                path.symlink_to(content["link"])
            else:
                path.write_text(content)
                os.utime(path, (HOST_TIME, HOST_TIME))
        installed = tree["/standins/installed"].split()
        self.host = Host(Sysroot(root), lambda c: Completed(*self(c)), installed.__contains__)

    def sh(self, *arguments):
        done = subprocess.run(["sh", *arguments], capture_output=True, text=True, check=False)
        return done.returncode, done.stdout, done.stderr

    def wipefs(self, *arguments):
        assert "--no-act" in arguments
        return 0, (self.root / arguments[-1][1:]).read_text(), ""

    def tree(self):
        paths = (path for path in sorted(self.root.rglob("*")) if path.is_file())
        files = {f"/{path.relative_to(self.root)}": path.read_text() for path in paths}
        return {name: text for name, text in files.items() if not name.startswith("/standins/")}


def changes_of_ours(before, after):
    """The boot menu is left out, since a stand-in writes it."""
    names = sorted(name for name in {*before, *after} if "novatune" in name or "fstab" in name)
    return {name: after.get(name) for name in names if before.get(name) != after.get(name)}


MOMENTS = dict(moments())
