"""Local storage: instances on the host's own disks."""

from collections.abc import Iterator
from typing import Any

from ....module_utils.parameters import IMAGES_TYPE, Step
from ...host.audit import Audited
from ...host.context import Context
from ...host.outcome import Change, HostPlan
from ...host.surveys import Survey
from ...live.checks import Check
from ...live.subject import Subject
from ...variables.model import Intent
from ..knob import Knob
from .ceph import audit_download
from .plan import StoragePlan, plan_storage
from .variables import DEVICES, FILESYSTEM, LOCAL_STORAGE, RAID_LEVEL, WIPE
from .verify import check_storage


class Storage(Knob[StoragePlan]):
    variables = (LOCAL_STORAGE, DEVICES, WIPE, FILESYSTEM, RAID_LEVEL)
    checks = ("mount", "raid", "nova-volume")
    result = "novatune_local_ssd_result"
    stages = (IMAGES_TYPE,)

    def concerns_nova(self, intent: Intent) -> bool:
        return bool(intent[LOCAL_STORAGE] or intent[DEVICES])

    def plan(self, host: Context) -> StoragePlan:
        return plan_storage(host)

    def changes(self, plan: StoragePlan, survey: Survey) -> dict[Change, Step]:
        if plan.running == plan.planned:
            return {}
        before, after = ("on", "off") if plan.running else ("off", "on")
        return {Change("local storage", before, after): "drain"}

    def disruptions(self, plan: StoragePlan) -> Iterator[str]:
        return filter(None, [plan.disruption])

    def hazards(self, host: HostPlan) -> Iterator[str]:
        plan = self.of(host.tuning) if host.tuning else StoragePlan()
        if hazard := plan.hazard_if_staged if host.staged else plan.hazard:
            yield f"{hazard}, which cuts all guests off from their disks"

    def audit(self, host: Audited) -> None:
        audit_download(host.state.merged, host.remarks)

    def verify(self, plan: StoragePlan, host: Subject) -> Iterator[Check]:
        return check_storage(plan, host)

    def job(self, plan: StoragePlan) -> dict[str, Any]:
        return {"storage": plan.job}

    def describe(self, plan: StoragePlan) -> dict[str, Any]:
        return {"local_storage": plan.local, "kolla_variables": dict(plan.variables)}


STORAGE = Storage()
