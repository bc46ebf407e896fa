"""Name the hosts that a rebalance must survey first, or make its moves."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, ClassVar

from ansible.errors import AnsibleActionFail

from ..plugin_utils.base.findings import Findings
from ..plugin_utils.cloud import ApiError
from ..plugin_utils.glue import prometheus, runs
from ..plugin_utils.glue.rollout_action import RolloutAction
from ..plugin_utils.verbs.rebalance import metrics, report, settings
from ..plugin_utils.verbs.rebalance.run import Run, StopError, World
from ..plugin_utils.verbs.rebalance.settings import CONSENT, PREFIX, Settings
from ..plugin_utils.verbs.verify import settings as verify

_MOST_FIRST_SURVEYS = 20


class ActionModule(RolloutAction):
    ARGUMENTS: ClassVar[dict[str, dict[str, Any]]] = {
        "step": {"type": "str", "required": True, "choices": ["look", "move"]}
    }
    # It changes nothing that another run plans, and so must never stop one.
    TAKES_TURN = False

    @property
    def places(self) -> dict[str, Any]:
        return {"cloud": self.inventory.fleet_intent.cloud or "", "stop_file": ""}

    @property
    def subject(self) -> str:
        return "rebalance"

    def take_step(self, arguments: dict[str, Any]) -> dict[str, Any]:
        findings = Findings("rebalance")
        wanted, consenting = self._settings(findings), self._consenting(findings)
        self.report(findings.items)
        # A dry run has not saved what it has just surveyed.
        results = self.result("__novatune_destinations").get("results", ())
        self.surveyed = {result["item"]: result for result in results}
        has_consent = not consenting.isdisjoint(self.inventory.selected_computes)
        # Without any consent, it shows what consent would bring.
        consenting = consenting if has_consent else set(self.inventory.compute_names)
        is_first = arguments["step"] == "look"
        is_dry = is_first or self.check_mode or not has_consent
        # The ids of its services tell a cloud from another, under whatever name it is reached.
        cloud = min((service.id for service in self.services.values()), default="")
        with runs.alone(f"rebalance {cloud}", keep_out=not is_dry) as is_alone:
            if rival := self._rival() if is_alone else "Another rebalance is running here.":
                self.show([report.stopped(rival)])
                return {"done": True, "survey": []}
            run = self._read(wanted, consenting)
            if is_first:
                hosts = self._to_survey(run)
                if hosts or run.hot():
                    return {"done": False, "survey": hosts}
            self._move(run, is_dry)
        if run.made and not has_consent:
            self.show([f"Nothing was moved. Set {CONSENT} to true to have these moves made."])
        ends = {host for move in run.made for host in (move.source, move.destination)}
        survey = [] if is_dry else sorted(ends)
        return {"changed": has_consent and bool(run.made), "done": True, "survey": survey}

    def _settings(self, findings: Findings) -> Settings:
        variables = self.own_variables(PREFIX, settings.CONVERTERS, findings)
        own = settings.parse(variables, findings)
        if own.prometheus_url or findings.errors:
            return own
        # All or none, so that a password goes only to the server that it was given for.
        keys = [key for key in verify.CONVERTERS if key in settings.CONVERTERS]
        theirs = verify.parse(self.rendered(verify.PREFIX + key for key in keys), findings)
        if not theirs.prometheus_url and not findings.errors:
            findings.error(
                "variable-invalid",
                f"Neither {PREFIX}prometheus_url nor {verify.PREFIX}prometheus_url is set, so the "
                "load cannot be read. Set one, such as https://api-int.example.org:9091.",
            )
        return replace(own, **{key: getattr(theirs, key) for key in keys})

    def _consenting(self, findings: Findings) -> set[str]:
        hosts = self.inventory.hosts
        return {
            name
            for name in self.inventory.compute_names
            if settings.consents(hosts[name].settings, Findings(name, findings.items))
        }

    def _rival(self) -> str | None:
        """Between two batches, a rollout has no mark in Nova."""
        working = runs.others_here(self.connect().runs())
        return f"A rollout or another change is running: {working[0]}." if working else None

    def _read(self, wanted: Settings, consenting: set[str]) -> Run:
        members, world = self.members(self.inventory.compute_names), self.world
        try:
            answer = prometheus.ask(self.call, wanted, metrics.queries(members.values(), wanted))
        except ApiError as error:
            raise AnsibleActionFail(
                f"No guest is moved, since Prometheus at {wanted.prometheus_url} cannot be read: "
                f"{str(error).rstrip('.')}. Check that server, and the variables for its URL and "
                "password. [load-unknown]"
            ) from None
        return Run(
            World(
                world.nova,
                lambda: datetime.now(UTC),
                world.polls,
                world.say,
                world.is_dead,
                world.run,
            ),
            members,
            metrics.read(members.values(), answer["values"], wanted),
            wanted,
            set(self.inventory.selected_computes),
            consenting,
        )

    def _to_survey(self, run: Run) -> list[str]:
        new = [name for name, m in run.members.items() if not m.offer and run.serves(name)]
        try:
            return sorted({*run.to_survey(), *new[:_MOST_FIRST_SURVEYS]})
        except StopError:
            return []

    def _move(self, run: Run, is_dry: bool) -> None:
        self.report(report.warnings(run))
        stop = None
        try:
            (run.rehearse if is_dry else run.carry_out)()
        except StopError as error:
            stop = str(error)
        finally:
            self.show(report.moves(run, dry=is_dry))
        self.show(report.outcome(run, stop))
