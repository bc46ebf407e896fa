"""Findings: what the planner has to say about a host or the fleet."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, NoReturn

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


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


class _CannotGoOnError(Exception):
    pass


@dataclass
class Findings:
    subject: str
    items: list[Finding] = field(default_factory=list)

    def add(self, severity: Severity, code: str, text: str) -> None:
        finding = Finding(severity, code, self.subject, text)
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
        self.error(code, text)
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
