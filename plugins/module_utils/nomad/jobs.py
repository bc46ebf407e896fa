"""Register a job only if it differs, and without undoing what the Autoscaler did to it."""

from __future__ import annotations

import copy
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from .api import Nomad, NomadError

_ATTEMPTS = 3
# Beyond the job's own healthy_deadline, at which Nomad gives its verdict.
_PATIENCE = 360


@dataclass
class Job:
    nomad: Nomad
    spec: dict[str, Any]
    source: str | None = None
    """Kept by Nomad for its UI, if it is the whole of the spec."""

    def get(self, part: str = "") -> Any:
        return self.nomad.get(f"job/{self.spec['ID']}{part}", namespace=self.spec["Namespace"])

    def plan(self) -> Plan:
        live = self.get()
        spec = with_live_counts(self.spec, live)
        body = {"Job": spec, "Diff": True}
        answer = self.nomad.call("POST", f"job/{spec['ID']}/plan", body)
        changes = list(_changes(answer["Diff"])) if live else ["new job"]
        unplaced = [
            f"{group}: {_why_unplaced(metrics)}"
            for group, metrics in (answer["FailedTGAllocs"] or {}).items()
        ]
        return Plan(spec, live["JobModifyIndex"] if live else 0, changes, unplaced)

    def register(self) -> None:
        """Scaling moves the job's index, so a count that changed since the plan is read again.

        Nomad's PreserveCounts would also pin the groups that do not scale, and keep a count that
        is outside new bounds.
        """
        for attempt in range(1, _ATTEMPTS + 1):
            plan = self.plan()
            body = {"Job": plan.spec, "EnforceIndex": True, "JobModifyIndex": plan.index}
            if self.source:
                body["Submission"] = {"Source": self.source, "Format": "hcl2"}
            try:
                self.nomad.call("POST", "jobs", body)
                return
            except NomadError as error:
                if "Enforcing job modify index" not in str(error) or attempt == _ATTEMPTS:
                    raise

    def deployment(self, version: int) -> dict[str, Any] | None:
        deployments = self.get("/deployments") or ()
        of_it = [entry for entry in deployments if entry["JobVersion"] == version]
        return max(of_it, key=lambda entry: entry["CreateIndex"], default=None)

    def wait_until_healthy(self) -> None:
        version, deadline = self.get()["Version"], time.monotonic() + _PATIENCE
        status = "pending"
        while status not in ("failed", "cancelled") and time.monotonic() < deadline:
            time.sleep(0.5)
            status = (self.deployment(version) or {}).get("Status", "pending")
            if status == "successful":
                return
        events = [
            event["DisplayMessage"]
            for allocation in self.get("/allocations")
            if allocation["JobVersion"] == version
            for task in (allocation["TaskStates"] or {}).values()
            for event in task["Events"]
        ]
        raise NomadError(
            f"The job {self.spec['ID']} did not become healthy, and its deployment is {status}: "
            f"{'; '.join(list(dict.fromkeys(events))[-6:]) or 'no task was started'}. Nomad goes "
            "back to the last healthy version, if there is one. See `nomad alloc logs -stderr`."
        )


@dataclass
class Plan:
    spec: dict[str, Any]
    index: int
    changes: list[str]
    """The names of what differs. Values stay out, since a job may hold secrets."""
    unplaced: list[str]


def parse(nomad: Nomad, source: str, namespace: str) -> dict[str, Any]:
    spec: dict[str, Any] = nomad.call("POST", "jobs/parse", {"JobHCL": source}, namespace=namespace)
    return {**spec, "Namespace": spec.get("Namespace") or namespace}


def with_live_counts(spec: Mapping[str, Any], live: Mapping[str, Any] | None) -> dict[str, Any]:
    """Give each group that scales the count that it has now, within its bounds."""
    counts = {group["Name"]: group["Count"] for group in (live or {}).get("TaskGroups", ())}
    result = copy.deepcopy(dict(spec))
    for group in result.get("TaskGroups") or ():
        scaling, count = group.get("Scaling"), counts.get(group["Name"], group.get("Count"))
        if scaling and count is not None:
            # Nomad takes a missing min from the count, which would then creep up with it.
            if scaling.get("Min") is None:
                scaling["Min"] = 1 if group.get("Count") is None else group["Count"]
            group["Count"] = min(max(count, scaling["Min"]), scaling["Max"])
    return result


def _changes(diff: Mapping[str, Any], path: str = "") -> Iterator[str]:
    parts = [
        part
        for kind in ("Fields", "Objects", "TaskGroups", "Tasks")
        for part in diff.get(kind) or ()
        if part["Type"] != "None"
    ]
    if diff["Type"] == "Edited" and parts:
        for part in parts:
            yield from _changes(part, f"{path}/{part['Name']}".lstrip("/"))
    elif diff["Type"] == "Edited" and diff.get("Name") == "Scaling":
        # With no field named, only the stored policy's indexes differ, as they do after any update.
        return
    elif diff["Type"] != "None":
        yield f"{path or 'job'} {diff['Type'].lower()}"


def _why_unplaced(metrics: Mapping[str, Any]) -> str:
    reasons = [
        *(metrics.get("ConstraintFiltered") or ()),
        *(f"{what} exhausted" for what in metrics.get("DimensionExhausted") or ()),
    ]
    return ", ".join(reasons) or "no eligible node in its datacenters"
