"""Read resource providers from Placement, several at a time."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ...module_utils.api import ApiError, Get
from ..base.hostnames import short

MICROVERSION = "1.28"
# Within the ten connections that the SDK keeps open to a host.
CONCURRENCY = 8


def read_providers(
    get: Get, uuids: Iterable[str], parts: Sequence[str] = ("inventories",)
) -> dict[str, dict[str, Any]]:
    """Give each provider its `parts` (inventories, usages, allocations, traits), or an `error`.

    Those that Placement does not have are left out. It has no request for all inventories:
    allocation candidates omit the providers that are full.
    """
    existing = {provider["uuid"] for provider in get("/resource_providers")["resource_providers"]}
    wanted = sorted(existing.intersection(uuids))

    def read(uuid: str) -> dict[str, Any]:
        try:
            return {part: get(f"/resource_providers/{uuid}/{part}")[part] for part in parts}
        except ApiError as error:
            return {"error": str(error)}

    with ThreadPoolExecutor(CONCURRENCY) as pool:
        return dict(zip(wanted, pool.map(read, wanted), strict=True))


def read_inventories(get: Get, hostnames: Collection[str]) -> dict[str, dict[str, Any]]:
    """Return, by name, the root providers that may be one of these hosts."""
    labels = set(map(short, hostnames))
    names = {
        provider["uuid"]: provider["name"]
        for provider in get("/resource_providers")["resource_providers"]
        if not provider["parent_provider_uuid"] and short(provider["name"]) in labels
    }
    return {names[uuid]: found for uuid, found in read_providers(get, names).items()}
