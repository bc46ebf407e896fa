"""All that is known of one compute host once it is planned."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from ..base.findings import Findings
from ..planner.host import Tuning
from ..planner.impact import Impact
from ..variables.model import Intent
from .guests import Census
from .state import HostState


@dataclass(frozen=True)
class HostPlan:
    findings: Findings
    intent: Intent
    census: Census
    written: HostState | None = None
    """What a deploy and a boot would bring before this run. None without a survey."""
    tuning: Tuning | None = None
    """None if the host is refused, like the next two."""
    planned: HostState | None = None
    impact: Impact | None = None
    staged: bool = False

    @property
    def status(self) -> Literal["ok", "staged", "refused"]:
        return "refused" if not self.tuning else "staged" if self.staged else "ok"

    @property
    def approved(self) -> Tuning | None:
        """The tuning, if it may be written."""
        return None if self.staged else self.tuning

    @property
    def effective(self) -> HostState | None:
        """What a deploy and a boot would bring after this run."""
        return self.planned if self.approved else self.written
