"""The steps of a rollout that each host takes for itself."""

from __future__ import annotations

import time
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, ClassVar

from ansible.utils.display import Display

from ..plugin_utils.findings import Finding, Findings
from ..plugin_utils.glue.rendering import native
from ..plugin_utils.glue.rollout_action import RolloutAction
from ..plugin_utils.rollout import cpusets
from ..plugin_utils.rollout.steps import Passage, Ticket
from ..plugin_utils.surveys import guests

STEPS = (
    "before",
    "drain",
    "compare",
    "confirm",
    "prepare",
    "booted",
    "deploy",
    "judge",
    "after",
    "fail",
)
_WRITERS = ("__novatune_nova_compute", "__novatune_nova_scheduler", "__novatune_prometheus_rules")
_MOST_LOOKS = 10


class ActionModule(RolloutAction):
    ARGUMENTS: ClassVar[dict[str, dict[str, Any]]] = {
        "step": {"type": "str", "required": True, "choices": list(STEPS)}
    }

    def cloud(self) -> str | None:
        return str(self._result("__novatune_batch")["cloud"]) or None

    def take_step(self, step: str) -> dict[str, Any] | None:
        result: dict[str, Any] | None = getattr(self, f"_{step}")()
        return result

    @cached_property
    def _passage(self) -> Passage:
        findings = Findings(self.host)
        settings = self.settings_of(self.host, findings)
        self.stop_on_errors(findings)
        ticket = Ticket(**self._result("__novatune_batch")["tickets"][self.host])
        return Passage(self.world, self.host, ticket, settings)

    def _result(self, name: str) -> dict[str, Any]:
        """Results are never rendered: they hold names that tenants have chosen."""
        result: dict[str, Any] = native(self._variables.get(name, {}))
        return result

    def _before(self) -> None:
        self._passage.before()

    def _drain(self) -> dict[str, Any]:
        return {"changed": True, "floaters": self._passage.drain(self.fleet)}

    def _compare(self) -> None:
        floaters = self._result("__novatune_drained")["floaters"]
        found: list[Finding] = []
        for result in self._result("__novatune_destinations")["results"]:
            host, seen = result["item"], result.get("guests")
            census = guests.load(guests.dump(seen, datetime.now(UTC)) if seen else None)
            cpusets.compare_after(
                floaters[host], census, self.fleet[host].offer, Findings(host, found)
            )
        self.report(found)

    def _confirm(self) -> dict[str, Any]:
        self._passage.confirm(self.fleet[self.host])
        return {"trial": self._passage.trial_wanted}

    def _prepare(self) -> dict[str, Any]:
        boot = self._passage.prepare_boot(
            new_args=self._result("novatune_kernel_cmdline_result")["reboot_required"],
            pending=self._result("novatune_nested_kvm_result")["pending"],
            trial=self._result("__novatune_trial"),
        )
        settings = self._passage.settings
        return boot._asdict() | {"timeout": int(settings.reboot_timeout.total_seconds())}

    def _booted(self) -> None:
        self._passage.booted(self._result("__novatune_trial")["phase"])

    def _deploy(self) -> dict[str, Any]:
        refusals = (self._result(name)["refusals"].get(self.host) for name in _WRITERS)
        self._passage.configured(next(filter(None, refusals), None))
        self._passage.deploy()
        return {"changed": True}

    def _judge(self) -> dict[str, Any]:
        patience = self._passage.settings.verify_timeout.total_seconds()
        deadline = self._result("__novatune_judged").get("deadline", time.time() + patience)
        result = self._result("novatune_verify_result")["hosts"][self.host]
        passed = self._passage.judge(result, last_try=time.time() >= deadline)
        time.sleep(0 if passed else patience / _MOST_LOOKS)
        return {"passed": passed, "deadline": deadline}

    def _after(self) -> dict[str, Any]:
        self._passage.after()
        return {"changed": True}

    def _fail(self) -> dict[str, Any]:
        why = str(self._result("ansible_failed_result").get("msg") or "A task failed.")
        words = self._passage.fail(why.removeprefix(f"{self.host}: "))
        Display().display(f"{self.host}: STOPPED. {words}", color="red")
        return {"changed": True}
