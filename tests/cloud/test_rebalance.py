"""`rebalance` with real Prometheus. Each test goes on where the last ended.

The hosts share one kernel, and so one load. The exporters are therefore stand-ins, which say that
cmp2 is hot. cmp3 is the coolest, but keeps its guests on its own disk.
"""

import os
import re
import threading
import time
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import quote

import pytest

from tests.cloud.api import wait_for
from tests.cloud.repository import Repository
from tests.cloud.servers import Server, create_image
from tests.openstack.monitoring import PASSWORD, query
from tests.support import prometheus

BUSY = {"cmp1": 0.2, "cmp2": 0.9, "cmp3": 0.1}
CONSENT = "--extra-vars=novatune_allow_migration=true"
MOVED = [("live-migration", "cmp2", "cmp1", "completed")]
GUESTS = "libvirt_domain_info_cpu_time_seconds_total"
MAX_AGE = 10


class Clock:
    """While it stands still, the exporters repeat their last samples."""

    stopped_at = None

    def __call__(self):
        return self.stopped_at or time.time()


@contextmanager
def exporter(address, rates, clock):
    """`rates` are how fast each series grows."""
    start = clock() - 1

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            now = clock()
            lines = (
                f"{name} {rate * (now - start) if rate else 1} {int(now * 1000)}\n"
                for name, rate in rates
            )
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write("".join(lines).encode())

        def log_message(self, *_):
            pass

    with HTTPServer((address, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"{address}:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def guests(api):
    image = create_image(api, "for-rebalance")
    size = {"name": "for-rebalance", "vcpus": 1, "ram": 128, "disk": 1}
    flavor = api("compute", "/flavors", {"flavor": size})["flavor"]["id"]
    metadata = {"busy": {}, "shy": {"novatune_rebalance": "false"}}
    servers = {
        name: Server(api, name, image, flavor, host="cmp2", metadata=own)
        for name, own in metadata.items()
    }
    yield {name: server.wait_until_booted() for name, server in servers.items()}
    for server in servers.values():
        api("compute", f"/servers/{server.id}", method="DELETE")
    ours = {server.id for server in servers.values()}
    wait_for(
        lambda: ours.isdisjoint(s["id"] for s in api("compute", "/servers")["servers"]),
        "the guests to go",
    )
    api("compute", f"/flavors/{flavor}", method="DELETE")
    api("image", f"/v2/images/{image}", method="DELETE")


@pytest.fixture(scope="module")
def monitored(guests, tmp_path_factory):
    """Yield Prometheus's address, and the exporters' clock."""
    libvirt = [
        (f'{GUESTS}{{domain="{guests[name].domain}"}}', rate)
        for name, rate in (("busy", 0.3), ("shy", 0.4))
    ]
    clock = Clock()
    with ExitStack() as stack:
        targets = [stack.enter_context(exporter("127.0.0.2", libvirt, clock))]
        for number, (host, busy) in enumerate(BUSY.items(), 1):
            rates = [(f'node_uname_info{{nodename="{host}"}}', None)]
            rates += [
                (f'node_cpu_seconds_total{{cpu="{cpu}",mode="idle"}}', 1 - busy)
                for cpu in range(os.cpu_count())
            ]
            targets.append(stack.enter_context(exporter(f"127.0.0.{number}", rates, clock)))
        address = stack.enter_context(prometheus.running(tmp_path_factory.mktemp("data"), targets))
        wait_for(lambda: query(address, quote(f"{GUESTS} offset 5s")), "samples")
        yield address, clock


@pytest.fixture(scope="module")
def repository(monitored, tmp_path_factory):
    """It has no survey yet."""
    repository = Repository.create(tmp_path_factory.mktemp("rebalance"))
    repository.set(
        "group_vars/all",
        novatune_verify_prometheus_url=f"http://{monitored[0]}",
        novatune_verify_prometheus_password=PASSWORD,
        novatune_rebalance_window="5s",
        novatune_rebalance_max_age=f"{MAX_AGE}s",
    )
    return repository


@pytest.fixture(scope="module", autouse=True)
def earlier_moves_have_settled(api, monitored):
    wait_for(lambda: not recent_moves(api), "the load to show the last move")


def recent_moves(api):
    since = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - MAX_AGE - 5))
    return api("compute", f"/os-migrations?changes-since={since}")["migrations"]


def test_without_consent_it_only_shows_the_move(repository, guests):
    output = repository.run("rebalance")
    label = re.escape(f"busy ({guests['busy'].id})")
    assert re.search(rf"would move 1 guest: .* {label} 0.3 cmp2 \d+% -> \d+% cmp1 \d+% -> ", output)
    assert "Set novatune_allow_migration to true" in output
    assert PASSWORD not in output
    assert [server.moves for server in guests.values()] == [[], []]


def test_on_stale_metrics_it_does_nothing(repository, guests, monitored):
    address, clock = monitored
    fresh = quote(f"time() - timestamp(node_uname_info) < {MAX_AGE}")
    clock.stopped_at = clock()
    try:
        wait_for(lambda: not query(address, fresh), "the samples to grow old")
        output = repository.run("rebalance", CONSENT)
    finally:
        clock.stopped_at = None
    assert "cmp1, cmp2, cmp3: It is left alone, since node_cpu_seconds_total is stale" in output
    assert "No guest is moved." in output
    assert [server.moves for server in guests.values()] == [[], []]
    wait_for(lambda: query(address, fresh), "fresh samples")


def test_with_consent_it_moves_a_guest_off_the_hot_host(api, repository, guests):
    assert "would move 1 guest" in repository.run("rebalance", CONSENT, "--check")
    assert guests["busy"].moves == []

    assert "has moved 1 guest" in repository.run("rebalance", CONSENT, "--limit", "cmp2")
    assert (guests["busy"].moves, guests["shy"].moves) == (MOVED, [])
    assert guests["busy"].settled()["status"] == "ACTIVE"
    assert guests["busy"].id in [g["uuid"] for g in repository.state("guests/cmp1.json")["guests"]]

    # The load is as before, so only Nova's record of that move keeps the other guest there.
    api("compute", f"/servers/{guests['shy'].id}/metadata/novatune_rebalance", method="DELETE")
    output = repository.run("rebalance", CONSENT, "--extra-vars=novatune_rebalance_max_age=10m")
    assert "A guest has just come or gone" in output
    assert (guests["busy"].moves, guests["shy"].moves) == (MOVED, [])
