"""Read the fleet out of Ansible's variables."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from ansible.errors import AnsibleActionFail

from ...module_utils.file_batch import unpack
from ..base.findings import Findings
from ..host.context import PoolChoice
from ..planner.inputs import InventoryHost
from ..planner.intent import CONSENTS, LOCATIONS, check_names, is_setting
from ..variables.fleet import VARIABLES, FleetIntent, parse_fleet_intent
from ..variables.yaml_traps import Traps
from ..verbs.verify.settings import PREFIX as VERIFY_PREFIX
from . import internals
from .rendering import native, rendered_settings, variable_files
from .secrets import MASK

COMPUTE_GROUP = "compute"
SCHEDULER_GROUP = "nova-scheduler"
API_GROUP = "nova-api"

_LIVE = (None, "", "/")


class Inventory:
    def __init__(self, task_vars: Mapping[str, Any], also: Iterable[str] = ()) -> None:
        """Within a rollout's batch, only its hosts are planned, and those that are named `also`."""
        self._task_vars, self._also = task_vars, also
        self._hostvars = task_vars["hostvars"]
        groups = task_vars["groups"]
        self.all_names: list[str] = native(groups["all"])
        self.compute_names: list[str] = native(groups.get(COMPUTE_GROUP, []))
        self.scheduler_names: list[str] = native(groups.get(SCHEDULER_GROUP, []))
        self.api_names: list[str] = native(groups.get(API_GROUP, [])) or self.scheduler_names
        self.sources: list[str] = native(task_vars["ansible_inventory_sources"])
        self.selected: list[str] = native(task_vars["ansible_play_batch"])
        """The hosts that this task speaks for: within --limit, and not failed."""

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        """The hosts of each group."""
        groups: dict[str, list[str]] = native(self._task_vars["groups"])
        return groups

    @cached_property
    def schedule(self) -> dict[str, Any]:
        """What the rollout has noted for its batches."""
        return dict(unpack(native(self._task_vars["__novatune_schedule"]["notes"])))

    @cached_property
    def planned_names(self) -> list[str]:
        """The compute hosts to plan. What a scheduler or an API needs depends on all of them."""
        is_controller = self.selected_schedulers or set(self.selected).intersection(self.api_names)
        if not self._task_vars.get("__novatune_in_batch") or is_controller:
            return self.compute_names
        notes, asked = self.schedule, {*self.selected, *self._also, *self.scheduler_names}
        namesakes = (other for name in asked for other in notes["namesakes"].get(name, ()))
        wanted = {*asked, *namesakes, *notes["speakers"]}
        return [name for name in self.compute_names if name in wanted]

    @property
    def cpu_pools(self) -> dict[str, PoolChoice] | None:
        """Within a rollout's batch, the CPU models that the schedule has chosen from all hosts."""
        if not self._task_vars.get("__novatune_in_batch"):
            return None
        return {key: PoolChoice(*choice) for key, choice in self.schedule["cpu_pools"].items()}

    @property
    def is_whole(self) -> bool:
        return len(self.planned_names) == len(self.compute_names)

    def speakers(self) -> list[str]:
        """Name a few hosts that between them say all that any host says for the whole cloud."""
        shared = {*LOCATIONS, *(variable.name for variable in VARIABLES)} - {"novatune_sysroot"}
        first: dict[str, str] = {}
        for name, host in self.hosts.items():
            said = [(key, value) for key, value in host.settings.items() if key in shared]
            said += [(k, v) for k, v in host.variables.items() if str(k).startswith(VERIFY_PREFIX)]
            first.setdefault(repr([said, host.variables.get("inventory_dir")]), name)
        return list(first.values())

    @cached_property
    def selected_computes(self) -> list[str]:
        return sorted(set(self.selected).intersection(self.compute_names))

    @cached_property
    def selected_schedulers(self) -> list[str]:
        return sorted(set(self.selected).intersection(self.scheduler_names))

    @cached_property
    def selected_members(self) -> list[str]:
        return sorted({*self.selected_computes, *self.selected_schedulers})

    @cached_property
    def fleet_intent(self) -> FleetIntent:
        """Only to know what to fetch: the planner reports what is wrong with it."""
        settings = {name: host.settings for name, host in self.hosts.items()}
        return parse_fleet_intent(settings, Findings(""))

    @cached_property
    def folder(self) -> str | None:
        """The folder of the inventory file that has the schedulers, or else the compute hosts."""
        names = self.scheduler_names or self.planned_names
        folders = {self.hosts[name].variables.get("inventory_dir") for name in names}
        return native(folders.pop()) if len(folders) == 1 else None

    @cached_property
    def public_names(self) -> frozenset[str]:
        """Ansible shows these in any case."""
        return frozenset((*self.all_names, *native(list(self._task_vars["groups"]))))

    def intent_digest(self) -> str:
        """Others can read it, so no secret goes into it."""
        if not self.is_whole:
            return str(self.schedule["intent"])
        intent = {
            name: {k: v for k, v in host.settings.items() if k not in (*LOCATIONS, *CONSENTS)}
            for name, host in sorted(self.hosts.items())
        }
        text = json.dumps(
            [(h, sorted(MASK.within(s).items())) for h, s in intent.items()], default=repr
        )
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def written(self, host: str) -> Mapping[str, Any]:
        return internals.written(self._hostvars, host)

    def groups_of(self, host: str) -> list[str]:
        return [native(group.name) for group in internals.groups(self._hostvars, host)]

    def inherited(self, host: str, names: Iterable[str]) -> dict[str, object]:
        variables = internals.inherited(self._hostvars, host)
        return {name: native(variables.get(name)) for name in names}

    @cached_property
    def hosts(self) -> dict[str, InventoryHost]:
        names = dict.fromkeys((*self.planned_names, *self.scheduler_names))
        written = {name: self.written(name) for name in names}
        traps = self.traps(written.values())
        hosts = {}
        for name, settings in rendered_settings(self._hostvars, written, self.public_names):
            groups = self.groups_of(name) if traps else ()
            checked = {k: traps.checked(k, value, name, groups) for k, value in settings.items()}
            hosts[name] = InventoryHost(name, checked, written[name])
        return hosts

    def traps(self, written: Iterable[Mapping[str, Any]]) -> Traps:
        """Ansible has loaded a host's files only once it was asked for these, its variables."""
        inventories = filter(None, (variables.get("inventory_file") for variables in written))
        return Traps(variable_files([*inventories, *internals.loaded_files(self._hostvars)]))

    def surveyed_live(self, hosts: Iterable[str]) -> list[str]:
        name = "novatune_sysroot"
        if name in self.set_on_the_play(()) and self._task_vars[name] not in _LIVE:
            return []
        settings = {
            h: self.hosts[h].settings if h in self.hosts else self.written(h) for h in hosts
        }
        return [host for host in settings if settings[host].get(name) in _LIVE]

    def registered(self, host: str, variable: str) -> dict[str, Any]:
        result: dict[str, Any] = native(self.written(host).get(variable, {}))
        return result

    def set_on_the_play(self, play_variables: Iterable[str]) -> list[str]:
        """Name the settings that this task sees and `hostvars` does not."""
        inventory = self.written(self._task_vars["inventory_hostname"])
        return [
            name
            for name in self._task_vars
            if is_setting(name)
            and (
                name not in inventory
                or inventory[name] != self._task_vars[name]
                or (name in play_variables and name not in LOCATIONS)
            )
        ]


def refuse_intent_on_the_play(names: Iterable[str]) -> None:
    misplaced = [name for name in names if name not in LOCATIONS]
    if misplaced:
        findings = Findings("the play")
        check_names(misplaced, findings)
        raise AnsibleActionFail(
            f"{', '.join(misplaced)}: set on a play, role or task, where the planner cannot see it "
            "for the other hosts. Move it to group_vars or host_vars, or pass it with -e. "
            + " ".join(finding.text for finding in findings.items)
        )
