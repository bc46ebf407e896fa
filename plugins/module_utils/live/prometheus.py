"""What Prometheus says of the hosts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from ..api import ApiError, Get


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
