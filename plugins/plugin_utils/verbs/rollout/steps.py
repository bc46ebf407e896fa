"""One host's way through a rollout. Between these steps, the role runs the tasks on the host."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from ....module_utils.api import ApiError
from ....module_utils.host import HostError
from ...base.findings import Finding, Findings
from ...cloud import mark
from ...cloud.mark import STEPS, Mark
from ...cloud.nova import Service
from ...destinations.members import Member
from ...destinations.room import Rooms
from ...destinations.roster import Fleet
from ...knobs.cpus.polling import POLLING
from . import commands, drain, schedule
from .ceph import Ceph
from .settings import Settings
from .world import World


@dataclass(frozen=True)
class Ticket:
    """What the later steps need to know of a host, so that they need not plan."""

    service: str
    steps: Sequence[str]
    ceph: bool = False
    osds: bool = False


class Drained(NamedTuple):
    floaters: Mapping[str, Sequence[str]]
    """The unpinned guests that have moved, by their new host."""
    survey: Sequence[str]
    """The hosts that have got guests, or must be seen before they do."""
    done: bool


class Boot(NamedTuple):
    reboot: bool
    arm: bool


def begin(
    world: World,
    batch: Sequence[tuple[Member, Settings]],
    fleet: Fleet,
    queued: Collection[str],
    found: list[Finding],
) -> dict[str, dict[str, Any]]:
    """Disable all of the hosts and return their tickets, or none and report why.

    `queued` are the hosts of the later batches. Raises UnseenError before it changes anything.
    """
    world.stop_if_asked()
    nova = world.nova
    services = nova.services()
    ours = [member.service for member, _ in batch]
    taken = {*ours, *(fleet.roster[name].service for name in queued)}

    def is_over(run: str) -> bool:
        return run in (world.run, batch[0][1].take_over) or world.is_dead(run)

    schedule.check_lock(services, taken, is_over, found)
    marks = {m.name: _first_mark(world, m, services, Findings(m.name, found)) for m, _ in batch}
    fresh = [(m, s) for m, s in batch if (svc := services.get(m.service or "")) and svc.enabled]
    if fresh and not Findings("", found).errors:
        _check_fresh(world, fresh, fleet, found)
    if not Findings("", found).errors:
        _try_commands(world, batch, found)
    if Findings("", found).errors:
        return {}

    # The checks take time, and Nova has no compare-and-set. So look before and after writing.
    now = nova.services()
    schedule.check_lock(now, taken, is_over, found)
    for member, _ in batch:
        host = member.service or ""
        if now.get(host) != services[host]:
            Findings(member.name, found).error("rollout-host-taken", _taken(now.get(host)))
    if Findings("", found).errors:
        return {}
    for member, _ in batch:
        nova.disable(services[member.service or ""], marks[member.name].reason)
    now = nova.services()
    schedule.check_lock(now, taken, is_over, found)
    if Findings("", found).errors:
        for member, _ in fresh:
            if (service := now[member.service or ""]).reason == marks[member.name].reason:
                nova.enable(service)
        return {}

    tickets = {}
    for member, _ in batch:
        step = marks[member.name].step
        world.say(member.name, f"disabled; next is {step}")
        steps = [s for s in STEPS[STEPS.index(step) :] if s != "reboot"]
        tickets[member.name] = asdict(_ticket(member, steps))
    return tickets


def _first_mark(
    world: World, member: Member, services: Mapping[str, Service], findings: Findings
) -> Mark:
    service = services.get(member.service or "")
    left = mark.on(service)
    if not service or not (service.enabled or left):
        findings.error("rollout-host-taken", _taken(service))
    if member.refusal:
        findings.error(
            "rollout-host-refused",
            "The host's plan is refused. Mend the error that follows, or leave the host out with "
            f"--limit. {member.refusal}",
        )
    if not left:
        return Mark(STEPS[0], world.run, member.digest)
    return Mark(left.resumes_at(member.digest), world.run, member.digest, left.noout)


def _check_fresh(
    world: World,
    batch: Sequence[tuple[Member, Settings]],
    fleet: Fleet,
    found: list[Finding],
) -> None:
    for member, settings in batch:
        ceph = Passage(world, member.name, _ticket(member, ()), settings).ceph
        try:
            if ceph and member.takes == "reboot":
                ceph.wait_until_stoppable()
            elif ceph:
                ceph.wait_until_whole()
        except HostError as error:
            Findings(member.name, found).error(error.code, str(error))
        world.say(member.name, "checking that its guests can move")
    batch = [(drain.await_calm(world, member), settings) for member, settings in batch]
    ratio = min(settings.memory_ratio for _, settings in batch)
    if not Findings("", found).errors:
        drain.check(world.nova, batch, Rooms(world.nova, fleet, ratio), found, world.now())


def _try_commands(
    world: World, batch: Sequence[tuple[Member, Settings]], found: list[Finding]
) -> None:
    for member, settings in batch:
        try:
            commands.Commands(world, member.name, member.service or "", settings).rehearse()
        except HostError as error:
            Findings(member.name, found).error(error.code, str(error))
    world.stop_if_asked()


def _ticket(member: Member, steps: Sequence[str]) -> Ticket:
    return Ticket(member.service or "", steps, "ceph" in member.roles, member.osds)


def _taken(service: Service | None) -> str:
    if not service:
        return (
            "Nova no longer lists its compute service. Check with `openstack compute service "
            "list` whether it was deleted or renamed."
        )
    state = "enabled" if service.enabled else f"disabled ({service.reason or 'no reason'})"
    return (
        f"Someone else has changed the host's compute service, which is now {state}. The rollout "
        "leaves it so. Ask them before you run it again."
    )


@dataclass
class Passage:
    """Each step first makes sure that the host is still ours, and may be taken again."""

    world: World
    host: str
    ticket: Ticket
    settings: Settings

    @cached_property
    def ceph(self) -> Ceph | None:
        names = (self.host, self.ticket.service)
        ceph = Ceph(self.world, self.host, names, self.settings, self.ticket.osds)
        return ceph if self.ticket.ceph else None

    @property
    def trial_wanted(self) -> str:
        """As the module kernel_cmdline takes it."""
        return "if_possible" if self.settings.allow_no_trial else "required"

    def before(self) -> None:
        self._hold()
        self._commands.run("before")
        self._enter("drain")

    def drain(self, fleet: Fleet) -> Drained:
        work = drain.Drain(self.world, fleet[self.host], self.settings, fleet, self._hold)
        unseen: Sequence[str] = ()
        try:
            work.run()
            self._enter("tune")
        except drain.UnseenError as error:
            unseen = error.names
        return Drained(work.floaters, sorted({*work.floaters, *work.filled, *unseen}), not unseen)

    def confirm(self, member: Member) -> None:
        self._hold()
        self.world.stop_if_asked()
        drain.confirm_empty(self.world.nova, self.ticket.service, member.census)
        if member.refusal:
            raise HostError("rollout-host-refused", member.refusal)
        self.world.say(self.host, "tune: empty in Nova and in libvirt")

    def prepare_boot(self, *, new_args: bool, pending: bool, trial: Mapping[str, Any]) -> Boot:
        """`pending` is whatever else waits for a reboot. `trial` is what the probe said."""
        # A run that died during the reboot has not seen how the trial ended.
        if trial["phase"] == "fell-back":
            raise _fell_back()
        # An earlier run may have armed it for a change that has since been taken back.
        new_args = new_args or trial["phase"] == "armed"
        if not (new_args or pending):
            return Boot(reboot=False, arm=False)
        self._hold()
        self.world.stop_if_asked()
        arm = new_args and trial["possible"]
        if new_args and not arm and not self.settings.allow_no_trial:
            raise HostError("rollout-no-consent", schedule.without_trial(trial["reason"]))
        if self.ceph:
            self.ceph.wait_until_stoppable()
            if self.ceph.lacks_noout():
                self._write(noout=True)
                self.ceph.set_noout(True)
        drain.confirm_empty(self.world.nova, self.ticket.service)
        self._enter("reboot")
        return Boot(reboot=True, arm=arm)

    def booted(self, phase: str | None) -> None:
        if phase in ("fell-back", "armed"):
            raise _fell_back()
        self._enter("configure")

    def configured(self, refusal: str | None) -> None:
        if refusal:
            raise HostError("rollout-host-refused", refusal)
        self._enter("deploy")

    def deploy(self) -> None:
        self._hold()
        self.world.stop_if_asked()
        self._commands.run("deploy")
        self._enter("verify")

    def starts_over(self, member: Member) -> bool:
        """A model may have waited for libvirt, and a flag leaves KVM only after a deploy."""
        if member.cpu_unfinished:
            self.world.say(self.host, "the guests' CPU takes a second round")
            self._enter("tune")
        return member.cpu_unfinished

    def judge(self, result: Mapping[str, Any], *, last_try: bool) -> bool:
        """Return whether the host has passed. Nova takes a while to report after a restart."""
        service, _ = self._hold()
        differing = {
            check["name"]: "{name} is {status} (planned {planned}, live {live})".format_map(check)
            for check in result["checks"]
            if check["status"] != "in-sync"
        }
        # Only the operator can move the switch's threads.
        problems = [text for name, text in differing.items() if name not in POLLING.checks]
        if result["status"] != "in-sync" and not differing:
            problems.append(f"the host is {result['status']}")
        if not service.up:
            problems.append("its nova-compute is down")
        if not problems:
            for text in differing.values():
                self.world.say(self.host, f"warning: {text}; plan says how to set the mask")
            self._enter("after")
        elif last_try:
            raise HostError("verify-failed", f"It is not as planned: {'; '.join(problems)}.")
        else:
            self.world.say(self.host, f"verify: {'; '.join(problems)}; will look again")
        return not problems

    def after(self) -> None:
        _, held = self._hold()
        if self.ceph:
            # While noout holds, an OSD that has not come back stays in, and so is waited for.
            self.ceph.wait_until_clean()
            if held.noout:
                self.ceph.set_noout(False)
                self._write(noout=False)
        self._commands.run("after")
        self.world.nova.enable(self._hold()[0])
        self.world.say(self.host, "enabled")

    def fail(self, why: str) -> str:
        """Leave the cause in Nova, and return what the operator has to know."""
        try:
            held = self._write(failure=why)
        except (HostError, ApiError):
            return why
        noout = " Ceph's noout stays set for it." if held.noout else ""
        return f"{why} It stays disabled.{noout} Run the rollout again to resume."

    @property
    def _commands(self) -> commands.Commands:
        return commands.Commands(self.world, self.host, self.ticket.service, self.settings)

    def _enter(self, step: str) -> None:
        self._write(step=step)
        self.world.say(self.host, step)

    def _write(self, **changes: Any) -> Mark:
        service, held = self._hold()
        held = replace(held, **changes)
        self.world.nova.disable(service, held.reason)
        return held

    def _hold(self) -> tuple[Service, Mark]:
        service = self.world.nova.services(self.ticket.service).get(self.ticket.service)
        held = mark.on(service)
        if not service or not held or held.run != self.world.run:
            raise HostError("rollout-host-taken", _taken(service))
        return service, held


def _fell_back() -> HostError:
    return HostError(
        "trial-fell-back",
        "It came back on its old kernel arguments, so the new ones did not boot. See its console "
        "log, and change the variables.",
    )
