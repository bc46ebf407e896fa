"""A knob: one thing that an operator tunes. docs/development/adding-a-knob.md shows one."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Generic, TypeVar

from ...module_utils.parameters import Parameter, Step
from ..host.audit import Audited
from ..host.context import Context
from ..host.outcome import Change, HostPlan, Tuning
from ..host.state import HostState
from ..host.surveys import Survey
from ..host.today import LeftOut, Offer, Today
from ..live.checks import Check
from ..live.subject import Subject
from ..variables.model import Intent, Variable

P = TypeVar("P")
"""What a knob keeps of its planning, for its own methods and for later knobs."""


class Knob(Generic[P]):
    """Only `variables` and `plan` are needed. The rest is for what its parameters do not tell."""

    variables: ClassVar[tuple[Variable[Any], ...]]
    checks: ClassVar[tuple[str, ...]] = ()
    """The names of those that `verify` gives."""
    result: ClassVar[str | None] = None
    """The variable in which its role registers the outcome of its job."""
    stages: ClassVar[tuple[Parameter, ...]] = ()
    """Options that take a drain, and of which `disruptions` knows when a change hurts."""

    def of(self, host: Context | Tuning) -> P:
        """Return its plan. While planning, that is there only for the knobs that follow it."""
        plan: P = host.plans[self]
        return plan

    def concerns_nova(self, intent: Intent) -> bool:
        """Whether its plan rests on the operator's overlays, which must then be sound."""
        return False

    def plan(self, host: Context) -> P:
        """Derive the values, refuse what would break, and `host.set` the parameters."""
        raise NotImplementedError

    def check(self, host: Context) -> None:
        """For rules that need all that the knobs have set."""

    def changes(self, plan: P, survey: Survey) -> Mapping[Change, Step]:
        """What it changes of the running host besides parameters, and what each takes."""
        return {}

    def disruptions(self, plan: P) -> Iterable[str]:
        """How it would hurt any guest. On a host that has some, nothing is then written."""
        return ()

    def hazards(self, host: HostPlan) -> Iterable[str]:
        """How the next deploy or boot hurts the host's guests, whoever has set that up."""
        return ()

    def audit(self, host: Audited) -> None:
        """Remark on what the host will have, managed or not."""

    def adopt(self, host: Today) -> Iterable[Offer | LeftOut]:
        """Offer the variables that reproduce what the operator has tuned by hand.

        Say nothing of what is untuned. The caller skips an offer of which a variable is set, plans
        with any other, and leaves it out with the reason if that would change the host. Of offers
        with the same `what`, it takes the first that holds.
        """
        return ()

    def verify(self, plan: P, host: Subject) -> Iterable[Check]:
        """Compare what its parameters should have brought about."""
        return ()

    def job(self, plan: P) -> Mapping[str, Any]:
        """What its role is given."""
        return {}

    def describe(self, plan: P) -> Mapping[str, Any]:
        """Its keys in plan.json."""
        return {}

    def cells(self, plan: P) -> Mapping[str, str]:
        """Its columns in the plan's table, by heading. A cell is `-` where it is not managed."""
        return {}

    def found_cells(self, state: HostState) -> Mapping[str, str]:
        """What the host has, for those cells. `?` is unknown."""
        return {}
