"""The real openstacksdk, against a server that fails on purpose."""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

from tests.support import CHECKOUT, tool, write_tree

CLIENT = """
from plugins.plugin_utils.glue import sdk
from plugins.plugin_utils.cloud.nova import ApiError, Nova, Server, Service
sdk._TIMEOUT, sdk._PAUSES = 2, (0, 0)
try:
    nova = Nova(sdk.Sdk("test"))
    print("answer:", nova.{call})
except ApiError as error:
    print("error:", error)
"""
VERSION = {"id": "v2.1", "status": "CURRENT", "version": "2.96", "min_version": "2.1"}


class Faulty(BaseHTTPRequestHandler):
    def answer(self):
        server = self.server
        if self.path.rstrip("/") == "/v2.1":
            links = [{"rel": "self", "href": server.url}]
            return self.send(200, {"version": VERSION | {"links": links}})
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        server.seen.append(self.command)
        if self.path.startswith("/v2.1/os-services?"):
            return self.send(200, {"services": [server.service]})
        if server.fault == "hangs":
            server.over.wait()
        return self.send(504, {}) if server.fault == "504" else None

    do_GET = do_POST = do_PUT = answer  # noqa: N815

    def send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture(params=["504", "drops", "hangs"])
def server(request, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Faulty) as server:
        server.fault, server.seen, server.over = request.param, [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/v2.1"
        server.service = {"id": "1", "host": "a", "zone": "z", "state": "down"}
        server.service |= {"status": "disabled", "disabled_reason": "ours", "forced_down": False}
        entry = {"auth_type": "none", "compute_endpoint_override": server.url}
        entry |= {"connect_retries": 3, "status_code_retries": 3, "retriable_status_codes": [504]}
        write_tree(tmp_path, {"clouds.yaml": yaml.safe_dump({"clouds": {"test": entry}})})
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.over.set()
        server.shutdown()


def ask(folder, call="services()"):
    environment = {"PYTHONPATH": str(CHECKOUT), "HOME": str(folder)}
    command = [tool("api", "python"), "-c", CLIENT.format(call=call)]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True, timeout=120)


def test_only_a_request_that_changes_nothing_is_repeated(server, tmp_path):
    assert "error: compute" in ask(tmp_path, "migrate(Server('1', 'web', 'a'), 'b', live=True)")
    assert "error: compute" in ask(tmp_path, "server('1')")
    assert server.seen == ["POST", "GET", "GET", "GET"]


def test_a_service_is_read_again_when_its_change_gets_no_answer(server, tmp_path):
    assert ask(tmp_path, "disable(Service('1', 'a'), 'ours')") == "answer: None\n"
    assert "error: compute" in ask(tmp_path, "enable(Service('1', 'a'))")
    assert server.seen == ["PUT", "GET"] * 2


@pytest.mark.parametrize(
    ("secure", "words"),
    [
        ("clouds: {other: {auth: {password: hunter2}}}", "has no password. Put it in secure.yml"),
        ("clouds:\n  test:\n    auth:\n      password: *hunter2\n", "line 4 of "),
        ("$ANSIBLE_VAULT;1.1;AES256\n6162", "and not encrypted"),
    ],
)
def test_a_password_that_cannot_be_found_names_the_file(tmp_path, secure, words):
    entry = {"auth": {"auth_url": "http://127.0.0.1:9/v3", "username": "admin"}}
    clouds = yaml.safe_dump({"clouds": {"test": entry}})
    write_tree(tmp_path, {"clouds.yml": clouds, "secure.yml": secure})
    said = ask(tmp_path)
    assert (words in said, "secure.yml" in said, "hunter2" in said) == (True, True, False), said
