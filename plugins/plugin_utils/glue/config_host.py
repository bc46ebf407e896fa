"""The files on novatune_config_host, reached through the config_files module."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ansible.errors import AnsibleActionFail

from ...module_utils import file_batch
from ..intent.locations import Locations
from ..kolla import overlays
from ..planner.fleet import Repository, is_safe_name


class Change(NamedTuple):
    path: str
    text: str | None
    was: str | None = None
    guarded: bool = True
    """Write only if the file still is as it `was`."""


class Written(NamedTuple):
    changed: list[str]
    errors: dict[str, str]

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
        self, locations: Locations, call_module: Callable[[dict[str, Any]], dict[str, Any]]
    ) -> None:
        self.locations = locations
        self._call_module = call_module

    def read(self, paths: Iterable[str]) -> dict[str, dict[str, Any]]:
        files: dict[str, dict[str, Any]] = self._call({"read": list(paths)})["files"]
        return files

    def write(self, changes: Sequence[Change]) -> Written:
        if not changes:
            return Written([], {})
        requests = [
            {"name": change.path, "text": change.text}
            | ({"expect": file_batch.digest(change.was)} if change.guarded else {})
            for change in changes
        ]
        return Written(**self._call({"write": requests})["written"])

    def read_repository(self, computes: Iterable[str], schedulers: Iterable[str]) -> Repository:
        hosts = list(filter(is_safe_name, computes))
        slots = {file for host in hosts for file in overlays.compute_files(host)}
        for scheduler in (None, *filter(is_safe_name, schedulers)):
            slots.update(overlays.scheduler_files(scheduler))
        where = self.locations
        found = self.read([*map(where.survey, hosts), *map(where.overlay, sorted(slots))])

        surveys = {
            host: file["text"] or ""
            for host in hosts
            if (file := found[where.survey(host)])["text"] is not None or file["error"]
        }
        files = {name: found[where.overlay(name)] for name in sorted(slots)}
        texts = {name: file["text"] for name, file in files.items() if file["text"] is not None}
        unreadable = {name: file["error"] for name, file in files.items() if file["error"]}
        targets = {name: file["target"] for name, file in files.items()}
        return Repository(
            surveys, overlays.OverlayTree(texts | self._read_included(texts), unreadable), targets
        )

    def _read_included(self, slots: dict[str, str]) -> dict[str, str]:
        texts: dict[str, str] = {}
        asked = set(slots)
        including = set(slots.items())
        while wanted := {
            (slot, name)
            for slot, text in including
            for name in overlays.included_files(slot, text)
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
        result = self._call_module({"request": file_batch.pack(request)})
        if "response" not in result:
            raise AnsibleActionFail(
                f"The files on {self.locations.config_host} (novatune_config_host) cannot be "
                f"reached: {result.get('msg')} {result.get('module_stderr', '')}".strip()
            )
        return file_batch.unpack(result["response"])
