"""What Placement and Prometheus say of the hosts."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import urlencode

from .. import placement
from ..placement import ApiError, Get


def read_inventories(get: Get, hostnames: Collection[str]) -> dict[str, dict[str, Any]]:
    """Return, by name, the root providers that may be one of these hosts."""
    labels = set(map(_label, hostnames))
    names = {
        provider["uuid"]: provider["name"]
        for provider in get("/resource_providers")["resource_providers"]
        if not provider["parent_provider_uuid"] and _label(provider["name"]) in labels
    }
    return {names[uuid]: found for uuid, found in placement.read_providers(get, names).items()}


def read_series(get: Get, queries: Mapping[str, str]) -> dict[str, Any]:
    """Return the names of the recording rules, and each query's values by `nodename`."""
    try:
        groups = get("/api/v1/rules?type=record")["data"]["groups"]
        values = {
            name: {
                series["metric"].get("nodename", ""): series["value"][1]
                for series in get(f"/api/v1/query?{urlencode({'query': query})}")["data"]["result"]
            }
            for name, query in queries.items()
        }
        rules = {rule["name"] for group in groups for rule in group["rules"]}
    except (KeyError, TypeError, IndexError):
        raise ApiError("the answer is not that of Prometheus") from None
    return {"rules": sorted(rules), "values": values}


def _label(name: str) -> str:
    return name.lower().partition(".")[0]
