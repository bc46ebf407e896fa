"""What each step of planning one host works from, and where it puts its remarks."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from ..base.findings import Findings
from ..kolla.overlays import Merged
from ..variables.model import Intent
from .surveys import Survey

THREADS_PER_OSD = 2
# Ceph's osd_memory_target of 4 GiB, which an OSD overshoots in recovery.
MEMORY_PER_OSD_MB = 5120


@dataclass
class Context:
    intent: Intent
    survey: Survey
    operators: Merged
    """The host's overlays without our block."""
    findings: Findings
    arithmetic: list[str] = field(default_factory=list)

    def explain(self, line: str) -> None:
        self.arithmetic.append(line)

    @cached_property
    def osds(self) -> int:
        if self.intent.ceph_osds is not None:
            return self.intent.ceph_osds
        if self.survey.ceph_osds is None:
            self.findings.note(
                "survey-unknown",
                "The number of Ceph OSDs is unknown, and the reserves assume none. "
                "Set novatune_ceph_osds.",
            )
        return self.survey.ceph_osds or 0

    @property
    def osd_threads(self) -> int:
        return self.osds * THREADS_PER_OSD

    def require_known(self, option: tuple[str, str], remedy: str) -> None:
        setting = self.operators.get(*option)
        if setting.unknown:
            self.findings.refuse(
                "overlay-value-unknown",
                f"The plan depends on {option[1]}, which {setting.place} may set in a way that "
                f"only Kolla can render. {remedy}",
            )
