"""Read the fleet out of Ansible's variables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.inventory.helpers import get_group_vars, sort_groups
from ansible.vars.plugins import get_vars_from_inventory_sources

from ..base.findings import Findings
from ..planner.inputs import InventoryHost
from ..variables import parser
from ..variables.model import FleetIntent
from ..variables.yaml_traps import Traps
from .rendering import SettingsRenderer, native, variable_files

COMPUTE_GROUP = "compute"
SCHEDULER_GROUP = "nova-scheduler"

_LIVE = (None, "", "/")


class Inventory:
    def __init__(self, task_vars: Mapping[str, Any]) -> None:
        self._task_vars = task_vars
        self._hostvars = task_vars["hostvars"]
        groups = task_vars["groups"]
        self.all_names: list[str] = native(groups["all"])
        self.compute_names: list[str] = native(groups.get(COMPUTE_GROUP, []))
        self.scheduler_names: list[str] = native(groups.get(SCHEDULER_GROUP, []))
        self.sources: list[str] = native(task_vars["ansible_inventory_sources"])
        self.selected: list[str] = native(task_vars["ansible_play_batch"])
        """The hosts that this task speaks for: within --limit, and not failed."""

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
        return parser.parse_fleet_intent(settings, Findings(""))

    @cached_property
    def folder(self) -> str | None:
        """The folder of the inventory file that has the schedulers, or else the compute hosts."""
        names = self.scheduler_names or self.compute_names
        folders = {self.hosts[name].variables.get("inventory_dir") for name in names}
        return native(folders.pop()) if len(folders) == 1 else None

    def groups_of(self, host_name: str) -> list[str]:
        """In the order in which Ansible reads their variables."""
        groups = self._hostvars._inventory.get_host(host_name).get_groups()
        return [native(group.name) for group in sort_groups(groups)]

    def inherited(self, host_name: str, names: Iterable[str]) -> dict[str, object]:
        """Return variables as a host would have them without the files in host_vars."""
        inventory = self._hostvars._inventory
        host = inventory.get_host(host_name)
        groups = sort_groups(host.get_groups())
        from_files = get_vars_from_inventory_sources(
            self._hostvars._loader, inventory._sources, groups, "task"
        )
        variables = {**get_group_vars(groups), **from_files, **host.vars}
        return {name: native(variables.get(name)) for name in names}

    @cached_property
    def hosts(self) -> dict[str, InventoryHost]:
        names = dict.fromkeys((*self.compute_names, *self.scheduler_names))
        written = {name: self._hostvars.raw_get(name) for name in names}
        traps = self.traps(written.values())
        renderer, hosts = SettingsRenderer(self._hostvars), {}
        for name, variables in written.items():
            settings = renderer.settings(name, variables)
            checked = {key: traps.checked(key, value) for key, value in settings.items()}
            hosts[name] = InventoryHost(name, checked, variables)
        return hosts

    def traps(self, written: Iterable[Mapping[str, Any]]) -> Traps:
        """Ansible has loaded a host's files only once it was asked for these, its variables."""
        inventories = filter(None, (variables.get("inventory_file") for variables in written))
        return Traps(variable_files(self._hostvars._loader, inventories))

    def surveyed_live(self, hosts: Iterable[str]) -> list[str]:
        name = "novatune_sysroot"
        if name in self.set_on_the_play(()) and self._task_vars[name] not in _LIVE:
            return []
        return [host for host in hosts if self.hosts[host].settings.get(name) in _LIVE]

    def registered(self, host: str, variable: str) -> dict[str, Any]:
        result: dict[str, Any] = native(self._hostvars.raw_get(host).get(variable, {}))
        return result

    def set_on_the_play(self, play_variables: Iterable[str]) -> list[str]:
        """Name the settings that this task sees and `hostvars` does not."""
        inventory = self._hostvars.raw_get(self._task_vars["inventory_hostname"])
        return [
            name
            for name in self._task_vars
            if parser.is_setting(name)
            and (
                name not in inventory
                or inventory[name] != self._task_vars[name]
                or (name in play_variables and name not in parser.LOCATIONS)
            )
        ]


def refuse_intent_on_the_play(names: Iterable[str]) -> None:
    misplaced = [name for name in names if name not in parser.LOCATIONS]
    if misplaced:
        findings = Findings("the play")
        parser.check_names(misplaced, findings)
        raise AnsibleActionFail(
            f"{', '.join(misplaced)}: set on a play, role or task, where the planner cannot see it "
            "for the other hosts. Move it to group_vars or host_vars, or pass it with -e. "
            + " ".join(finding.text for finding in findings.items)
        )
