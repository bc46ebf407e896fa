"""CPUs: those of the host, of shared guests and of pinned guests."""

from collections.abc import Iterator
from typing import Any

from ....module_utils.cpuset import to_text
from ....module_utils.parameters import DEDICATED_SET, PIN_SET, RESERVED_CPUS, SHARED_SET
from ...base.filters import NUMA
from ...host.audit import Audited
from ...host.context import Context
from ...host.state import HostState
from ...host.today import LeftOut, Offer, Today
from ...variables.model import Intent
from ..knob import Knob
from .audit import audit_cpus
from .sets import CpuPlan, plan_cpus
from .variables import (
    CEPH_OSDS,
    DEDICATED,
    PERCENT,
    POLLING_CPUS,
    RESERVED,
    SHARED,
    SPREAD,
    wants_sets,
)


class Cpus(Knob[CpuPlan]):
    variables = (RESERVED, SPREAD, CEPH_OSDS, PERCENT, DEDICATED, SHARED)

    def concerns_nova(self, intent: Intent) -> bool:
        return wants_sets(intent) or intent[RESERVED] is not None or bool(intent[POLLING_CPUS])

    def plan(self, host: Context) -> CpuPlan:
        plan = plan_cpus(host) if host.concerns_nova else CpuPlan()
        if plan.dedicated and wants_sets(host.intent):
            host.scheduler_filters.append(NUMA)
        return plan

    def audit(self, host: Audited) -> None:
        audit_cpus(host)

    def adopt(self, host: Today) -> Iterator[Offer | LeftOut]:
        dedicated, shared = host.option(DEDICATED_SET), host.option(SHARED_SET)
        if host.intent[PERCENT] is not None:
            return
        if host.option(PIN_SET):
            yield LeftOut(
                PIN_SET.name,
                "No variable sets this deprecated option. CPU sets replace it, but they change "
                "what Nova offers. To switch, set novatune_cpu_dedicated_set for pinned guests or "
                "novatune_cpu_shared_set for others, and run rollout.",
            )
        elif dedicated or shared:
            # Both, since a set that is not given would be derived.
            sets = {DEDICATED: dedicated, SHARED: shared}
            yield Offer("the CPU sets", {v: to_text(s) if s else [] for v, s in sets.items()})
        if reserved := host.option(RESERVED_CPUS):
            yield Offer("the CPU reserve", {RESERVED: reserved})

    def describe(self, plan: CpuPlan) -> dict[str, Any]:
        sets = {"host": plan.host, "shared": plan.shared, "dedicated": plan.dedicated}
        texts = {name: to_text(cpus) for name, cpus in sets.items()}
        return {"cpus": texts if any(sets.values()) else None}

    def cells(self, plan: CpuPlan) -> dict[str, str]:
        if plan.legacy:
            # Beside vcpu_pin_set, a shared set only has the emulator threads.
            plan = CpuPlan()
        return {
            "Host": str(len(plan.host) or ("-" if plan.reserved is None else plan.reserved)),
            "Shared": str(len(plan.shared) or "-"),
            "Dedicated": str(len(plan.dedicated) or "-"),
        }

    def found_cells(self, state: HostState) -> dict[str, str]:
        shared, dedicated = state.capacity[:2]
        host = None
        if shared is not None and dedicated is not None:
            host = max(len(state.survey.cpus - state.lost) - shared - dedicated, 0)
        counts = {"Host": host, "Shared": shared, "Dedicated": dedicated}
        return {key: "?" if count is None else str(count) for key, count in counts.items()}


CPUS = Cpus()
