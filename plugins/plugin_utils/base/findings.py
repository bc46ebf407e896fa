"""Findings: what the planner has to say about a host or the fleet."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Literal, NoReturn

from . import catalogue

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
_HOW_TO_ACCEPT = re.compile(r" [^.]* add \S+ to novatune_accept\.$")


@dataclass(frozen=True)
class Finding:
    severity: Severity
    code: str
    subject: str
    text: str
    """Without the subject, so that like findings of many hosts can be shown as one."""

    @property
    def message(self) -> str:
        return f"{self.subject}: {self.text}"

    def weighed(self, accepted: frozenset[str]) -> "Finding":
        """As the operator sees it, given the codes in novatune_accept."""
        if self.severity == "note" or self.code in accepted:
            start = "" if self.severity == "note" else "Accepted in novatune_accept. "
            return replace(self, severity="note", text=start + _HOW_TO_ACCEPT.sub("", self.text))
        if self.severity == "error" and catalogue.can_be_accepted(self.code):
            way_on = f"To keep it as it is, add {self.code} to novatune_accept."
            return replace(self, text=f"{self.text} {way_on}")
        return self


class _CannotGoOnError(Exception):
    pass


@dataclass
class Findings:
    subject: str
    items: list[Finding] = field(default_factory=list)
    accepted: frozenset[str] = frozenset()

    def add(self, severity: Severity, code: str, text: str, *, firm: bool = False) -> None:
        """`firm` marks the grave case of a code that can otherwise be accepted."""
        finding = Finding(severity, code, self.subject, text)
        if not firm:
            finding = finding.weighed(self.accepted)
        elif code in self.accepted:
            finding = replace(finding, text=f"{text} novatune_accept cannot accept this case.")
        if finding not in self.items:
            self.items.append(finding)

    def error(self, code: str, text: str) -> None:
        self.add("error", code, text)

    def warning(self, code: str, text: str) -> None:
        self.add("warning", code, text)

    def note(self, code: str, text: str) -> None:
        self.add("note", code, text)

    def refuse(self, code: str, text: str) -> NoReturn:
        """Record an error that leaves nothing to plan with, and leave the `attempt`."""
        self.add("error", code, text, firm=True)
        raise _CannotGoOnError

    def stop_if_refused(self) -> None:
        """Leave the `attempt`, where going on would only report the errors' consequences."""
        if self.errors:
            raise _CannotGoOnError

    @contextmanager
    def attempt(self) -> Iterator[None]:
        try:
            yield
        except _CannotGoOnError:
            return

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.items if finding.severity == "error"]
