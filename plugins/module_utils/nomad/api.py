"""Nomad's HTTP API. TLS is always verified, and the token follows no redirect and no proxy."""

from __future__ import annotations

import http.client
import json
import os
import socket
import ssl
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode, urlsplit

# The variables that Nomad's own command line reads, for what is not given.
ENVIRONMENT = {
    "address": "NOMAD_ADDR",
    "token": "NOMAD_TOKEN",
    "ca_cert": "NOMAD_CACERT",
    "client_cert": "NOMAD_CLIENT_CERT",
    "client_key": "NOMAD_CLIENT_KEY",
    "tls_server_name": "NOMAD_TLS_SERVER_NAME",
}
_TIMEOUT = 60


class NomadError(Exception):
    """The message names the cause and the remedy."""


class Nomad:
    def __init__(self, connection: Mapping[str, str]) -> None:
        self._url = urlsplit(connection["address"])
        if self._url.scheme not in ("http", "https") or not self._url.hostname:
            raise NomadError("NOMAD_ADDR is no HTTP or HTTPS URL. Set novatune_nomad_address.")
        self._host = self._url.hostname
        self._token = connection.get("token")
        self._server_name = connection.get("tls_server_name") or self._host
        self._tls = _tls_context(connection) if self._url.scheme == "https" else None

    @property
    def is_exposed(self) -> bool:
        return not self._tls and self._host not in ("localhost", "127.0.0.1", "::1")

    def get(self, path: str, **query: str) -> Any:
        """Return None for what does not exist."""
        return self.call("GET", path, None, **query)

    def call(self, method: str, path: str, body: object = None, **query: str) -> Any:
        deadline = time.monotonic() + _TIMEOUT
        while True:
            status, answer = self._exchange(method, f"/v1/{path}?{urlencode(query)}", body)
            # A server that has just been restarted holds an election first.
            if status != 500 or "No cluster leader" not in answer or time.monotonic() > deadline:
                break
            time.sleep(1)
        if status == 404 and method == "GET":
            return None
        if status == 403:
            raise NomadError(
                f"Nomad denied {method} /v1/{path}. Set novatune_nomad_token to a management "
                "token, which alone may write an ACL policy."
            )
        if status not in (200, 204):
            raise NomadError(f"Nomad refused {method} /v1/{path}: {answer.strip()[:1000]}")
        try:
            return json.loads(answer or "null")
        except ValueError:
            raise NomadError(
                f"{self._host} does not answer as Nomad does. Check novatune_nomad_address."
            ) from None

    def _exchange(self, method: str, target: str, body: object) -> tuple[int, str]:
        headers = {"X-Nomad-Token": self._token} if self._token else {}
        data = None if body is None else json.dumps(body)
        try:
            connection = self._connect()
            try:
                connection.request(method, self._url.path.rstrip("/") + target, data, headers)
                response = connection.getresponse()
                return response.status, response.read().decode("utf-8", "replace")
            finally:
                connection.close()
        except ssl.SSLError as error:
            raise NomadError(
                f"TLS with Nomad at {self._host} failed: {error}. Check novatune_nomad_ca_cert, "
                "novatune_nomad_tls_server_name and novatune_nomad_client_cert."
            ) from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            # A ValueError would quote a malformed token.
            reason = "bad port or token" if isinstance(error, ValueError) else error
            raise NomadError(
                f"Nomad at {self._host} cannot be reached: {reason}. Check novatune_nomad_address."
            ) from None

    def _connect(self) -> http.client.HTTPConnection:
        port = self._url.port or (443 if self._tls else 80)
        connection = http.client.HTTPConnection(self._host, port)
        connection.sock = socket.create_connection((self._host, port), _TIMEOUT)
        if self._tls:
            # Nomad's certificates name a role and a region, and seldom the host.
            name = self._server_name
            connection.sock = self._tls.wrap_socket(connection.sock, server_hostname=name)
        return connection


def with_environment(given: Mapping[str, str | None]) -> dict[str, str]:
    merged = {key: given.get(key) or os.environ.get(name) for key, name in ENVIRONMENT.items()}
    return {key: value for key, value in merged.items() if value}


def _tls_context(connection: Mapping[str, str]) -> ssl.SSLContext:
    ca, cert, key = (
        os.path.expanduser(connection[name]) if name in connection else None
        for name in ("ca_cert", "client_cert", "client_key")
    )
    try:
        context = ssl.create_default_context(cafile=ca)
        if cert:
            # Without a password, OpenSSL would prompt for that of an encrypted key.
            context.load_cert_chain(cert, key, password="")
    except OSError as error:
        raise NomadError(
            f"A certificate or key cannot be loaded: {error}. novatune_nomad_ca_cert, "
            "novatune_nomad_client_cert and novatune_nomad_client_key are paths of PEM files on "
            "the config host."
        ) from None
    return context
