"""Findings of the audit, which judges what is there and so refuses nothing."""

from __future__ import annotations

from .findings import Findings, Severity


class Remarks(Findings):
    """Lets the planner's own checks run: their errors come out as warnings."""

    def __init__(self, planners: Findings) -> None:
        super().__init__(planners.subject, planners.items, planners.accepted)
        self._said = {finding.code for finding in planners.items}
        self._origin = ""

    def add(self, severity: Severity, code: str, text: str, *, firm: bool = False) -> None:
        # The planner has judged the same state, and in the terms of the operator's intent.
        if code not in self._said:
            severity = "warning" if severity == "error" else severity
            # A gap in the survey stands in no file, and with an origin it would be said twice.
            origin = "" if code == "survey-unknown" else self._origin
            super().add(severity, code, origin + text, firm=firm)

    def stop_if_refused(self) -> None:
        return

    def about(self, origin: str) -> Remarks:
        """For checks whose words do not tell where the values stand."""
        remarks = Remarks(self)
        remarks._said, remarks._origin = self._said, f"{origin}: "
        return remarks
