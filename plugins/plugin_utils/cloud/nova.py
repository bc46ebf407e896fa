"""The requests that a rollout makes of Nova and Placement, with their answers typed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from ...module_utils.api import ApiError
from ..host.guests import printable
from . import placement

Request = Callable[[str, str, str, object], Any]
"""Takes the service, method, path and body. Returns the JSON, or raises ApiError."""

_UNDER_WAY = (
    "accepted",
    "queued",
    "preparing",
    "running",
    "pre-migrating",
    "migrating",
    "post-migrating",
)


class NotFoundError(ApiError):
    pass


class UnansweredError(ApiError):
    """The request may have taken effect all the same."""


@dataclass(frozen=True)
class Service:
    id: str
    host: str
    zone: str = "nova"
    enabled: bool = True
    up: bool = True
    reason: str | None = None


@dataclass(frozen=True)
class Server:
    id: str
    name: str
    host: str | None
    status: str = "ACTIVE"
    task: str | None = None
    memory_mb: int = 0
    specs: Mapping[str, str] = field(default_factory=dict)
    groups: tuple[str, ...] = ()
    """Only where it was read alone."""
    vcpus: int = 1

    @property
    def busy(self) -> bool:
        return bool(self.task) or self.status == "BUILD"

    @property
    def label(self) -> str:
        return f"{printable(self.name)} ({self.id})"


@dataclass(frozen=True)
class Migration:
    id: str
    server: str
    kind: str
    status: str
    source: str | None
    destination: str | None

    @property
    def under_way(self) -> bool:
        return self.status in _UNDER_WAY


@dataclass(frozen=True)
class Provider:
    free: Mapping[str, float]
    most: Mapping[str, int]
    """What one guest may have."""
    used_mb: int
    traits: frozenset[str] = frozenset()
    ratios: Mapping[str, float] = field(default_factory=dict)


class Nova:
    def __init__(self, request: Request) -> None:
        self._request = request

    def services(self, host: str | None = None) -> dict[str, Service]:
        query = urlencode({"binary": "nova-compute"} | ({"host": host} if host else {}))
        return {
            s["host"]: Service(
                s["id"],
                s["host"],
                s["zone"],
                s["status"] == "enabled",
                s["state"] == "up",
                s["disabled_reason"],
            )
            for s in self._get(f"/os-services?{query}")["services"]
            # Of a cell that is down, Nova lists the names alone.
            if "id" in s
        }

    def disable(self, service: Service, reason: str) -> None:
        self._set(service, {"status": "disabled", "disabled_reason": reason})

    def enable(self, service: Service) -> None:
        self._set(service, {"status": "enabled"})

    def _set(self, service: Service, body: Mapping[str, str]) -> None:
        try:
            self._request("compute", "PUT", f"/os-services/{service.id}", body)
        except UnansweredError:
            # Nova saves the change first, and then waits for a nova-compute that may be dead.
            now = self.services(service.host).get(service.host)
            wanted = (body["status"] == "enabled", body.get("disabled_reason"))
            if not now or (now.enabled, now.reason) != wanted:
                raise

    def servers(self, host: str) -> list[Server]:
        found = self._pages("/servers/detail", "servers", "id", all_tenants=1, host=host)
        return [server for server in map(_server, found) if server.host == host]

    def server(self, uuid: str) -> Server | None:
        try:
            return _server(self._get(f"/servers/{uuid}")["server"])
        except NotFoundError:
            return None

    def group(self, uuid: str) -> tuple[str, int, list[str]]:
        """Return the policy, anti-affinity's limit for one host, and the members."""
        group = self._get(f"/os-server-groups/{uuid}")["server_group"]
        return group["policy"], int(group["rules"].get("max_server_per_host", 1)), group["members"]

    def migrations(self, **filters: str) -> list[Migration]:
        return [
            Migration(
                m["uuid"],
                m["instance_uuid"],
                m["migration_type"],
                m["status"],
                m["source_compute"],
                m["dest_compute"],
            )
            for m in self._pages("/os-migrations", "migrations", "uuid", **filters)
        ]

    def migrate(self, server: Server, host: str, *, live: bool) -> None:
        live_body = {"os-migrateLive": {"host": host, "block_migration": "auto"}}
        self._act(server.id, live_body if live else {"migrate": {"host": host}})

    def confirm(self, uuid: str) -> None:
        self._act(uuid, {"confirmResize": None})

    def began_to_move(self, server: Server) -> bool:
        """Whether its last migration got past the scheduler and the hosts' own checks."""
        path = f"/servers/{server.id}/os-instance-actions"
        actions = self._get(path)["instanceActions"]
        last = next(a for a in actions if a["action"] in ("live-migration", "migrate"))
        events = self._get(f"{path}/{last['request_id']}")["instanceAction"]["events"]
        names = (event["event"] for event in events)
        return any(n.startswith("compute_") and not n.startswith("compute_check_") for n in names)

    def aggregate_metadata(self) -> dict[str, set[tuple[str, str]]]:
        found: dict[str, set[tuple[str, str]]] = {}
        for aggregate in self._get("/os-aggregates")["aggregates"]:
            pairs = {
                (key, value.strip())
                for key, values in aggregate["metadata"].items()
                for value in values.split(",")
            }
            for host in aggregate["hosts"]:
                found.setdefault(host, set()).update(pairs)
        return found

    def providers(self, hosts: Collection[str]) -> dict[str, Provider]:
        """One that cannot be read is left out, and so gets no guest."""
        uuids = {self._provider_ids[host]: host for host in hosts if host in self._provider_ids}
        parts = ("inventories", "usages", "traits")
        found = placement.read_providers(self._get_placement, uuids, parts)
        return {uuids[uuid]: _provider(p) for uuid, p in found.items() if "error" not in p}

    def allocations(self, host: str) -> dict[str, Counter[str]]:
        """What each server holds of the host itself."""
        if host not in self._provider_ids:
            return {}
        path = f"/resource_providers/{self._provider_ids[host]}/allocations"
        found = self._get_placement(path)["allocations"]
        return {uuid: Counter(held["resources"]) for uuid, held in found.items()}

    def rewrites_cpu_sets(self) -> bool:
        """Nova 30 began to, and has the API of 29. So only a later API says that it does."""
        newest = self._get("/")["version"]["version"]
        return tuple(map(int, newest.split("."))) > (2, 96)

    @cached_property
    def _provider_ids(self) -> dict[str, str]:
        nodes = self._pages("/os-hypervisors/detail", "hypervisors", "id")
        return {n["service"]["host"]: n["id"] for n in nodes if n["hypervisor_type"] != "ironic"}

    def _pages(self, path: str, key: str, marker: str, **query: object) -> Iterator[Any]:
        while True:
            page = self._get(f"{path}?{urlencode(query)}")
            yield from page[key]
            if not page[key] or not page.get(f"{key}_links"):
                return
            query["marker"] = page[key][-1][marker]

    def _act(self, uuid: str, body: object) -> None:
        self._request("compute", "POST", f"/servers/{uuid}/action", body)

    def _get(self, path: str) -> Any:
        return self._request("compute", "GET", path, None)

    def _get_placement(self, path: str) -> Any:
        return self._request("placement", "GET", path, None)


def _server(about: Mapping[str, Any]) -> Server:
    if "OS-EXT-SRV-ATTR:host" not in about:
        raise ApiError(f"Nova does not show the host of server {about['id']}")
    return Server(
        about["id"],
        about["name"],
        about["OS-EXT-SRV-ATTR:host"],
        about["status"],
        about["OS-EXT-STS:task_state"],
        about["flavor"]["ram"],
        about["flavor"].get("extra_specs", {}),
        tuple(about.get("server_groups", ())),
        about["flavor"]["vcpus"],
    )


def _provider(parts: Mapping[str, Any]) -> Provider:
    inventories, used = parts["inventories"], Counter(parts["usages"])
    return Provider(
        {
            name: (has["total"] - has["reserved"]) * has["allocation_ratio"] - used[name]
            for name, has in inventories.items()
        },
        {name: has["max_unit"] for name, has in inventories.items()},
        used["MEMORY_MB"],
        frozenset(parts["traits"]),
        {name: has["allocation_ratio"] for name, has in inventories.items()},
    )
