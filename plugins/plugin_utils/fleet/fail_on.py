"""Turn what novatune_plan_fail_on names into errors of the plan."""

from collections.abc import Collection, Mapping, Sequence

from ..base.findings import Finding, Findings
from ..base.words import some
from ..host import guests
from ..host.outcome import HostPlan
from ..planner.locations import Locations
from . import writes
from .held_back import held_back, outdated_records, record_file
from .plan import FleetPlan


def judge(
    plan: FleetPlan,
    fail_on: Collection[str],
    where: Locations,
    computes: Sequence[str],
    records: Mapping[str, str],
) -> list[Finding]:
    if not fail_on:
        return []
    findings, held = Findings("novatune_plan_fail_on"), held_back(plan, where, computes)
    let_through = {
        name
        for name, edits in held.items()
        if not edits and record_file(name) not in records and _was_let_through(plan.hosts[name])
    }

    if "stale" in fail_on:
        outdated = outdated_records(plan, held, records, computes)
        files = [
            edit.file
            for service in writes.SERVICES
            for batch in writes.batches(service, plan, where, computes)
            for _, edit in batch.values()
        ]
        files += [e.file for name in held if record_file(name) in outdated for e in held[name]]
        # A record without a diff may be due to guests that this clone does not know.
        files += [file for file, text in outdated.items() if not text and "\n+++ " in records[file]]
        if files:
            findings.error(
                "plan-stale",
                f"These files are not what the variables give: {some([*dict.fromkeys(files)], 6)}. "
                "Run configure, and commit the files that it names. To keep an edit inside one of "
                "our blocks, put it into a variable first.",
            )

    staged = [name for name in computes if plan.hosts[name].staged and name not in let_through]
    if "staged" in fail_on and staged:
        findings.error(
            "plan-staged",
            f"The change is staged for {some(staged, 6)}, where it could hurt guests. Take it "
            "through with rollout and commit the new surveys, or take it back.",
        )

    found = [
        *plan.findings.items,
        *(f for name in computes for f in plan.hosts[name].findings.items),
    ]
    codes = {
        f.code
        for f in found
        if f.severity == "warning" and not (f.code == "host-staged" and f.subject in let_through)
    }
    if "warning" in fail_on and codes:
        findings.error(
            "plan-warning",
            f"The plan has the warnings {some(sorted(codes), 6)}. Follow the advice of each.",
        )
    return findings.items


def _was_let_through(host: HostPlan) -> bool:
    """Whether it is staged only because this clone lacks the guests that `configure` went by.

    Its overlay is then written and not yet deployed, and its boot entry waits for `tune`.
    """
    if not host.tuning or not host.impact or host.census != guests.load(None):
        return False
    ours = {option.name for option in host.tuning.options}
    return any(change.name in ours for change in host.impact.changes)
