"""Nova's power management of dedicated CPUs. We only audit it, and never switch it on."""

from ...module_utils.cpuset import to_text
from ...module_utils.parameters import POWER_MANAGEMENT, POWER_STRATEGY
from ..host.audit import Audited
from ..host.context import Context
from ..host.guests import named
from .knob import Knob

_HARMS = {"cpu_state": "takes them offline", "governor": "gives them the slow governor"}


class Power(Knob[None]):
    variables = ()

    def plan(self, host: Context) -> None:
        return

    def audit(self, host: Audited) -> None:
        """Nova powers the whole set down when it starts, and up only for a guest that starts."""
        state = host.state
        switch = state.merged.of(POWER_MANAGEMENT)
        # Nova leaves CPU 0 alone.
        if not switch.is_on or not (cpus := state.dedicated - {0}):
            return
        pinned = [
            guest
            for guest in host.plan.census.guests
            if guest.running and any(pin and pin <= cpus for pin in guest.vcpus)
        ]
        harm = _HARMS[state.values[POWER_STRATEGY]]
        host.remarks.warning(
            "power-management-unsafe",
            f"{switch.place} switches cpu_power_management on for the dedicated CPUs "
            f"{to_text(cpus)}. Each start of nova-compute "
            f"{'powers them down' if POWER_STRATEGY in state.unknown else harm}, even under "
            f"running guests{named(pinned)}. Switch it off, and bring back the CPUs that it has "
            "powered down before you deploy that. Until then, drain the host before any deploy.",
        )


POWER = Power()
