"""What `verify` compares on one compute host."""

from dataclasses import dataclass
from functools import cached_property

from ..host.outcome import Half, HostPlan, Tuning
from ..host.state import HostState, running_state
from .checks import NOT_CONFIGURED, NOT_TUNED, STAGED_DEPLOY, STAGED_REBOOT, Cause
from .reading import Reading


@dataclass(frozen=True)
class Subject:
    """A compute host that has both a plan and a reading."""

    plan: HostPlan
    tuning: Tuning
    planned: HostState
    live: Reading
    configured_at: float
    """When the newest of its overlays last changed."""

    @cached_property
    def running(self) -> HostState:
        return running_state(self.live.survey, self.planned.merged)

    @property
    def untuned(self) -> Cause:
        """For what `tune` has not put on the host."""
        return self._unless_waiting("tune", STAGED_REBOOT if self.plan.staged else NOT_TUNED)

    @property
    def unconfigured(self) -> Cause:
        """For what `configure` has not put into the repository."""
        cause = STAGED_DEPLOY if self.plan.staged else NOT_CONFIGURED
        return self._unless_waiting("configure", cause)

    def _unless_waiting(self, half: Half, cause: Cause) -> Cause:
        """A half that waits is not written by its playbook, and rollout always tunes first."""
        if self.plan.waits != ("tune" if self.plan.staged else half):
            return cause
        why = next(f.message for f in self.plan.findings.items if f.code == "change-waits")
        return cause._replace(remedy=why.removeprefix(f"{self.plan.findings.subject}: "))
