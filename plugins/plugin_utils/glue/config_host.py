"""The files on novatune_config_host, reached through the config_files module."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from ansible.errors import AnsibleActionFail
from ansible.utils.display import Display

from ...module_utils import file_batch
from ..base.words import some
from ..flavors import filters
from ..fleet import held_back
from ..knobs.storage.ceph import GLANCE_FILES
from ..kolla import kayobe, netbox, overlays, variables
from ..planner.inputs import ExternalInputs, Repository, is_safe_name
from ..planner.locations import Locations
from ..scheduler import rules, volumes
from .inventory import Inventory
from .runs import Claim
from .secrets import MASK, masked_file

CallModule = Callable[[str, dict[str, Any]], dict[str, Any]]
STOP_FILE = "rollout.stop"
_REPORTS = ("capacity.json", "plan.json", "report.html", "verify.json")
_UNCOMMITTED = sorted((*_REPORTS, "guests/", STOP_FILE))
# Every .gitignore of ours began with these, so the operator has taken out any that it lacks.
_ALWAYS_LISTED = ("capacity.json", "guests/", "plan.json", "report.html", "verify.json")


class Change(NamedTuple):
    path: str
    text: str | None
    was: str | None = None
    guarded: bool = True
    """Write only if the file still is as it `was`."""
    host: str | None = None
    """Whose reading it saves."""


class Written(NamedTuple):
    changed: list[str]
    errors: dict[str, str]
    outdated: Sequence[str] = ()
    """The hosts of which another run has saved a later reading."""

    def refusals(self, changes: Mapping[str, Change]) -> dict[str, str]:
        """Word the errors for those whose changes they are."""
        return {
            owner: f"{owner}: {change.path} was not written: {self.errors[change.path]}. "
            "Mend that and run again. [write-failed]"
            for owner, change in changes.items()
            if change.path in self.errors
        }


class ConfigHost:
    def __init__(
        self, locations: Locations, call_module: CallModule, claim: Claim | None = None
    ) -> None:
        self.locations = locations
        self._claim = claim
        self._call_module = call_module
        self.lacks_config_dir = False
        self.records: dict[str, str] = {}
        """What `configure` has recorded as held back, by the file's name in the state folder."""
        self._gitignore: str | None = None

    def read(self, paths: Iterable[str]) -> dict[str, dict[str, Any]]:
        files: dict[str, dict[str, Any]] = self._call({"read": list(paths)})["files"]
        return files

    def surveys(self, hosts: Iterable[str]) -> dict[str, str]:
        """Return the saved texts, of those hosts that have one."""
        paths = {host: self.locations.survey(host) for host in filter(is_safe_name, hosts)}
        found = self.read(paths.values())
        return {host: text for host, path in paths.items() if (text := found[path]["text"])}

    def runs(self) -> dict[str, str]:
        """Say who has claimed the repository, by run. They may have ended since."""
        return dict(self._call({"runs": self.locations.config_dir})["rivals"])

    def has_links(self) -> bool:
        """Whether a symlink could make one host's overlay or variables another's too."""
        where = self.locations
        host_vars = [(where.inventory("host_vars"), 1)] if where.inventory_dir else []
        return bool(self._call({"links": [(where.overlay("nova"), 2), *host_vars]})["has_links"])

    def write(
        self, changes: Sequence[Change], readings: Mapping[str, tuple[float, float]] | None = None
    ) -> Written:
        """`readings` say when hosts were read, as `turns.outdated` takes that."""
        if not changes and not readings:
            return Written([], {})
        requests = [
            {"name": change.path, "text": self._shown(change), "host": change.host}
            | ({"expect": file_batch.digest(change.was)} if change.guarded else {})
            for change in changes
        ]
        request: dict[str, Any] = {"write": requests, "clone": self.locations.osism_repository}
        if readings:
            request["readings"] = {"folder": self.locations.state("survey"), "hosts": readings}
        response = self._call(request)
        self._warn_of_ignored(response["ignored"])
        return Written(**response["written"], outdated=response["outdated"])

    def _shown(self, change: Change) -> str | None:
        is_report = change.path.removeprefix(self.locations.state("")) in _REPORTS
        return masked_file(change.path, change.text) if is_report and change.text else change.text

    def _warn_of_ignored(self, ignored: Mapping[str, Sequence[str]]) -> None:
        """`ignored` has the files by git's rule. Those of the state folder's own are meant."""
        for rule, paths in ignored.items():
            if not rule.startswith(self.locations.state(".gitignore:")):
                warn(
                    f"Git ignores {some(paths)}, so no other clone will have that. Change the "
                    f"rule at {rule}, or use `git add --force`."
                )

    def gitignore(self) -> Change:
        """An existing one only gains newer names. Unless it was read, the guard leaves it alone."""
        path, old = self.locations.state(".gitignore"), self._gitignore
        if old is None:
            return Change(path, "".join(f"/{name}\n" for name in _UNCOMMITTED))
        end = "\r\n" if "\r\n" in old else "\n"
        newer = (name for name in _UNCOMMITTED if name not in _ALWAYS_LISTED and name not in old)
        added = "".join(f"/{name}{end}" for name in newer)
        is_open = added and old and not old.endswith("\n")
        return Change(path, old + (end if is_open else "") + added, old)

    def read_repository(self, inventory: Inventory) -> Repository:
        where = self.locations
        computes = list(filter(is_safe_name, inventory.planned_names))
        schedulers = list(filter(is_safe_name, inventory.scheduler_names))
        slots = {file for host in computes for file in overlays.compute_files(host)}
        for scheduler in (None, *schedulers):
            slots.update(overlays.scheduler_files(scheduler))
        apis = list(filter(is_safe_name, inventory.api_names))
        slots.update(file for host in (None, *apis) for file in overlays.api_files(host))
        slots.update(GLANCE_FILES)
        lower = kayobe.lower_folders(where.config_dir, lambda path: self.read([path])[path]["text"])
        slots.update([folder + name for folder in lower for name in slots])
        traces = kayobe.traces(where.config_dir)
        names = sorted({*slots, rules.FILE, rules.OWN_CONFIGURATION})
        hosts = dict.fromkeys((*computes, *schedulers))
        host_vars = [
            where.inventory(name)
            for host in (hosts if where.inventory_dir else ())
            for name in variables.host_vars_candidates(host)
        ]
        groups = {host: inventory.groups_of(host) for host in hosts if where.inventory_dir}
        group_vars = [
            where.inventory(name)
            for group in filter(is_safe_name, sorted(set().union(*groups.values())))
            for name in variables.group_vars_candidates(group)
        ]
        osism = [f"{where.osism_repository}/{n}" for n in netbox.SETTINGS if where.osism_repository]
        wanted = inventory.fleet_intent.wants_plugin
        extra_vars = variables.extra_vars_candidates(where.config_dir)
        paths = [
            *map(where.survey, hosts),
            *map(where.guests, computes),
            *map(where.state, (filters.FILE, held_back.FOLDER, ".gitignore")),
            *map(where.overlay, names),
            *host_vars,
            *group_vars,
            *osism,
            *extra_vars,
            *traces,
            where.config_dir,
        ]
        surveys = where.state("survey")
        # Only the audit reads the lists, and it needs all hosts.
        folders = [(where.config_dir, 3), (surveys, 1)] if inventory.is_whole else []
        response = self._call({"read": paths, "list": folders})
        found = response["files"]
        # A folder gives an error when it is read as a file, and a missing one gives none.
        self.lacks_config_dir = not found[where.config_dir]["error"]
        self._gitignore = found[where.state(".gitignore")]["text"]
        records = _texts_under(found, [where.state(held_back.FOLDER)])
        self.records = {path.removeprefix(where.state("")): t for path, t in records.items()}

        def saved(path_of: Callable[[str], str], owners: Iterable[str]) -> dict[str, str]:
            return {
                host: file["text"] or ""
                for host in owners
                if (file := found[path_of(host)])["text"] is not None or file["error"]
            }

        files = {name: found[where.overlay(name)] for name in names}
        texts = {name: file["text"] for name, file in files.items() if file["text"] is not None}
        included = self._read_included({name: texts[name] for name in slots.intersection(texts)})
        unreadable = {name: file["error"] for name, file in files.items() if file["error"]}

        def in_inventory(asked: Sequence[str]) -> dict[str, str]:
            folder = where.inventory("")
            return {p.removeprefix(folder): text for p, text in _texts_under(found, asked).items()}

        kayobes: kayobe.Folder | None = "source" if kayobe.is_source(where.config_dir) else None
        if any(found[folder]["error"] for folder in traces):
            kayobes = "generated"
        has_netbox = netbox.may_be_in_use(_texts_under(found, osism))
        return Repository(
            saved(where.survey, hosts),
            overlays.OverlayTree(texts | included, unreadable, kayobes, lower),
            {name: file["target"] for name, file in files.items()},
            variables.VariableFiles(
                host_vars=in_inventory(host_vars) if where.inventory_dir else None,
                host_vars_targets={
                    path.removeprefix(where.inventory("")): found[path]["target"]
                    for path in host_vars
                    if found[path]["target"]
                },
                extra_vars=_texts_under(found, extra_vars),
                group_vars=in_inventory(group_vars),
                groups=groups,
                netbox_hosts=frozenset(inventory.all_names if has_netbox else ()),
            ),
            ExternalInputs(
                inherited_volumes={
                    h: inventory.inherited(h, volumes.INHERITED) for h in schedulers if wanted
                },
            ),
            guests=saved(where.guests, computes),
            flavors=saved(where.state, [filters.FILE]).get(filters.FILE),
            api_hosts=apis,
            now=datetime.now(UTC),
            listing=response["listed"].get(where.config_dir, []),
            surveyed=[
                n.removesuffix(".json")
                for n in response["listed"].get(surveys, ())
                if n.endswith(".json")
            ],
            unreadable={
                path.removeprefix(where.state("")): error
                for path in (*map(where.survey, hosts), *map(where.guests, computes))
                if (error := found[path]["error"])
            },
        )

    def _read_included(self, slots: dict[str, str]) -> dict[str, str]:
        texts: dict[str, str] = {}
        asked = set(slots)
        including = set(slots.items())
        while wanted := {
            (slot, name)
            for slot, text in including
            for name in overlays.included_files(slot, text, slots[slot])
            if name not in asked
        }:
            names = {name for _, name in wanted}
            asked |= names
            found = self.read(map(self.locations.overlay, names))
            for name in names:
                if (text := found[self.locations.overlay(name)]["text"]) is not None:
                    texts[name] = text
            including = {(slot, texts[name]) for slot, name in wanted if name in texts}
        return texts

    def _call(self, request: dict[str, Any]) -> Any:
        packed = file_batch.pack(request | {"claim": self._claim and self._claim.request()})
        result = self._call_module("novatune.compute.config_files", {"request": packed})
        if "response" not in result:
            raise AnsibleActionFail(
                f"The files on {self.locations.config_host} (novatune_config_host) cannot be "
                f"reached: {result.get('msg')} {result.get('module_stderr', '')} Check that host's "
                "connection, Python and ansible_become."
            )
        response = file_batch.unpack(result["response"])
        if response["unlocked"]:
            warn(
                f"Another run at this time would go unnoticed: {response['unlocked']}. Mend that "
                f"on {self.locations.config_host}."
            )
        if self._claim and not self._claim.is_granted(response["rivals"]):
            return self._call(request)
        return response


def warn(text: str) -> None:
    Display().warning(MASK.text(text))


def _texts_under(found: Mapping[str, Mapping[str, Any]], asked: Sequence[str]) -> dict[str, str]:
    """Pick the files that were asked for, by name or through their folder."""
    folders = tuple(name for name in asked if name.endswith("/"))
    names = set(asked)
    return {
        path: file["text"]
        for path, file in found.items()
        if (path in names or path.startswith(folders)) and file["text"] is not None
    }
