"""What the knobs audit one host from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..base.remarks import Remarks
from ..variables.model import Intent, Variable
from .context import Context
from .outcome import HostPlan
from .state import HostState


@dataclass(frozen=True)
class Audited:
    plan: HostPlan
    state: HostState
    """What a deploy and a boot would bring after this run, whoever has written it."""
    variables: Mapping[str, object]
    remarks: Remarks
    flavor_counts: Mapping[str, int]
    """How many guests of each declared flavor the empty host holds."""

    def context(self, *kept: Variable[Any]) -> Context:
        """For running the planner's own rules on this state, with no other intent than `kept`."""
        intent = Intent({variable: self.plan.intent[variable] for variable in kept})
        survey, merged = self.state.survey, self.state.merged
        return Context(
            intent,
            survey,
            merged,
            self.remarks,
            self.variables,
            census=self.plan.census,
            guarded=self.plan.guarded,
        )
