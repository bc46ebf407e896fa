"""The steps of a rollout that run once: ask for consent, schedule, and take a batch."""

from dataclasses import replace
from typing import Any, ClassVar

from ..plugin_utils.base.findings import Finding, Findings
from ..plugin_utils.destinations.members import Member
from ..plugin_utils.destinations.room import Rooms
from ..plugin_utils.destinations.roster import Fleet, namesakes, take_roll
from ..plugin_utils.glue.config_host import STOP_FILE
from ..plugin_utils.glue.rollout_action import RolloutAction
from ..plugin_utils.verbs.rollout import drain, schedule, settings, steps
from ..plugin_utils.verbs.rollout.schedule import Candidate
from ..plugin_utils.verbs.rollout.settings import CONSENT, Settings

_LOCAL = ("local", "ansible.builtin.local")


class ActionModule(RolloutAction):
    ARGUMENTS: ClassVar[dict[str, dict[str, Any]]] = {
        "step": {"type": "str", "required": True, "choices": ["consent", "schedule", "begin"]},
        "alone": {"type": "bool", "default": False},
    }

    @property
    def places(self) -> dict[str, Any]:
        cloud = self.inventory.fleet_intent.cloud or ""
        return {"cloud": cloud, "stop_file": self.locations.state(STOP_FILE)}

    def take_step(self, arguments: dict[str, Any]) -> dict[str, Any]:
        findings, self._alone = Findings("rollout"), arguments["alone"]
        known = {"consent": self._consent, "schedule": self._schedule, "begin": self._begin}
        result = known[arguments["step"]](findings)
        self.report(findings.items)
        return result

    def _consent(self, findings: Findings) -> dict[str, Any]:
        self.connect()
        self._run_settings(findings)
        if self._alone and len(self.inventory.selected) > 1:
            findings.error(
                "rollout-batch-invalid",
                "The role takes one host at a time. Use the playbook, or `serial: 1`.",
            )
        if not self._consenting(findings):
            words = (
                f"A rollout migrates guests and reboots hosts, and {CONSENT} is true for none of "
                f"these. Set it for them, or pass -e {CONSENT}=true."
            )
            findings.add("warning" if self.check_mode else "error", "rollout-no-consent", words)
        return {}

    def _schedule(self, findings: Findings) -> dict[str, Any]:
        run, found = self._run_settings(findings), findings.items
        hosts = self.inventory.selected_computes
        # A dry run without any consent shows what consent would bring.
        consenting = self._consenting(findings) or set(hosts if self.check_mode else ())
        members, services = self.members(self.inventory.compute_names), self.services
        roster = take_roll(members.values(), services)
        candidates = {h: self._candidate(members[h], h in consenting, found) for h in hosts}
        batches = schedule.schedule(list(candidates.values()), services, run.batch, found)
        if not self._alone:
            schedule.check_lock(
                services,
                [slot.member.service for batch in batches for slot in batch],
                lambda other: other == run.take_over or self.world.is_dead(other),
                found,
            )
        self.show(schedule.table(batches))
        names = [[slot.member.name for slot in batch] for batch in batches]
        if self.check_mode and names:
            rooms = Rooms(self.world.nova, Fleet(roster, lambda _: members), run.memory_ratio)
            self._foresee([[candidates[name] for name in batch] for batch in names], rooms)
        taken = [] if self.check_mode else names
        order = [name for batch in taken for name in batch]
        notes = {
            "order": order,
            "roster": roster,
            "namesakes": namesakes(members.values()),
            "intent": self.inventory.intent_digest(),
            "speakers": self.inventory.speakers(),
            "cpu_pools": self.cpu_pools,
            "shared_writers": schedule.shared_writers(batches, len(members)),
        }
        return {
            "changed": self.check_mode and bool(names),
            "hosts": order,
            "sizes": [len(batch) for batch in taken],
            # Ansible would go through a structure of this size for each task.
            "notes": self.pack(notes),
        }

    def _foresee(self, batches: list[list[Candidate]], rooms: Rooms) -> None:
        """Only warnings, since room comes and goes with the batches before."""
        nova = self.world.nova
        found: list[Finding] = []
        for batch in batches:
            drain.check(nova, [(c.member, c.settings) for c in batch], rooms, found)
        self.report(replace(finding, severity="warning") for finding in found)

    def _begin(self, findings: Findings) -> dict[str, Any]:
        hosts = self.inventory.selected_computes
        self.fleet.members(self.fleet.near(hosts))
        batch = [(self.fleet[h], self.settings_of(h, Findings(h, findings.items))) for h in hosts]
        self.stop_on_errors(findings)
        notes = self.inventory.schedule
        order = notes["order"]
        queued = order[max(map(order.index, hosts)) + 1 :]
        if not self.result("__novatune_batch"):
            self.show([f"Host {len(order) - len(queued)} of {len(order)}: {', '.join(hosts)}"])
        try:
            tickets = steps.begin(self.world, batch, self.fleet, queued, findings.items)
        except drain.UnseenError as error:
            findings.items.clear()
            return {"unseen": error.names}
        shared = not {*notes["shared_writers"], *self.inventory.scheduler_names}.isdisjoint(hosts)
        return {"changed": True, "tickets": tickets, "unseen": [], "shared": shared, **self.places}

    def _run_settings(self, findings: Findings) -> Settings:
        self.own_variables(settings.PREFIX, settings.RUN_KEYS, findings, settings.CONVERTERS)
        return self.settings_of(self.host, Findings(self.host, findings.items))

    def _consenting(self, findings: Findings) -> set[str]:
        inventory = self.inventory
        return {
            host
            for host in inventory.selected_computes
            if settings.consents(inventory.hosts[host].settings, Findings(host, findings.items))
        }

    def _candidate(self, member: Member, consent: bool, found: list[Finding]) -> Candidate:
        host = member.name
        trial, unreachable = self.inventory.registered(host, "__novatune_trial"), None
        if not self.inventory.surveyed_live([host]):
            unreachable = "novatune_sysroot is set for it, so only a copy of it is known"
        elif host == self.locations.config_host:
            unreachable = "It is the config host, so its reboot would end the run"
        elif self.inventory.hosts[host].variables.get("ansible_connection") in _LOCAL:
            unreachable = "It is the controller, so its reboot would end the run"
        no_trial = None if trial.get("possible") else trial.get("reason") or trial.get("msg")
        own = self.settings_of(host, Findings(host, found))
        return Candidate(member, own, consent, no_trial, unreachable)
