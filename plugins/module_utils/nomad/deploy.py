"""Bring Nomad to the Autoscaler's job, ACL policy and credentials, and the jobs that it scales."""

from __future__ import annotations

import json
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import jobs
from .api import Nomad, NomadError
from .jobs import Job

JOB = "novatune-autoscaler"
GROUP = "autoscaler"
# A task may read the paths of its job and its group, with no policy.
VARIABLE = f"nomad/jobs/{JOB}"
PROMETHEUS_VARIABLE = f"{VARIABLE}/{GROUP}"
_VARIABLES = (VARIABLE, PROMETHEUS_VARIABLE)
_ACL_POLICY = f"acl/policy/{JOB}"


@dataclass
class Deployment:
    nomad: Nomad
    namespace: str
    check_mode: bool
    done: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def run(self, request: Mapping[str, Any]) -> None:
        if self.nomad.is_exposed:
            self.warnings.append(
                "Nomad's address is plain HTTP, so the token and the credentials cross the network "
                "unencrypted. Enable TLS in Nomad."
            )
        acl_policy = self._acl_policy()
        if request["job"] is None:
            self._stop()
            self._set_acl_policy(acl_policy, None)
            self._remove_variables()
            self._leave_other_namespaces()
            return

        # Nomad judges every job before anything changes.
        spec = jobs.parse(self.nomad, request["job"], self.namespace)
        autoscaler = Job(self.nomad, spec, request["job"])
        plan = autoscaler.plan()
        if plan.unplaced:
            raise NomadError(
                f"No client can run the job {JOB} ({'; '.join(plan.unplaced)}). Nothing was "
                "changed. Check novatune_nomad_autoscaler_driver and _datacenters."
            )
        scaled = [(job, job.plan()) for job in map(self._scaled_job, request["jobs"])]

        self._set_acl_policy(acl_policy, request["acl_policy"])
        for path, items in request["variables"].items():
            self._set_variable(path, items)
        self._run_autoscaler(autoscaler, plan.changes)
        # Only now, since the job before this one may have needed them.
        self._remove_variables(keep=request["variables"])
        self._leave_other_namespaces()
        for job, job_plan in scaled:
            self._register(job, job_plan.changes)
            self.warnings += [f"No room for {job.spec['ID']}/{why}." for why in job_plan.unplaced]

    def _change(self, what: str, method: str, path: str, body: object = None, **query: str) -> None:
        if not self.check_mode:
            self.nomad.call(method, path, body, namespace=self.namespace, **query)
        self.done.append(what)

    def _register(self, job: Job, changes: Sequence[str]) -> None:
        if changes:
            if not self.check_mode:
                job.register()
            self.done.append(f"job {job.spec['ID']}: {', '.join(dict.fromkeys(changes))}")

    def _run_autoscaler(self, job: Job, changes: Sequence[str]) -> None:
        deployment = None if changes else job.deployment(job.get()["Version"])
        status = deployment["Status"] if deployment else None
        if status == "failed":
            # Nomad tries the same spec again only as a new version, which a stop makes it.
            self._stop()
            changes = ["started again after a failed deployment"]
        self._register(job, changes)
        if (changes or status == "running") and not self.check_mode:
            job.wait_until_healthy()

    def _stop(self) -> None:
        live = self.nomad.get(f"job/{JOB}", namespace=self.namespace)
        if live and not live["Stop"]:
            self._change(f"job {JOB}: stopped", "DELETE", f"job/{JOB}")

    def _leave_other_namespaces(self) -> None:
        """After a move, the old job would go on running, and its credentials would stay behind."""
        running = self.nomad.get("jobs", namespace="*", prefix=JOB)
        stored = self.nomad.get("vars", namespace="*", prefix=VARIABLE)
        namespaces = {job["Namespace"] for job in running if job["ID"] == JOB}
        namespaces |= {entry["Namespace"] for entry in stored if entry["Path"] in _VARIABLES}
        for namespace in sorted(namespaces - {self.namespace}):
            old = Deployment(self.nomad, namespace, self.check_mode)
            old._stop()
            old._remove_variables()
            self.done += [f"{what} in the namespace {namespace}" for what in old.done]

    def _scaled_job(self, wanted: Mapping[str, Any]) -> Job:
        path, namespace = wanted["path"], wanted["namespace"]
        try:
            spec = jobs.parse(self.nomad, wanted["source"], namespace)
        except NomadError as error:
            raise NomadError(f"{path}: {error}") from None
        if (spec["ID"], spec["Namespace"]) != (wanted["id"], namespace):
            raise NomadError(
                f"{path} holds the job {spec['Namespace']}/{spec['ID']}, but its policy is for "
                f"{namespace}/{wanted['id']}. Mend the policy's job or namespace."
            )
        groups = {group["Name"]: group for group in spec["TaskGroups"] or ()}
        for name, scaling in wanted["scaling"].items():
            if name not in groups:
                raise NomadError(
                    f"{path} has no group {name}, only {', '.join(groups)}. Mend the policy."
                )
            if groups[name].get("Scaling"):
                raise NomadError(
                    f"{path} has a scaling block in the group {name}, which the policy would "
                    "replace. Remove the block, or the policy's jobspec."
                )
            holder = f'job "holder" {{\ngroup {json.dumps(name)} {{\n{scaling}}}\n}}\n'
            (group,) = jobs.parse(self.nomad, holder, namespace)["TaskGroups"]
            groups[name]["Scaling"] = group["Scaling"]
        return Job(self.nomad, spec)

    def _acl_policy(self) -> dict[str, Any] | None:
        """Return ours, which is empty if there is none, or None where ACLs are off."""
        try:
            return self.nomad.get(_ACL_POLICY) or {}
        except NomadError as error:
            if "ACL support disabled" not in str(error):
                raise
            return None

    def _set_acl_policy(self, old: Mapping[str, Any] | None, rules: str | None) -> None:
        if rules is None:
            if old:
                self._change(f"ACL policy {JOB}: removed", "DELETE", _ACL_POLICY)
        elif old is None:
            self.warnings.append(
                "Nomad's ACLs are off, so whoever reaches its API can read the Autoscaler's "
                "credentials. Enable them, and run this again."
            )
        else:
            holder = {"Namespace": self.namespace, "JobID": JOB, "Group": "", "Task": ""}
            old_holder = {key: (old.get("JobACL") or {}).get(key) for key in holder}
            if (old.get("Rules"), old_holder) != (rules, holder):
                policy = {"Name": JOB, "Rules": rules, "JobACL": holder}
                self._change(f"ACL policy {JOB}: written", "POST", _ACL_POLICY, policy)

    def _remove_variables(self, keep: Container[str] = ()) -> None:
        for path in _VARIABLES:
            if path not in keep:
                self._set_variable(path, {})

    def _set_variable(self, path: str, new: Mapping[str, str]) -> None:
        old = (self.nomad.get(f"var/{path}", namespace=self.namespace) or {}).get("Items", {})
        differing = sorted(name for name in {*old, *new} if old.get(name) != new.get(name))
        if differing and new:
            what = f"variable {path}: changed {', '.join(differing)}"
            self._change(what, "PUT", f"var/{path}", {"Items": new})
        elif differing:
            self._change(f"variable {path}: removed", "DELETE", f"var/{path}")
