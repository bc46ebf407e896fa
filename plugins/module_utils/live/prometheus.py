"""What Prometheus says of the hosts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from ..api import ApiError, Get


def read_series(get: Get, queries: Mapping[str, str]) -> dict[str, Any]:
    """Return the recording rules' expressions by name, and each query's values by `nodename`."""
    try:
        groups = get("/api/v1/rules?type=record")["data"]["groups"]
        values = {
            name: {
                series["metric"]["nodename"]: series["value"][1]
                for series in get(f"/api/v1/query?{urlencode({'query': query})}")["data"]["result"]
                if "nodename" in series["metric"]
            }
            for name, query in queries.items()
        }
        rules = {rule["name"]: rule["query"] for group in groups for rule in group["rules"]}
    except (LookupError, TypeError):
        raise ApiError("the answer is not that of Prometheus") from None
    return {"rules": rules, "values": values}
