"""Whatever goes wrong, hosts pass with a neutral weight, and a warning names the cause."""

import base64
import itertools
import json
import logging
import socket
import threading
import time

import pytest

from tests.scheduler.support.cloud import CONF, aggregate, host
from tests.scheduler.support.server import BUSY, NOW, PEAK, SAMPLED, refusing, wait_for

LOGIN = "username = admin\npassword = hunter2\n"
TOKEN = base64.b64encode(b"admin:hunter2").decode()


@pytest.fixture
def hosts(prometheus):
    prometheus.load("busy", 0.95)
    prometheus.load("quiet", 0.1)
    return [host("busy", aggregates=[aggregate(weight_multiplier=50)]), host("quiet")]


def fails_open(plugin, hosts):
    passing, weights = plugin.passing(hosts), plugin.weights(hosts)
    return passing == ["busy", "quiet"] and weights == {"busy": 0, "quiet": 0}


def replying(status, body, **headers):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    return lambda handler: handler.reply(status, data, **headers)


def vector(*rows):
    return replying(200, {"status": "success", "data": {"resultType": "vector", "result": rows}})


def trickling(start):
    def misbehave(handler):
        handler.wfile.write(start)
        while not handler.server.owner.closing.wait(0.02):
            handler.wfile.write(b"x")

    return misbehave


def endless(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
    while True:
        handler.wfile.write(b"10000\r\n" + b" " * 0x10000 + b"\r\n")


def echoing(handler):
    error = f"bad login hunter2 in {handler.headers['Authorization']}"
    replying(400, {"status": "error", "error": error})(handler)


NO_VECTOR = "not an instant vector"
FAULTS = {
    "401": (replying(401, b"Unauthorized"), "HTTP 401: check username and password"),
    "503": (replying(503, b"<html>No server</html>"), "HTTP 503"),
    "error that repeats the login": (echoing, "HTTP 400: bad login *** in Basic ***"),
    "html": (replying(200, b"<html>"), NO_VECTOR),
    "binary": (replying(200, b"\xff\xfe\x00"), NO_VECTOR),
    "deep json": (replying(200, b"[" * 100_000), NO_VECTOR),
    "other json": (replying(200, [1]), NO_VECTOR),
    "matrix": (replying(200, {"data": {"resultType": "matrix", "result": []}}), NO_VECTOR),
    "bad value": (vector({"metric": {}, "value": [1, "x"]}), NO_VECTOR),
    "no rules": (vector(), "are the recording rules loaded?"),
    "not http": (lambda handler: handler.wfile.write(b"SSH-2.0\r\n"), "broken HTTP"),
    "hangs up": (lambda _handler: None, "RemoteDisconnected"),
    "cut short": (replying(200, b"{", **{"Content-Length": 99}), "cut short"),
    "too large": (replying(200, b"", **{"Content-Length": 10**10}), "max_reply_mb"),
    "endless": (endless, "max_reply_mb"),
    "hangs": (lambda handler: handler.server.owner.closing.wait(), "timed out"),
    "headers trickle": (trickling(b"HTTP/1.1 200 OK\r\nX: "), "timed out"),
    "body trickles": (trickling(b"HTTP/1.1 200 OK\r\n\r\n"), "timed out"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_server(prometheus, hosts, scheduler, warnings, caplog, fault):
    prometheus.misbehave, cause = FAULTS[fault]
    timeout = 0.2 if cause == "timed out" else 30
    plugin = scheduler(f"{LOGIN}timeout = {timeout}\nmax_reply_mb = 1")
    assert fails_open(plugin, hosts)
    [warning] = warnings("hosts pass")
    assert cause in warning
    assert "hunter2" not in caplog.text
    assert TOKEN not in caplog.text

    prometheus.misbehave = None
    assert wait_for(lambda: plugin.refresh().passing(hosts) == ["quiet"])


def test_a_refused_connection(hosts, scheduler, warnings):
    with refusing() as url:
        assert fails_open(scheduler(endpoints=url), hosts)
    assert "ConnectionRefusedError" in warnings("hosts pass")[0]


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_socket_that_never_accepts(hosts, scheduler, warnings, scheme):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"{scheme}://127.0.0.1:{listener.getsockname()[1]}"
        assert fails_open(scheduler("timeout = 0.2", endpoints=url), hosts)
    assert "timed out" in warnings("hosts pass")[0]


def test_passes_go_on_while_the_first_refresh_hangs(prometheus, hosts, live, warnings):
    release = threading.Event()

    def held(handler):
        release.wait()
        handler.reply(200, prometheus.body(handler.query))

    prometheus.misbehave = held
    plugin = live("timeout = 3600")
    assert fails_open(plugin, hosts)
    wait_for(lambda: prometheus.requests)
    assert all(fails_open(plugin, hosts) for _ in range(20))
    assert len(prometheus.requests) == 1
    assert warnings("cold start")
    release.set()
    wait_for(lambda: plugin.passing(hosts) == ["quiet"])


def test_no_endpoints(hosts, scheduler, warnings):
    assert fails_open(scheduler(endpoints=""), hosts)
    assert warnings("endpoints is empty")


def test_data_outlives_a_short_outage_only(prometheus, hosts, scheduler, warnings, skip_ahead):
    plugin = scheduler()
    prometheus.misbehave = replying(503, b"")
    skip_ahead(200)
    assert plugin.refresh().passing(hosts) == ["quiet"]
    skip_ahead(95)
    assert fails_open(plugin, hosts)
    assert warnings("busy, quiet: stale samples")
    skip_ahead(10)
    assert fails_open(plugin, hosts)
    assert "HTTP 503" in warnings("the data is stale")[0]


def without(*queries):
    def spoil(prometheus):
        for query in queries:
            del prometheus.series[query][-1]

    return spoil


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda server: server.load("odd", "NaN"), "NaN"),
        (lambda server: server.load("odd", 0.99, "+Inf"), "NaN"),
        (lambda server: server.load("odd", 99), "no share of 1"),
        (lambda server: server.load("odd", 0.99, age=400), "dead exporter"),
        (without(BUSY, SAMPLED), "dead exporter"),
        (without(PEAK), f"partial data, without {PEAK}"),
        (without(BUSY), f"partial data, without {BUSY}"),
        (without(BUSY, PEAK, SAMPLED), "no series matches"),
    ],
)
def test_one_hosts_bad_data_spares_the_others(prometheus, hosts, scheduler, warnings, spoil, cause):
    prometheus.load("odd", 0.99)
    spoil(prometheus)
    hosts.insert(0, host("odd"))
    hosts[1].aggregates = []
    plugin = scheduler()
    assert plugin.passing(hosts) == ["odd", "quiet"]
    weights = plugin.weights(hosts)
    assert weights["odd"] == pytest.approx((weights["busy"] + weights["quiet"]) / 2)
    [warning] = warnings()
    assert "odd: " in warning
    assert cause in warning


def test_a_partial_reply_is_used_and_reported(prometheus, hosts, scheduler, warnings):
    prometheus.misbehave = lambda h: h.reply(200, prometheus.body(h.query, warnings=["store down"]))
    assert scheduler().passing(hosts) == ["quiet"]
    assert warnings("may be partial: store down")


def test_warnings_are_rate_limited(prometheus, hosts, scheduler, warnings, skip_ahead):
    prometheus.misbehave = replying(503, b"")
    plugin = scheduler()
    for expected in (2, 4):
        for _ in range(20):
            plugin.refresh().rank(hosts)
        assert len(warnings()) == expected
        skip_ahead(301)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("refresh_interval = soon", "refresh_interval is invalid"),
        ("refresh_interval = 600", "must be below max_age"),
        ("cpu_load_limit = nan", "cpu_load_limit is invalid"),
        ("cpu_load_limit = 85", "cpu_load_limit is invalid"),
        ("shadow = maybe", "shadow is invalid"),
        ("password = x$hunter2", "password is invalid"),
        ("endpoints = admin:hunter2@vip:9091", "not of the form"),
        ("endpoints = http://admin:hunter2@vip:port", "not of the form"),
        ("endpoints = http://127.0.0.1:1/hunter2@vip", "percent-encode"),
        ("endpoints = http://127.0.0.1:1?hunter2@vip", "percent-encode"),
        ("endpoints = http://admin:x@127.0.0.1:1#hunter2@vip", "percent-encode"),
        ("password = hunter2$password", "password is invalid"),
        ("config_file = /nonexistent/plugin.conf", "cannot read"),
    ],
)
def test_a_bad_option(prometheus, hosts, scheduler, warnings, caplog, options, cause):
    assert fails_open(scheduler(options), hosts)
    assert cause in warnings("Disabled")[0]
    assert not prometheus.requests
    # oslo.service does this at start and on SIGHUP.
    CONF.log_opt_values(logging.getLogger("novatune_scheduler.options"), logging.INFO)
    assert "external_scheduler.timeout" in caplog.text
    assert "hunter2" not in caplog.text


def test_the_thread_outlives_failures(prometheus, hosts, live):
    prometheus.misbehave = replying(200, b"garbage")
    plugin = live("refresh_interval = 0.02")
    plugin.passing(hosts)
    wait_for(lambda: len(prometheus.requests) > 3)
    prometheus.misbehave = None
    wait_for(lambda: plugin.passing(hosts) == ["quiet"])


def test_an_idle_worker_asks_once_an_interval(prometheus, hosts, live):
    plugin = live("refresh_interval = 200")
    wait_for(lambda: plugin.rank(hosts) == hosts[1:])
    time.sleep(0.1)
    assert [request.query for request in prometheus.requests] == [BUSY, PEAK, SAMPLED]


@pytest.mark.parametrize("caches", [1, 2])
def test_a_reply_that_a_cache_repeats_goes_stale(
    scheduler, prometheus, hosts, skip_ahead, warnings, caches
):
    prometheus.clock = itertools.repeat(NOW)
    plugin = scheduler("max_age = 300")
    for turn in range(7):
        prometheus.load("busy", 0.95, age=10 + turn % caches)
        assert plugin.refresh().passing(hosts) == ["quiet"] or turn > 4
        skip_ahead(65)
    assert fails_open(plugin.refresh(), hosts)
    assert "repeats an old reply" in warnings("the data is stale")[0]
    prometheus.clock = itertools.count(NOW + 1)
    assert plugin.refresh().passing(hosts) == ["quiet"]
