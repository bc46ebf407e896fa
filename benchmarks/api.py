"""A stand-in for Nova and Placement: tables in memory, behind the requests that a rollout makes.

It has no scheduler and refuses nothing, and a migration ends at once.
"""

import json
import re
import threading
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from tests.support.guests import Domain
from tests.support.machines import Machine

Record = dict[str, Any]
_HOST = "OS-EXT-SRV-ATTR:host"
_VERSIONS = {"compute": ("v2.1", "2.1", "2.100"), "placement": ("v1.0", "1.0", "1.39")}


class Api:
    def __init__(self, machine: Machine, guests: dict[str, list[Domain]]) -> None:
        self.guests, self.requests, self.bytes = guests, 0, 0
        self.reserved_mb = dict.fromkeys(guests, 512)
        self.on_move: Callable[[Domain, str, str], None] = lambda *_: None
        self._totals = len(machine.cpus), sum(map(machine.mem_kb, machine.node_gib)) // 1024
        self._ids = {host: str(uuid.uuid5(uuid.NAMESPACE_DNS, host)) for host in guests}
        self._hosts = {its: host for host, its in self._ids.items()}
        self._places = {guest.uuid: (guest, host) for host in guests for guest in guests[host]}
        self._migrations: dict[str, list[Record]] = defaultdict(list)
        self.services: dict[str, Record] = {
            host: {"id": its, "host": host, "binary": "nova-compute", "zone": "nova", "state": "up"}
            | {"status": "enabled", "disabled_reason": None, "forced_down": False}
            for host, its in self._ids.items()
        }

    def answer(self, service: str, path: str, body: Any = None) -> str:
        url = urlsplit(path)
        words, query = url.path.strip("/").split("/"), dict(parse_qsl(url.query))
        answer = self._compute if service == "compute" else self._placement
        text = json.dumps(answer(words, query, body) if words[0] else _version(service))
        self.requests += 1
        self.bytes += len(text)
        return text

    def _compute(self, words: list[str], query: dict[str, str], body: Any) -> Record:
        match words:
            case ["os-services"]:
                return {"services": [self.services[host] for host in self._only(query.get("host"))]}
            case ["os-services", its]:
                self.services[self._hosts[its]] |= {"disabled_reason": None} | body
            case ["os-aggregates"]:
                everyone = {"name": "all", "hosts": list(self.guests), "metadata": {"a": "b"}}
                return {"aggregates": [everyone]}
            case ["os-hypervisors", "detail"]:
                part = query.get("hypervisor_hostname_pattern", "")
                return {"hypervisors": [self._node(host) for host in self.guests if part in host]}
            case ["os-migrations"]:
                about = query.get("instance_uuid") or query.get("host", "")
                return {"migrations": self._migrations[about]}
            case ["servers", "detail"]:
                return {"servers": [self._server(g.uuid) for g in self.guests[query["host"]]]}
            case ["servers", its]:
                return {"server": self._server(its)}
            case ["servers", its, "action"]:
                self._move(its, body["os-migrateLive"]["host"])
            case _:
                raise LookupError(words)
        return {}

    def _placement(self, words: list[str], query: dict[str, str], _: Any) -> Record:
        if len(words) == 1:
            hosts = self._only(self._hosts.get(query.get("uuid", "")))
            return {"resource_providers": list(map(self._provider, hosts))}
        host, part = self._hosts[words[1]], words[2]
        held = {g.uuid: {"VCPU": g.vcpus, "MEMORY_MB": g.mb} for g in self.guests[host]}
        cpus, mb = self._totals
        inventories = {
            "VCPU": {"total": cpus, "max_unit": cpus, "reserved": 0, "allocation_ratio": 4.0},
            "MEMORY_MB": {"total": mb, "max_unit": mb, "allocation_ratio": 1.0}
            | {"reserved": self.reserved_mb[host]},
        }
        parts = {
            "inventories": inventories,
            "usages": {name: sum(one[name] for one in held.values()) for name in inventories},
            "traits": ["HW_CPU_HYPERTHREADING"],
            "allocations": {guest: {"resources": one} for guest, one in held.items()},
        }
        return {part: parts[part]}

    def _only(self, host: str | None) -> Iterable[str]:
        return [host] if host else self.guests

    def _node(self, host: str) -> Record:
        about = {"id": self._ids[host], "hypervisor_hostname": host, "hypervisor_type": "QEMU"}
        return about | {"service": {"id": self._ids[host], "host": host}}

    def _provider(self, host: str) -> Record:
        return {"uuid": self._ids[host], "name": host, "parent_provider_uuid": None}

    def _server(self, its: str) -> Record:
        guest, host = self._places[its]
        about = {"id": its, "name": guest.title, _HOST: host, "status": "ACTIVE"}
        flavor = {"ram": guest.mb, "vcpus": guest.vcpus}
        return about | {"OS-EXT-STS:task_state": None, "flavor": flavor}

    def _move(self, its: str, destination: str) -> None:
        guest, source = self._places[its]
        self.on_move(guest, source, destination)
        self.guests[source].remove(guest)
        self.guests[destination].append(guest)
        self._places[its] = guest, destination
        record = {"uuid": str(uuid.uuid4()), "instance_uuid": its, "status": "completed"}
        record |= {"migration_type": "live-migration"}
        record |= {"source_compute": source, "dest_compute": destination}
        for about in (its, source, destination):
            self._migrations[about].append(record)


def _version(service: str) -> Record:
    name, oldest, newest = _VERSIONS[service]
    about = {"id": name, "status": "CURRENT", "min_version": oldest, "version": newest}
    return {"version": about | {"links": [{"rel": "self", "href": ""}]}}


@contextmanager
def served(api: Api) -> Iterator[Record]:
    """Serve it on loopback, and yield its entry for clouds.yaml."""
    lock = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def reply(self) -> None:
            service, path = re.findall(r"/(\w+)(.*)", self.path)[0]
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with lock:
                text = api.answer(service, path, json.loads(body or "null"))
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(text.encode())

        do_GET = do_PUT = do_POST = reply  # noqa: N815

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield {"auth_type": "none"} | {
                f"{service}_endpoint_override": f"{url}/{service}" for service in _VERSIONS
            }
        finally:
            server.shutdown()
