"""The outcome of one comparison."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Status = Literal["in-sync", "waiting-for-reboot", "waiting-for-deploy", "drifted", "unknown"]
STATUSES: tuple[Status, ...] = (
    "drifted",
    "waiting-for-reboot",
    "waiting-for-deploy",
    "unknown",
    "in-sync",
)
"""A host has the first of these that one of its checks has."""


class Cause(NamedTuple):
    """What a difference means, and what to do about it."""

    status: Status
    remedy: str


class Check(NamedTuple):
    name: str
    status: Status
    planned: str
    live: str
    remedy: str = ""


REBOOT = Cause("waiting-for-reboot", "Drain the host and reboot it.")
DEPLOY = Cause("waiting-for-deploy", "Deploy Nova.")
NOT_CONFIGURED = Cause(
    "drifted", "The overlays do not have the planned values yet. Run configure, and deploy Nova."
)
NOT_TUNED = Cause("drifted", "The host is not set up for the plan. Run tune.")
_STAGED = "The change is staged, since it would hurt guests. Run rollout."
STAGED_REBOOT = Cause("waiting-for-reboot", _STAGED)
STAGED_DEPLOY = Cause("waiting-for-deploy", _STAGED)


def judged(name: str, planned: str, live: str, cause: Cause | None) -> Check:
    status, remedy = cause or Cause("in-sync", "")
    return Check(name, status, planned, live, remedy)


def compared(name: str, planned: str, live: str, cause: Cause) -> Check:
    """For values that were parsed and are spelt by us, so that like ones have like texts."""
    return judged(name, planned, live, None if planned == live else cause)


def unknown(name: str, planned: str, reason: str, remedy: str = "") -> Check:
    return Check(name, "unknown", planned, f"unknown: {reason}", remedy)


def drift(remedy: str) -> Cause:
    return Cause("drifted", remedy)


def status_of(checks: Iterable[Check]) -> Status:
    return min((check.status for check in checks), key=STATUSES.index, default="in-sync")
