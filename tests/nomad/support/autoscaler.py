#!/usr/bin/env python3
"""Stands in for the Autoscaler: it is healthy, shows what it was given, and relays requests."""

import http.client
import json
import os
import re
import socket
import ssl
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import urlsplit

FLAGS = dict(argument.split("=", 1) for argument in sys.argv[2:])


def given():
    policies = Path(FLAGS["-policy-dir"]).iterdir() if "-policy-dir" in FLAGS else ()
    return {
        "arguments": sys.argv[1:],
        "agent": Path(FLAGS["-config"]).read_text(),
        "policies": {path.name: path.read_text() for path in policies},
        "environment": dict(os.environ),
    }


def ask_nomad(method, path, body):
    connection = http.client.HTTPConnection("localhost")
    connection.sock = socket.socket(socket.AF_UNIX)
    connection.sock.connect(FLAGS["-nomad-address"].removeprefix("unix://"))
    headers = {"X-Nomad-Token": os.environ["NOMAD_TOKEN"]}
    connection.request(method, f"/v1/{path}", body and json.dumps(body), headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def ask_prometheus():
    """With the keys that the Autoscaler's plugin reads."""
    block = Path(FLAGS["-config"]).read_text().partition('apm "prometheus"')[2].partition("}")[0]
    config = dict(re.findall(r'(\w+) += "(.*)"', block))
    tls = ssl.create_default_context(cafile=config.get("ca_cert"))
    connection = http.client.HTTPSConnection(urlsplit(config["address"]).netloc, context=tls)
    headers = {key[7:]: value for key, value in config.items() if key.startswith("header_")}
    connection.request("GET", "/api/v1/query?query=vector(7)", headers=headers)
    return connection.getresponse().status


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/prometheus":
            self.answer(200, ask_prometheus())
        else:
            self.answer(200 if self.path in ("/v1/health", "/given") else 404, given())

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.answer(200, ask_nomad(*request))

    def answer(self, status, data):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(data).encode())


if __name__ == "__main__":
    address = FLAGS["-http-bind-address"], int(FLAGS["-http-bind-port"])
    HTTPServer(address, Handler).serve_forever()
