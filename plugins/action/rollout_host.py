"""The steps of a rollout that each host takes for itself."""

import time
from typing import Any, ClassVar

from ansible.errors import AnsibleActionFail
from ansible.utils.display import Display

from ..plugin_utils.base.findings import Finding, Findings
from ..plugin_utils.destinations import cpusets
from ..plugin_utils.glue.rollout_action import RolloutAction
from ..plugin_utils.glue.secrets import MASK
from ..plugin_utils.verbs.rollout.steps import Passage, Ticket

_WRITERS = ("__novatune_nova_compute", "__novatune_nova_scheduler", "__novatune_prometheus_rules")
_MOST_LOOKS = 10


class ActionModule(RolloutAction):
    ARGUMENTS: ClassVar[dict[str, dict[str, Any]]] = {"step": {"type": "str", "required": True}}

    def take_step(self, arguments: dict[str, Any]) -> dict[str, Any] | None:
        findings = Findings(self.host)
        settings = self.settings_of(self.host, findings)
        self.stop_on_errors(findings)
        ticket = Ticket(**self.result("__novatune_batch")["tickets"][self.host])
        passage = Passage(self.world, self.host, ticket, settings)
        match arguments["step"]:
            case "before":
                passage.before()
            case "drain":
                self.fleet.members(self.fleet.near([self.host]))
                return {"changed": True, **passage.drain(self.fleet)._asdict()}
            case "compare":
                self._compare()
            case "confirm":
                passage.confirm(self.fleet[self.host])
                return {"trial": passage.trial_wanted}
            case "prepare":
                boot = passage.prepare_boot(
                    new_args=self.result("novatune_kernel_cmdline_result")["reboot_required"],
                    pending=self.result("novatune_nested_kvm_result")["pending"],
                    trial=self.result("__novatune_trial"),
                )
                return boot._asdict() | {"timeout": int(settings.reboot_timeout.total_seconds())}
            case "booted":
                passage.booted(self.result("__novatune_trial")["phase"])
            case "deploy":
                written = (self.result(name).get("refusals", {}) for name in _WRITERS)
                refusals = (refused.get(self.host) for refused in written)
                passage.configured(next(filter(None, refusals), None))
                passage.deploy()
                return {"changed": True}
            case "judge":
                return self._judge(passage)
            case "after":
                passage.after()
                return {"changed": True}
            case "fail":
                why = str(self.result("ansible_failed_result").get("msg") or "A task failed.")
                words = passage.fail(why.removeprefix(f"{self.host}: "))
                Display().display(MASK.text(f"{self.host}: STOPPED. {words}"), color="red")
                return {"changed": True}
            case step:
                raise AnsibleActionFail(f"A rollout has no step {step}.")
        return None

    def _compare(self) -> None:
        found: list[Finding] = []
        floaters = self.result("__novatune_drained")["floaters"]
        for member in self.fleet.members(list(floaters)):
            findings = Findings(member.name, found)
            cpusets.compare_after(floaters[member.name], member.census, member.offer, findings)
        self.report(found)

    def _judge(self, passage: Passage) -> dict[str, Any]:
        patience = passage.settings.verify_timeout.total_seconds()
        before = self.result("__novatune_judged")
        result = self.result("novatune_verify_result")["hosts"][self.host]
        # Only the first look may ask for it, so there is never a third round.
        may_repeat = not before and result["status"] != "in-sync"
        if may_repeat and passage.starts_over(self.fleet[self.host]):
            return {"passed": False, "again": True}
        deadline = before.get("deadline", time.time() + patience)
        passed = passage.judge(result, last_try=time.time() >= deadline)
        time.sleep(0 if passed else patience / _MOST_LOOKS)
        return {"passed": passed, "again": False, "deadline": deadline}
