"""Plan the fleet, and return what the cloud is to have of flavors, aggregates and images."""

from typing import Any

from ..plugin_utils.base.findings import Findings
from ..plugin_utils.base.words import some
from ..plugin_utils.flavors.adapter import warn_of_pending_filter
from ..plugin_utils.flavors.plan import is_wanted
from ..plugin_utils.flavors.wanted import wanted
from ..plugin_utils.fleet import work
from ..plugin_utils.glue.action import FleetAction
from ..plugin_utils.report import flavors, text


class ActionModule(FleetAction):
    TAKES_TURN = True

    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        plan = self.plan(self.connect())
        computes = self.inventory.selected_computes
        refusals = work.host_refusals(plan, computes)
        if plan.findings.errors:
            refusals = self.blame_schedulers(work.refusal(plan.findings)) | refusals
        filters = plan.scheduler.choice if plan.scheduler else None
        if not (is_wanted(plan.flavors.intent) or (filters and (filters.asked or filters.kept))):
            self.show([] if refusals else ["No flavor, image or aggregate is declared."])
            return {"refusals": refusals, "wanted": ""}

        findings = Findings("nova-scheduler", list(plan.flavors.findings))
        if plan.scheduler:
            warn_of_pending_filter(plan.scheduler.edit, findings)
        self.show([*flavors.summary(plan.flavors, computes), *text.finding_lines(findings.items)])
        goal = wanted(plan.flavors, computes, filters)
        if unmoved := goal.unmoved_hosts:
            self.show([f"Left in the aggregates that they are in: {some(unmoved, 10)}"])
        return {"refusals": refusals, "wanted": goal.pack()}
