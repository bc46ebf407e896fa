"""All that is known of one compute host once it is planned."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from ...module_utils.parameters import Parameter, Step
from ..base.findings import Findings
from ..kolla.editor import Edit
from ..variables.model import Intent
from .guests import Census
from .state import Capacity, HostState
from .surveys import Survey

Half = Literal["tune", "configure"]
"""The host, or Kolla's files. Either may change first, and the other may never follow."""


@dataclass(frozen=True)
class Tuning:
    """All that is to be done for a host that is not refused."""

    survey: Survey
    plans: Mapping[object, Any]
    """By knob. `KNOB.of(tuning)` gives one with its type."""
    options: Mapping[Parameter, list[str]]
    edit: Edit
    """Puts the options into the host's overlay."""
    kernel_args: tuple[str, ...]
    scheduler_filters: tuple[str, ...]
    arithmetic: tuple[str, ...]
    concerns_nova: bool
    """Whether the plan changes, or rests on, what nova-compute is told."""


class Change(NamedTuple):
    name: str
    before: str
    after: str


@dataclass(frozen=True)
class Impact:
    changes: tuple[Change, ...]
    takes: Step
    before: Capacity
    after: Capacity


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
    waits: Half | None = None
    """The half that is not written until the other is in force."""
    guarded: bool = False
    """Whether the schedulers guard its ordinary memory."""
    before: HostState | None = None
    """What runs now. Without a deployed nova.conf, the operator's overlays stand in for that."""

    @property
    def status(self) -> Literal["ok", "staged", "refused"]:
        return "refused" if not self.tuning else "staged" if self.staged else "ok"

    @property
    def approved(self) -> Tuning | None:
        """The tuning, if all of it may be written."""
        return None if self.staged or self.waits else self.tuning

    def approved_for(self, half: Half) -> Tuning | None:
        return None if self.staged or self.waits == half else self.tuning

    @cached_property
    def effective(self) -> HostState | None:
        """What a deploy and a boot would bring after this run."""
        if self.waits and self.planned and self.written:
            halves = (self.written, self.planned)
            boot, conf = halves if self.waits == "tune" else halves[::-1]
            return boot.with_conf_of(conf)
        return self.planned if self.approved else self.written
