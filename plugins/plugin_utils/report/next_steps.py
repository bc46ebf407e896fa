"""What to run and to commit next, in that order, for the tool in use."""

import posixpath
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ...module_utils.boot import cmdline
from ...module_utils.parameters import OPTIONS
from ..base.catalogue import effect
from ..base.words import some
from ..host.outcome import HostPlan
from ..knobs.order import KNOBS
from ..knobs.storage.knob import STORAGE
from ..planner.locations import Locations
from ..planner.staging import hurts_newcomers, lasting_harms

_MOST_NAMED = 12
_MOST_PATHS = 3
_OPTION_NAMES = frozenset(option.name for option in OPTIONS)
_DISABLE = "First, disable these hosts in Nova until you are done, as new guests could be hurt:"
# These warn of what we have not written, so the files are sound.
_AVERTED = ("change-waits", "cpu-pool-outgrown")


class Written(NamedTuple):
    paths: Sequence[str]
    hosts: Sequence[str]
    """Those whose Nova is concerned."""
    records: bool = False
    """Whether the record of what is staged has changed."""
    controllers: Collection[str] = ()
    """Those of the hosts whose scheduler or API is concerned. They may compute as well."""


@dataclass(frozen=True)
class NextSteps:
    where: Locations
    inventories: Sequence[str]
    hosts: Mapping[str, HostPlan]
    """The compute hosts of this run."""
    is_limited: bool = False
    """Whether the inventory has others."""

    def after_plan(self, due: Written, schedulers: Sequence[str]) -> list[str]:
        """`due` is what `configure` would write."""
        untuned = self._untuned(())
        if due.paths or untuned:
            # Without its schedulers, the run would not bring them the plugin's code.
            hosts = [*due.hosts, *untuned, *schedulers]
            heading = "Next, apply the plan. That run says what to commit, reboot and deploy:"
            return [heading, self._playbook("site", hosts), *self._drains()]
        waiting = [name for name, host in self._sound.items() if _awaits_deploy(host)]
        deploy = [
            "Deploy Nova, so that it runs with the new overlays:",
            self._deploy("nova", waiting, strictly=True),
        ]
        return [*self._first(), *self._reboots(), *(deploy if waiting else ()), *self._drains()]

    def after_configure(self, written: Written, tuned: Collection[str]) -> list[str]:
        """`tuned` are the hosts that this run has tuned already."""
        lines = self._first()
        if untuned := self._untuned(tuned):
            lines += ["Tune the hosts:", self._playbook("tune", untuned)]
        lines += self._reboots()
        if written.paths or written.records:
            lines += self._commit_and_deploy(written)
        if late := [name for name, host in self.hosts.items() if _tunes_last(host)]:
            heading = "Only after Nova is deployed there, tune these hosts, and then reboot them:"
            lines += [heading, self._playbook("site", late)]
        return [*lines, *self._drains()]

    def _untuned(self, tuned: Collection[str]) -> list[str]:
        return [
            name for name, host in self.hosts.items() if name not in tuned and _needs_tune(host)
        ]

    @cached_property
    def _sound(self) -> dict[str, HostPlan]:
        return {name: host for name, host in self.hosts.items() if not _would_stop(host)}

    def _first(self) -> list[str]:
        lines = []
        if unsound := sorted(self.hosts.keys() - self._sound.keys()):
            lines += [
                f"Mend what stops Nova before you deploy or reboot these: {some(unsound, 10)}"
            ]
        # Staging protects the guests that are there. Only this protects those yet to come.
        if exposed := [name for name, host in self._sound.items() if hurts_newcomers(host)]:
            lines += [_DISABLE, f"  {' '.join(exposed)}"]
        return lines

    def _reboots(self) -> list[str]:
        """In words, since a pasted command could take several of Ceph's hosts down at once.

        It comes before the deploy, so that Nova starts on the pages and CPUs that it is told of.
        """
        empty = [
            name
            for name, host in self._sound.items()
            if host.approved and host.census.empty and _takes(host) == "reboot"
        ]
        if not empty:
            return []
        return [f"Reboot these empty hosts, disabled in Nova, before the deploy: {some(empty, 10)}"]

    def _drains(self) -> list[str]:
        busy = {
            name: host
            for name, host in self.hosts.items()
            if not host.census.empty and _takes(host) in ("drain", "reboot")
        }
        lines = []
        if unknown := [name for name, host in busy.items() if host.census.gaps]:
            heading = "Survey the hosts whose guests are unknown, and run this again:"
            lines += [heading, self._playbook("survey", unknown)]
        if known := [name for name, host in busy.items() if not host.census.gaps]:
            heading = "Last, let rollout drain and change the busy hosts. This shows its schedule:"
            lines += [heading, self._playbook("rollout", known, "--check")]
        return lines

    def _commit_and_deploy(self, written: Written) -> list[str]:
        where = self.where
        overlays = [path for path in written.paths if path.startswith(where.overlay(""))]
        host_vars = [path for path in written.paths if path not in overlays]
        paths = written.paths
        if len(paths) > _MOST_PATHS:
            tops = (path.removeprefix(where.overlay("")).split("/")[0] for path in overlays)
            folders = map(where.overlay, dict.fromkeys(tops))
            paths = [*folders, *([where.inventory("host_vars")] if host_vars else [])]
        state = ("survey", *(["staged"] if written.records else []), ".gitignore")
        paths = [*paths, *map(where.state, state)]

        deploys = []
        # The rules go first, so that they have data when the scheduler starts and `verify` asks.
        if any(path.startswith(where.overlay("prometheus/")) for path in overlays):
            deploys.append(self._deploy("prometheus", ()))
        idle = {h for h in written.hosts if _runs_already(self.hosts.get(h))}
        idle.difference_update(written.controllers)
        # Where a deploy would hurt guests, it is left to `rollout`.
        safe = [h for h in written.hosts if h not in idle and not _deploy_hurts(self.hosts.get(h))]
        if safe:
            others = len(safe) < len(written.hosts) or len(self._sound) < len(self.hosts)
            deploys.append(self._deploy("nova", safe, strictly=others))
        spared = f"No deploy is needed where Nova has these values already: {some(sorted(idle))}"
        closing = [*deploys, spared] if idle else deploys

        repository = where.osism_repository
        if not repository:
            commit = ["Next, commit:", *(f"  {path}" for path in paths)]
            return [*commit, *(["Then run:"] if deploys else []), *closing]
        return [
            f"Next, on {where.config_host}. OSISM's next sync discards what is not pushed.",
            _command("cd", repository),
            _command("git", "add", *(posixpath.relpath(path, repository) for path in paths)),
            _command("git", "commit", "-m", "Tune the compute hosts"),
            _command("git", "push"),
            *([_command("osism", "sync", "inventory")] if host_vars else []),
            *closing,
        ]

    def _deploy(self, service: str, hosts: Sequence[str], *, strictly: bool = False) -> str:
        limit = self._limit(hosts, strictly=strictly)
        if self.where.osism_repository:
            return _command("osism", "apply", service, *limit)
        words = ("kolla-ansible", "reconfigure", *self._sources, "--tags", service)
        return _command(*words, *limit)

    def _playbook(self, name: str, hosts: Sequence[str], *options: str) -> str:
        limit = self._limit(hosts)
        if self.where.osism_repository:
            return _command("osism", "apply", f"novatune-{name}", *limit, *options)
        words = ("ansible-playbook", *self._sources, f"novatune.compute.{name}")
        return _command(*words, *limit, *options)

    def _limit(self, hosts: Sequence[str], *, strictly: bool = False) -> list[str]:
        """Under the operator's own --limit, no command reaches further, however long it gets."""
        names = sorted(set(hosts))
        few = strictly or self.is_limited or len(names) <= _MOST_NAMED
        return ["--limit", ",".join(names)] if names and few else []

    @property
    def _sources(self) -> list[str]:
        return [word for source in self.inventories for word in ("-i", source)]


def _takes(host: HostPlan) -> str | None:
    return host.impact.takes if host.impact else None


def _awaits_deploy(host: HostPlan) -> bool:
    if not host.approved or not host.impact:
        return False
    if host.impact.takes == "reboot" and host.census.empty:
        return any(change.name in _OPTION_NAMES for change in host.impact.changes)
    return host.impact.takes == "restart"


def _tunes_last(host: HostPlan) -> bool:
    return host.waits == "tune" and not host.staged


def _needs_tune(host: HostPlan) -> bool:
    tuning = host.approved_for("tune")
    if not tuning:
        return False
    kernel = tuning.survey.kernel
    # Where the operator's own arguments say the same, there is no reboot and nothing to tune.
    args = (arg for arg in tuning.kernel_args if not kernel.is_settled(arg))
    wanted = {cmdline.masked(arg, kernel.looked_for) for arg in args}
    if _takes(host) == "reboot" and wanted != set(kernel.own_boot_args):
        return True
    # What is left of a change of storage, once it may be written, is Kolla's to do.
    knobs = (knob for knob in KNOBS if knob is not STORAGE)
    return any(knob.changes(knob.of(tuning), tuning.survey) for knob in knobs)


def _runs_already(host: HostPlan | None) -> bool:
    """Whether the new block only repeats the deployed nova.conf, as it does after `adopt`."""
    if not (host and host.tuning and host.written and host.planned) or _takes(host) != "nothing":
        return False
    volume = STORAGE.of(host.tuning).edit
    return (
        host.tuning.survey.deployed is not None
        # A template that our block no longer hides may give anything.
        and host.planned.unknown <= host.written.unknown
        and not (volume and volume.after != volume.before)
    )


def _deploy_hurts(host: HostPlan | None) -> bool:
    return bool(host and (_would_stop(host) or (_takes(host) != "restart" and lasting_harms(host))))


def _would_stop(host: HostPlan) -> bool:
    """Whether the audit has found that the operator's own files stop Nova or the boot."""
    codes = (found.code for found in host.findings.items if found.severity == "warning")
    return any(effect(code) == "stops Nova" and code not in _AVERTED for code in codes)


def _command(*words: str) -> str:
    return f"  {shlex.join(words)}"
