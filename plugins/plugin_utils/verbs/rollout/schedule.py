"""Which hosts a rollout takes, and in which order."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ...base.findings import Finding, Findings
from ...base.words import aligned
from ...cloud import mark
from ...cloud.nova import Service
from ...destinations.members import Member
from .settings import CONSENT, PREFIX, Settings

MOST_SHARED_WRITES = 100
_RESUMES = "resumes at"


@dataclass(frozen=True)
class Candidate:
    member: Member
    settings: Settings = field(default_factory=Settings)
    consent: bool = True
    no_trial: str | None = None
    """Why its boot cannot be a trial."""
    unreachable: str | None = None
    """Why this run cannot change or reboot it."""


@dataclass(frozen=True)
class Slot:
    member: Member
    note: str = ""


def schedule(
    candidates: Sequence[Candidate],
    services: Mapping[str, Service],
    size: int,
    found: list[Finding],
) -> list[list[Slot]]:
    """Hosts that an earlier run left come first, then one of each kind, each of them alone."""
    resumed, fresh = [], []
    for candidate in candidates:
        member = candidate.member
        service = services.get(member.service or "")
        left = mark.on(service)
        if not _is_taken(candidate, service, bool(left), Findings(member.name, found)):
            continue
        if left:
            resumed.append([Slot(member, f"{_RESUMES} {left.resumes_at(member.digest)}")])
        else:
            fresh.append(member)

    # The emptiest cost least if the change is bad, and then have room for the others' guests.
    fresh.sort(key=lambda member: (bool(member.roles), len(member.census.guests), member.name))
    firsts: dict[tuple[str, tuple[str, ...]], Member] = {}
    for member in fresh:
        firsts.setdefault((member.kind, member.roles), member)
    rest = [member for member in fresh if firsts[member.kind, member.roles] is not member]
    plain = [Slot(member) for member in rest if not member.roles]
    return [
        *resumed,
        *([Slot(member, "first of its kind")] for member in firsts.values()),
        *(plain[start : start + size] for start in range(0, len(plain), size)),
        *([Slot(member)] for member in rest if member.roles),
    ]


def shared_writers(batches: Sequence[Sequence[Slot]], cloud_size: int) -> list[str]:
    """Name the hosts whose batch also writes the schedulers' and Prometheus's files.

    Those take a plan of all hosts, and no rollout deploys them. The first host brings the filters
    that are new, and the last takes away those that no host needs any more.
    """
    slots = [slot for batch in batches for slot in batch]
    resumed = [slot for slot in slots if slot.note.startswith(_RESUMES)]
    spaced = slots[len(resumed) :: math.ceil(cloud_size / MOST_SHARED_WRITES) or 1]
    return sorted({slot.member.name for slot in (*resumed, *spaced, *slots[-1:])})


def check_lock(
    services: Mapping[str, Service],
    taken: Collection[str | None],
    is_over: Callable[[str], bool],
    found: list[Finding],
) -> None:
    """`taken` are the services that this run has yet to finish."""
    for service in services.values():
        left, findings = mark.on(service), Findings(service.host, found)
        if left and left.failure is None and not is_over(left.run):
            findings.error(
                "rollout-running",
                f"The rollout {left.run} is working on this host, at the step {left.step}. Wait "
                "for that rollout. If it has died, run again with -e "
                f"{PREFIX}take_over={left.run}.",
            )
        elif left and service.host not in taken:
            findings.error(
                "rollout-unfinished",
                f"An earlier rollout left this host disabled ({service.reason}), and this run "
                "does not include it. Include it, so that its rollout is finished. To go on "
                "without it, disable it with a reason of your own.",
            )


def table(batches: Sequence[Sequence[Slot]]) -> list[str]:
    if not batches:
        return ["No host is to be rolled out."]
    rows = [("BATCH", "HOST", "GUESTS", "REBOOT", "NOTE")]
    rows += [
        (
            str(number),
            slot.member.name,
            "?" if slot.member.census.gaps else str(len(slot.member.census.guests)),
            "yes" if slot.member.takes == "reboot" else "no",
            ", ".join(filter(None, (slot.note, *slot.member.roles))),
        )
        for number, batch in enumerate(batches, 1)
        for slot in batch
    ]
    return aligned(rows, ruled=False)


def _is_taken(
    candidate: Candidate, service: Service | None, ours: bool, findings: Findings
) -> bool:
    member = candidate.member
    if not (member.due or ours or member.refusal):
        return False
    if not candidate.consent:
        findings.warning(
            "rollout-no-consent", f"It is left out, since {CONSENT} is not true for it."
        )
        return False
    if member.refusal:
        findings.error(
            "rollout-host-refused",
            "The host's plan is refused. Mend the error that follows, or leave the host out with "
            f"--limit. {member.refusal}",
        )
        return ours
    if not service:
        findings.error(
            "nova-host-unknown",
            "Nova has no compute service with this host's name, or has more than one, so the host "
            "cannot be drained. Leave it out, and use novatune.compute.site on it.",
        )
        return False
    if not service.enabled and not ours:
        findings.warning(
            "rollout-host-disabled",
            f"Someone else has disabled it ({service.reason or 'no reason'})"
            ", so it is left out. Enable it to have it rolled out.",
        )
        return False
    _check_consents(candidate, findings)
    return True


def _check_consents(candidate: Candidate, findings: Findings) -> None:
    member, settings = candidate.member, candidate.settings
    if candidate.unreachable:
        findings.error(
            "rollout-host-refused", f"{candidate.unreachable}. Leave it out with --limit."
        )
    if not settings.deploy_command:
        findings.error(
            "variable-invalid",
            f"{PREFIX}deploy_command is not set. Give the command that commits the repository and "
            "deploys Nova on $NOVATUNE_HOST; docs/guides/rollout.md has examples.",
        )
    for role in member.roles:
        if not getattr(settings, f"allow_{role}"):
            findings.error(
                "rollout-no-consent",
                f"It also runs {role} services. Set {PREFIX}allow_{role} for it, or leave it out "
                "with --limit.",
            )
    if member.takes == "reboot" and candidate.no_trial and not settings.allow_no_trial:
        findings.error("rollout-no-consent", without_trial(candidate.no_trial))


def without_trial(reason: str) -> str:
    return (
        f"The host cannot try the new kernel arguments for one boot only: {reason.rstrip('.')}. "
        f"If they do not boot, you will need its console. Set {PREFIX}allow_no_trial for it to "
        "accept that."
    )
