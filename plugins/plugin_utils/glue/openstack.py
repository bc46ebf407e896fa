"""OpenStack's API, reached through the modules of openstack.cloud."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...module_utils.api import ApiError
from ..base.findings import Finding, Findings
from ..flavors.cloud import MISREAD, Cloud, Step
from ..flavors.wanted import Wanted
from ..variables.flavor_model import Image
from .config_host import CallModule
from .rendering import complaint

COLLECTION = "openstack.cloud"
_SDK_TOO_NEW = "has no attribute 'version'"
_TIMEOUT = 120


class OpenStack:
    def __init__(self, cloud: str | None, call_module: CallModule) -> None:
        self._common = {"api_timeout": _TIMEOUT, **({"cloud": cloud} if cloud else {})}
        self._call_module = call_module

    def read(self, wanted: Wanted) -> Cloud:
        images = [found for image in wanted.images for found in self._images(image)]
        # Below microversion 2.61 a list has no extra specs, and we would take them all away.
        flavors = self._list("compute", "flavor", get_extra_specs=True)
        services = self._list("compute", "service", binary="nova-compute")
        hosts = sorted({service["host"] for service in services})
        return Cloud(hosts, self._list("compute", "aggregate"), flavors, images)

    def read_again(self, wanted: Wanted, found: list[Finding]) -> Cloud | None:
        """After the steps. A failure here must not hide what they have changed."""
        try:
            return self.read(replace(wanted, images=[]))
        except ApiError as error:
            Findings("flavors", found).error("api-failed", f"{error} Run this again.")
            return None

    def _images(self, image: Image) -> list[dict[str, Any]]:
        found = self._list(
            "image", "image", **({"id": image.id} if image.id else {"name": image.name})
        )
        declared = dict(image.properties)
        for present, (field, key) in itertools.product(found, MISREAD.items()):
            value = declared.get(key, "")
            # Glance can filter by any property. Only in the path does openstacksdk pass that on.
            path = f"/images?{key}={value}"
            asked = present.get(field) and value.isalnum()
            if asked and self._list("image", "image", base_path=path, id=present["id"]):
                present["properties"] = {**(present.get("properties") or {}), key: value}
        return found

    def take_all(self, steps: Sequence[Step], found: list[Finding]) -> list[Step]:
        """Return the steps that were taken. One that fails stops only those that rest on it."""
        taken, aggregates_failed = [], False
        for step in steps:
            findings = Findings(step.subject, found)
            if step.needs_aggregates and aggregates_failed:
                findings.warning(
                    "flavor-tag-deferred", "Its change waits until the aggregates are complete."
                )
                continue
            try:
                self._take(step)
                taken.append(step)
            except ApiError as error:
                findings.error(
                    "api-failed", f"{error} Mend that, and run this again to finish the work."
                )
                aggregates_failed |= step.module == "host_aggregate"
        return taken

    def _take(self, step: Step) -> None:
        arguments = dict(step.arguments)
        if step.leaving:
            # A colleague's run may have added hosts since ours began.
            arguments["hosts"] = [
                host
                for aggregate in self._list("compute", "aggregate")
                if aggregate["name"] == arguments["name"]
                for host in aggregate["hosts"]
                if host not in step.leaving
            ]
        self._call(step.module, arguments)

    def _list(self, service: str, kind: str, **parameters: object) -> list[dict[str, Any]]:
        arguments = {"service": service, "type": kind, "parameters": parameters}
        resources: list[dict[str, Any]] = self._call("resources", arguments)["resources"]
        return resources

    def _call(self, module: str, arguments: dict[str, Any]) -> dict[str, Any]:
        result = self._call_module(f"{COLLECTION}.{module}", self._common | arguments)
        if not result.get("failed"):
            return result
        message = complaint(result)
        if _SDK_TOO_NEW in message:
            raise ApiError(
                f"This release of {COLLECTION} cannot use so new an openstacksdk. Install "
                "'openstacksdk<4.15' for the controller's Python."
            )
        raise ApiError(f"{COLLECTION}.{module} failed: {message.rstrip('. ')}.")
