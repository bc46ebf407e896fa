"""The one client of Nova and Placement. A function that is handed in sends its requests."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from ...module_utils.api import ApiError
from ..base.hostnames import short
from ..host.guests import printable

Request = Callable[[str, str, str, object], Any]
"""Takes the service, method, path and body. Returns the JSON, or raises ApiError."""

Parts = dict[str, Any]
"""What Placement has of a provider, such as its `inventories`, or else an `error`."""

# From 2.53 on, a hypervisor's id is its provider's. From 2.68, no migration can be forced.
MICROVERSIONS = {"compute": "2.71", "placement": "1.28"}
# Within the ten connections that the SDK keeps open to a host.
_CONCURRENCY = 8
# Up to so many hosts are asked for by name. For more, the whole list is cheaper.
_FEW = 32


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
    forced_down: bool = False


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
    image: str | None = None
    """None for one that boots from a volume."""
    domain: str = ""
    """Its name in libvirt."""
    metadata: Mapping[str, str] = field(default_factory=dict)
    locked: bool = False
    """Nova lets an admin move it all the same."""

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
    changed_at: datetime | None = None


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
        self._ids_by_name: dict[str, str | None] = {}

    def require_admin(self) -> None:
        """Only an admin may list services."""
        self._get("/os-services?binary=nova-conductor")

    def services(self, host: str | None = None) -> dict[str, Service]:
        return {name: service for name, service in self.listed_services(host).items() if service}

    def services_of(self, hosts: Collection[str]) -> dict[str, Service]:
        if len(hosts) > _FEW:
            return self.services()
        return {host: service for host in hosts if (service := self.services(host).get(host))}

    def listed_services(self, host: str | None = None) -> dict[str, Service | None]:
        """Of a cell that is down, Nova lists the names alone."""
        query = urlencode({"binary": "nova-compute"} | ({"host": host} if host else {}))
        found = self._get(f"/os-services?{query}")["services"]
        return {about["host"]: _service(about) if "id" in about else None for about in found}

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

    def image_page_size(self, image: str) -> str | None:
        """None also where Glance does not answer, or has the image no longer."""
        try:
            found = self._request("image", "GET", f"/images/{image}", None)
        except ApiError:
            return None
        return found.get("hw_mem_page_size") or None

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
                _time(m.get("updated_at")),
            )
            for m in self._pages("/os-migrations", "migrations", "uuid", **filters)
        ]

    def migrations_since(self, time: datetime) -> list[Migration]:
        return self.migrations(**{"changes-since": time.isoformat(timespec="seconds")})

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

    def aggregates(self) -> dict[str, list[str]]:
        """Return the hosts of each."""
        return {a["name"]: a["hosts"] for a in self._get("/os-aggregates")["aggregates"]}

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

    def bare_metal_hosts(self) -> set[str]:
        return {n["service"]["host"] for n in self._nodes if n["hypervisor_type"] == "ironic"}

    def providers(self, hosts: Collection[str]) -> dict[str, Provider]:
        """One that cannot be read is left out, and so gets no guest."""
        few = len(hosts) <= _FEW
        id_of = self._provider_id if few else self._provider_ids.get
        uuids = {uuid: host for host in hosts if (uuid := id_of(host))}
        found = self._read_providers(uuids, "inventories", "usages", "traits", by_name=few)
        return {uuids[uuid]: _provider(p) for uuid, p in found.items() if "error" not in p}

    def loads(self, hosts: Collection[str]) -> dict[str, list[Parts]]:
        """Give each host the inventories and allocations of every hypervisor that it has."""
        found: dict[str, list[Parts]] = {host: [] for host in hosts}
        uuids = {n["id"]: host for n in self._nodes if (host := n["service"]["host"]) in found}
        for uuid, parts in self._read_providers(uuids, "inventories", "allocations").items():
            found[uuids[uuid]].append(parts)
        return found

    def inventories(self, hostnames: Iterable[str]) -> dict[str, Parts]:
        """Return, by name, the root providers that may be one of these hosts."""
        labels = set(map(short, hostnames))
        names = {
            provider["uuid"]: provider["name"]
            for provider in self._get_placement("/resource_providers")["resource_providers"]
            if not provider["parent_provider_uuid"] and short(provider["name"]) in labels
        }
        return {names[uuid]: p for uuid, p in self._read_each(names, ["inventories"]).items()}

    def allocations(self, host: str) -> dict[str, Counter[str]]:
        """What each server holds of the host itself."""
        if not (provider := self._provider_id(host)):
            return {}
        found = self._read_part(provider, "allocations")
        return {uuid: Counter(held["resources"]) for uuid, held in found.items()}

    def rewrites_cpu_sets(self) -> bool:
        """Nova 30 began to, and has the API of 29. So only a later API says that it does."""
        newest = self._get("/")["version"]["version"]
        return tuple(map(int, newest.split("."))) > (2, 96)

    @cached_property
    def _nodes(self) -> list[Any]:
        return list(self._pages("/os-hypervisors/detail", "hypervisors", "id"))

    @cached_property
    def _provider_ids(self) -> dict[str, str]:
        return _ids_by_host(self._nodes)

    def _provider_id(self, host: str) -> str | None:
        """Nova searches by the hypervisor's name, which need not be like its service's."""
        if host not in self._ids_by_name:
            query = urlencode({"hypervisor_hostname_pattern": host.partition(".")[0]})
            try:
                found = _ids_by_host(self._get(f"/os-hypervisors/detail?{query}")["hypervisors"])
            except NotFoundError:
                found = {}
            self._ids_by_name[host] = found.get(host) or self._provider_ids.get(host)
        return self._ids_by_name[host]

    def _read_providers(
        self, uuids: Collection[str], *parts: str, by_name: bool = False
    ) -> dict[str, Parts]:
        """Those that Placement does not have are left out.

        It has no request for all inventories: allocation candidates omit the full providers.
        """
        existing = {
            provider["uuid"]
            for query in ([f"?uuid={uuid}" for uuid in uuids] if by_name else [""])
            for provider in self._get_placement(f"/resource_providers{query}")["resource_providers"]
        }
        return self._read_each(existing.intersection(uuids), parts)

    def _read_each(self, uuids: Iterable[str], parts: Collection[str]) -> dict[str, Parts]:
        wanted = sorted(uuids)

        def read(uuid: str) -> Parts:
            try:
                return {part: self._read_part(uuid, part) for part in parts}
            except ApiError as error:
                return {"error": str(error)}

        with ThreadPoolExecutor(_CONCURRENCY) as pool:
            return dict(zip(wanted, pool.map(read, wanted), strict=True))

    def _read_part(self, uuid: str, part: str) -> Any:
        return self._get_placement(f"/resource_providers/{uuid}/{part}")[part]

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


def capacity(inventory: Mapping[str, float]) -> float:
    return (inventory["total"] - inventory["reserved"]) * inventory["allocation_ratio"]


def _ids_by_host(nodes: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    return {n["service"]["host"]: n["id"] for n in nodes if n["hypervisor_type"] != "ironic"}


def _time(text: str | None) -> datetime | None:
    """Nova's times are in UTC, and do not say so."""
    return datetime.fromisoformat(text).replace(tzinfo=UTC) if text else None


def _service(about: Mapping[str, Any]) -> Service:
    return Service(
        about["id"],
        about["host"],
        about["zone"],
        about["status"] == "enabled",
        about["state"] == "up",
        about["disabled_reason"],
        about["forced_down"],
    )


def _server(about: Mapping[str, Any]) -> Server:
    if "OS-EXT-SRV-ATTR:host" not in about:
        raise ApiError(f"Nova does not show the host of guest {about['id']}")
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
        (about.get("image") or {}).get("id"),
        about.get("OS-EXT-SRV-ATTR:instance_name", ""),
        about.get("metadata", {}),
        about.get("locked", False),
    )


def _provider(parts: Parts) -> Provider:
    inventories, used = parts["inventories"], Counter[str](parts["usages"])
    return Provider(
        {name: capacity(has) - used[name] for name, has in inventories.items()},
        {name: has["max_unit"] for name, has in inventories.items()},
        used["MEMORY_MB"],
        frozenset(parts["traits"]),
        {name: has["allocation_ratio"] for name, has in inventories.items()},
    )
