"""Save the surveys and the guests that the hosts of this play have just registered."""

import time
from dataclasses import replace
from typing import Any, ClassVar

from ..plugin_utils.base.words import some
from ..plugin_utils.glue.action import FleetAction
from ..plugin_utils.glue.config_host import Change
from ..plugin_utils.host import guests
from ..plugin_utils.planner.inputs import is_safe_name
from ..plugin_utils.report import text


class ActionModule(FleetAction):
    ARGUMENTS: ClassVar[dict[str, dict[str, Any]]] = {"loop": {"type": "str"}}

    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        if not arguments["loop"]:
            return self._save()
        # A rollout surveys its destinations by delegation, since they are not in its play.
        results = self.result(arguments["loop"])["results"]
        self.surveyed = {result["item"]: result for result in results}
        saved = self._save()
        readable = {
            host for host, text in self.fresh_guests().items() if guests.load(text).platform
        }
        answered = readable - saved["refusals"].keys()
        earlier = self.result("__novatune_looked").get("silent", ())
        return saved | {"silent": sorted({*earlier, *self.surveyed} - answered)}

    def _save(self) -> dict[str, Any]:
        config_host = self.connect()
        where = config_host.locations
        hosts = list(filter(is_safe_name, self.surveyed))
        found = config_host.read([*map(where.survey, hosts), *map(where.guests, hosts)])
        saved = {host: found[where.survey(host)]["text"] for host in hosts}
        texts, refusals = self.refreshed_surveys(saved)

        surveys = {
            host: Change(where.survey(host), texts[host], saved[host], host=host)
            for host in hosts
            if texts.get(host, saved[host]) != saved[host]
        }
        lists = {
            host: Change(
                where.guests(host), new, found[where.guests(host)]["text"], guarded=False, host=host
            )
            for host, new in self.fresh_guests().items()
            if host in saved and host not in refusals
        }
        ignore = [config_host.gitignore()] if lists else []
        readings = {
            host: (result["clock"], time.time() - result["asked_at"])
            for host, result in self.surveyed.items()
            if host in texts and not self.check_mode
        }
        written = config_host.write([*surveys.values(), *lists.values(), *ignore], readings)
        if written.outdated:
            self.show(
                [f"Another run has read {some(written.outdated)} since, so its survey stays."]
            )
        only_newer = {change.path for change in lists.values() if _same_guests(change)}
        changed = [path for path in written.changed if path not in only_newer]
        self.show(text.files_changed(changed, check_mode=self.check_mode, most=2))
        return {
            "changed": bool(changed),
            "diff": [
                text.diff(change.path, change.was, change.text)
                for change in surveys.values()
                if self._task.diff and change.host not in written.outdated
            ],
            "refusals": refusals | written.refusals(lists) | written.refusals(surveys),
        }


def _same_guests(change: Change) -> bool:
    old, new = (replace(guests.load(text), read_at=None) for text in (change.was, change.text))
    return old == new
