"""Compare the hosts' readings, Placement and Prometheus with the plan, and report."""

from collections.abc import Mapping
from typing import Any, ClassVar

from ..plugin_utils.cloud import ApiError
from ..plugin_utils.cloud.nova import Nova
from ..plugin_utils.glue import prometheus
from ..plugin_utils.glue.config_host import Change, ConfigHost
from ..plugin_utils.glue.rendering import complaint
from ..plugin_utils.glue.sdk import Sdk
from ..plugin_utils.glue.verify_action import VerifyAction
from ..plugin_utils.kolla.overlays import compute_files
from ..plugin_utils.live import reading
from ..plugin_utils.planner.inputs import is_safe_name
from ..plugin_utils.verbs.verify import report, series
from ..plugin_utils.verbs.verify.fleet import Answer, Verification
from ..plugin_utils.verbs.verify.settings import Settings

READING = "__novatune_reading"
_NOT_ASKED = "it was not asked"


class ActionModule(VerifyAction):
    ARGUMENTS: ClassVar[dict[str, dict[str, Any]]] = {"final": {"type": "bool", "default": False}}

    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        inventory, settings, config_host = self.inventory, self.settings(), self.connect()
        verification = Verification(
            self.plan(config_host),
            set(inventory.scheduler_names),
            {host: self._reading(host) for host in inventory.selected},
            settings.skip,
            arguments["final"],
            self._overlay_times(config_host),
            bool(inventory.fleet_intent.external_scheduler),
        )
        names = verification.placement_names
        results = verification.checks(
            self._placement(names) if names else _NOT_ASKED,
            self._prometheus(settings) if verification.needs_prometheus else _NOT_ASKED,
        )
        self.show(report.summary(results, settings.skip))
        if arguments["final"]:
            path = config_host.locations.state("verify.json")
            change = Change(path, report.document(results, settings.skip), guarded=False)
            # Available memory differs each time, so the report is no change.
            self.save(config_host, [change])
        return {
            "hosts": report.brief(results),
            "refusals": report.failures(results, settings.fail_on),
        }

    def _reading(self, host: str) -> reading.Reading | str:
        result = self.inventory.registered(host, READING)
        if "reading" in result:
            return reading.load(self.unpack(result["reading"]))
        return "novatune_sysroot names a copy of it" if result.get("skipped") else _reason(result)

    def _overlay_times(self, config_host: ConfigHost) -> dict[str, float]:
        hosts = filter(is_safe_name, self.inventory.selected_computes)
        paths = {f: config_host.locations.overlay(f) for h in hosts for f in compute_files(h)}
        found = config_host.read(paths.values())
        return {file: found[path]["modified"] or 0 for file, path in paths.items()}

    def _placement(self, names: list[str]) -> Answer:
        try:
            return Nova(Sdk(self.inventory.fleet_intent.cloud, patient=False)).inventories(names)
        except ApiError as error:
            return _reason({"msg": error})

    def _prometheus(self, settings: Settings) -> Answer:
        if not settings.prometheus_url:
            return "novatune_verify_prometheus_url is not set"
        try:
            return prometheus.ask(self.call, settings, series.QUERIES)
        except ApiError as error:
            return str(error)


def _reason(result: Mapping[str, Any]) -> str:
    return " ".join(complaint(result).split())[:300]
