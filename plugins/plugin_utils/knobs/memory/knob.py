"""Memory: the host's reserve, and the hugepages, which are derived from what that leaves."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from ....module_utils.boot.cmdline import size_text
from ....module_utils.parameters import RESERVED_MEMORY, Step
from ...base.filters import NUMA
from ...host.audit import Audited
from ...host.context import Context
from ...host.outcome import Change
from ...host.state import HostState
from ...host.surveys import Survey
from ...host.today import LeftOut, Offer, Today
from ...live.checks import Check
from ...live.subject import Subject
from ...variables.model import Intent
from ..cpus.knob import CPUS
from ..knob import Knob
from .audit import audit_memory
from .hugepages import plan_hugepages
from .loss import check_loss
from .mounts import audit_mounts, check_mounts, mount_changes, plan_mounts
from .page_settings import set_page_arguments, set_reserved_pages
from .reserve import MemoryPlan, plan_reserve
from .rules import check_memory
from .today import adopt_memory, keep_running_form
from .variables import (
    EXPECTED_MEMORY,
    HUGEPAGES,
    RESERVE,
    RESERVE_ON_NODES,
    SERVICE_MEMORY,
    TYPICAL_GUEST,
)
from .verify import check_libvirt, check_pages, check_totals


class Memory(Knob[MemoryPlan]):
    variables = (
        RESERVE,
        RESERVE_ON_NODES,
        SERVICE_MEMORY,
        TYPICAL_GUEST,
        EXPECTED_MEMORY,
        HUGEPAGES,
    )
    checks = ("hugepages", "hugetlbfs", "memory", "available-memory", "libvirt")

    def concerns_nova(self, intent: Intent) -> bool:
        return intent[RESERVE] is not None or bool(intent[HUGEPAGES])

    def plan(self, host: Context) -> MemoryPlan:
        if not self.concerns_nova(host.intent):
            return MemoryPlan()
        check_loss(host.survey, host.intent, host.findings)
        cpus = CPUS.of(host)
        reserve = plan_reserve(host, cpus)
        pools = plan_hugepages(host, cpus, reserve)
        ordinary_mb = check_memory(host, cpus, reserve, pools)
        if filled := [pool for pool in pools if pool.pages]:
            set_page_arguments(host, filled)
            keep_running_form(host)
            host.scheduler_filters.append(NUMA)
        set_reserved_pages(host, pools, reserve)
        mounts = plan_mounts(host, pools)
        return replace(reserve, pools=tuple(pools), ordinary_mb=ordinary_mb, mounts=mounts)

    def changes(self, plan: MemoryPlan, survey: Survey) -> dict[Change, Step]:
        return mount_changes(plan.mounts, survey)

    def audit(self, host: Audited) -> None:
        audit_memory(host)
        audit_mounts(host)

    def adopt(self, host: Today) -> Iterator[Offer | LeftOut]:
        return adopt_memory(host)

    def verify(self, plan: MemoryPlan, host: Subject) -> Iterator[Check]:
        yield from check_pages(plan.pools, host)
        yield from check_mounts(list(plan.mounts), host)
        yield from check_totals(plan, host)
        yield from check_libvirt(plan.pools, host)

    def describe(self, plan: MemoryPlan) -> dict[str, Any]:
        sizes = {
            "total_mb": plan.total_mb,
            "reserved_mb": plan.reserved_mb,
            "ordinary_mb": plan.ordinary_mb,
        }
        pools = [asdict(pool) | {"mount": plan.mounts.get(pool.size_kb)} for pool in plan.pools]
        return {"memory": sizes if plan.node_mb else None, "hugepages": pools}

    def cells(self, plan: MemoryPlan) -> dict[str, str]:
        pages = (f"{sum(pool.pages.values())} x {size_text(pool.size_kb)}" for pool in plan.pools)
        return {
            "Reserve": f"{plan.reserved_mb / 1024:.1f} GiB" if plan.is_ours else "-",
            "Hugepages": ", ".join(pages) or "-",
        }

    def found_cells(self, state: HostState) -> dict[str, str]:
        totals: Counter[int] = Counter()
        for (_, size), count in state.pages.items():
            totals[size] += count
        pages = (f"{count} x {size_text(size)}" for size, count in sorted(totals.items()) if count)
        known = RESERVED_MEMORY not in state.unknown
        return {
            "Reserve": f"{state.reserved_mb / 1024:.1f} GiB" if known else "?",
            "Hugepages": ", ".join(pages) or "none",
        }


MEMORY = Memory()
