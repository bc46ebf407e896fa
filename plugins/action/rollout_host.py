"""The steps of a rollout that each host takes for itself."""

from __future__ import annotations

import time
from functools import cached_property
from typing import Any, ClassVar

from ansible.utils.display import Display

from ..plugin_utils.base.findings import Finding, Findings
from ..plugin_utils.glue.rollout_action import RolloutAction
from ..plugin_utils.verbs.rollout import cpusets
from ..plugin_utils.verbs.rollout.steps import Passage, Ticket

_WRITERS = ("__novatune_nova_compute", "__novatune_nova_scheduler", "__novatune_prometheus_rules")
_MOST_LOOKS = 10


class ActionModule(RolloutAction):
    ARGUMENTS: ClassVar[dict[str, dict[str, Any]]] = {"step": {"type": "str", "required": True}}

    def take_step(self, arguments: dict[str, Any]) -> dict[str, Any] | None:
        """The role's tasks name the methods below."""
        result: dict[str, Any] | None = getattr(self, f"_{arguments['step']}")()
        return result

    @cached_property
    def _passage(self) -> Passage:
        findings = Findings(self.host)
        settings = self.settings_of(self.host, findings)
        self.stop_on_errors(findings)
        ticket = Ticket(**self.result("__novatune_batch")["tickets"][self.host])
        return Passage(self.world, self.host, ticket, settings)

    def _before(self) -> None:
        self._passage.before()

    def _drain(self) -> dict[str, Any]:
        return {"changed": True, **self._passage.drain(self.fleet)._asdict()}

    def _compare(self) -> None:
        found: list[Finding] = []
        for host, moved in self.result("__novatune_drained")["floaters"].items():
            member = self.fleet[host]
            cpusets.compare_after(moved, member.census, member.offer, Findings(host, found))
        self.report(found)

    def _confirm(self) -> dict[str, Any]:
        self._passage.confirm(self.fleet[self.host])
        return {"trial": self._passage.trial_wanted}

    def _prepare(self) -> dict[str, Any]:
        boot = self._passage.prepare_boot(
            new_args=self.result("novatune_kernel_cmdline_result")["reboot_required"],
            pending=self.result("novatune_nested_kvm_result")["pending"],
            trial=self.result("__novatune_trial"),
        )
        settings = self._passage.settings
        return boot._asdict() | {"timeout": int(settings.reboot_timeout.total_seconds())}

    def _booted(self) -> None:
        self._passage.booted(self.result("__novatune_trial")["phase"])

    def _deploy(self) -> dict[str, Any]:
        refusals = (self.result(name)["refusals"].get(self.host) for name in _WRITERS)
        self._passage.configured(next(filter(None, refusals), None))
        self._passage.deploy()
        return {"changed": True}

    def _judge(self) -> dict[str, Any]:
        patience = self._passage.settings.verify_timeout.total_seconds()
        deadline = self.result("__novatune_judged").get("deadline", time.time() + patience)
        result = self.result("novatune_verify_result")["hosts"][self.host]
        passed = self._passage.judge(result, last_try=time.time() >= deadline)
        time.sleep(0 if passed else patience / _MOST_LOOKS)
        return {"passed": passed, "deadline": deadline}

    def _after(self) -> dict[str, Any]:
        self._passage.after()
        return {"changed": True}

    def _fail(self) -> dict[str, Any]:
        why = str(self.result("ansible_failed_result").get("msg") or "A task failed.")
        words = self._passage.fail(why.removeprefix(f"{self.host}: "))
        Display().display(f"{self.host}: STOPPED. {words}", color="red")
        return {"changed": True}
