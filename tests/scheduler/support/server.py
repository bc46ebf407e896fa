"""A stand-in for Prometheus on loopback, which can fail in ways that the real one will not."""

import contextlib
import itertools
import json
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

BUSY = "novatune:shared_cpu_busy:ratio"
PEAK = "novatune:shared_cpu_busy:quantile"
SAMPLED = "novatune:cpu_sample:timestamp"
# Far from our own clock, which the plugin must not compare it with.
NOW = 1_000_000_000


class Server:
    def __init__(self, tls=None):
        self.series = {}
        """From query to a list of (labels, value)."""
        self.clock = itertools.count(NOW, 0.001)
        self.requests = []
        self.misbehave = None
        """Takes the handler, and answers in our place."""
        self.closing = threading.Event()
        self._http = _Http(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def load(self, instance, busy, peak=None, *, nodename=None, age=10):
        """Set what the collection's rules would record for a host."""
        labels = {"instance": instance, "nodename": nodename or instance}
        for query, value in ((BUSY, busy), (PEAK, peak or busy), (SAMPLED, NOW - age)):
            others = [row for row in self.series.get(query, ()) if row[0]["instance"] != instance]
            self.series[query] = [*others, (labels, value)]

    def vector(self, query, values):
        self.series[query] = [({"instance": name}, value) for name, value in values.items()]

    def body(self, query, **extra):
        now = next(self.clock)
        rows = [{"metric": m, "value": [now, str(v)]} for m, v in self.series.get(query, ())]
        data = {"resultType": "vector", "result": rows}
        return json.dumps({"status": "success", "data": data, **extra}).encode()

    def hang(self):
        self.misbehave = lambda _handler: self.closing.wait()


class _Http(ThreadingHTTPServer):
    def handle_error(self, *_):
        """The plugin hangs up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._answer(urlsplit(self.path).query)

    def do_POST(self):
        self._answer(self.rfile.read(int(self.headers["Content-Length"])).decode())

    def _answer(self, form):
        owner = self.server.owner
        [self.query] = parse_qs(form)["query"]
        owner.requests.append(self)
        if owner.misbehave:
            owner.misbehave(self)
        elif urlsplit(self.path).path.endswith("/api/v1/query"):
            self.reply(200, owner.body(self.query))
        else:
            self.reply(404, b"")

    def reply(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def refusing():
    """Yield the URL of a port that is ours, and on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result
