"""One HTTP exchange, bounded in time and size.

This is `http.client`, which knows no proxy variables, .netrc or redirects, so credentials go to the
configured server only. The timeouts of `requests` bound each read, but not a reply that trickles.
"""

from __future__ import annotations

import http.client
import io
import socket
import ssl
import time
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlencode, urlsplit

from .options import ConfigError

QUERY_PATH = "/api/v1/query"
LONGEST_GET = 2000


class FetchError(Exception):
    """Its text names the cause, and is safe to log."""


@dataclass(frozen=True)
class Endpoint:
    origin: tuple[str, str, int]
    path: str
    parameters: str = field(repr=False)
    login: str | None = field(repr=False)
    """USER:PASSWORD, if the URL has them."""

    @classmethod
    def parse(cls, url: str) -> Endpoint:
        try:
            parts = urlsplit(url.strip())
            port = parts.port or {"http": 80, "https": 443}[parts.scheme]
            if parts.scheme not in ("http", "https") or not parts.hostname:
                raise ValueError
        except (KeyError, ValueError):
            # The URL is not repeated, since it may hold a password.
            raise ConfigError("an endpoint is not of the form http[s]://HOST[:PORT]") from None
        # A bare /, ? or # ends the login early, and its rest would be logged as the host and path.
        if "@" in parts.path + parts.query + parts.fragment:
            raise ConfigError("an endpoint has an @ after its host: percent-encode its password")
        path = parts.path.rstrip("/").removesuffix(QUERY_PATH) + QUERY_PATH
        login = parts.username and unquote(f"{parts.username}:{parts.password or ''}")
        return cls((parts.scheme, parts.hostname, port), path, parts.query, login or None)

    def __str__(self) -> str:
        scheme, host, port = self.origin
        return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}{self.path}"


def tls_context(ca_file: str) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=ca_file or None)
    except OSError as error:
        raise FetchError(f"cannot load the CA file {ca_file}: {error}") from None
    # Python 3.13 would refuse private CAs without key usage, which the earlier ones accept.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def exchange(
    endpoint: Endpoint,
    query: str,
    headers: dict[str, str],
    context: ssl.SSLContext | None,
    *,
    timeout: float,
    limit: int,
) -> tuple[int, bytes]:
    """Send a query, and return the reply's status and body."""
    deadline = time.monotonic() + timeout
    _, host, port = endpoint.origin
    form = urlencode({"query": query, "timeout": f"{timeout:.3f}"})
    form = "&".join(filter(None, (endpoint.parameters, form)))
    try:
        connection = (
            http.client.HTTPSConnection(host, port, timeout=timeout, context=context)
            if context
            else http.client.HTTPConnection(host, port, timeout=timeout)
        )
        try:
            connection.connect()
            connection.sock.settimeout(_left(deadline))
            if len(form) <= LONGEST_GET:
                connection.request("GET", f"{endpoint.path}?{form}", headers=headers)
            else:
                kind = {"Content-Type": "application/x-www-form-urlencoded"}
                connection.request("POST", endpoint.path, form, {**headers, **kind})
            return _read(_TimedReader(connection.sock, deadline), limit)
        finally:
            connection.close()
    except (socket.timeout, TimeoutError):
        raise FetchError(f"timed out after {timeout:g} s") from None
    except OSError as error:
        raise FetchError(f"{type(error).__name__}: {error}") from None
    except (http.client.HTTPException, ValueError) as error:
        raise FetchError(f"broken HTTP exchange ({type(error).__name__})") from None


def _read(reader: Any, limit: int) -> tuple[int, bytes]:
    with http.client.HTTPResponse(reader) as response:
        response.begin()
        body = b"" if (response.length or 0) > limit else response.read(limit + 1)
        if len(body) + (response.length or 0) > limit:
            raise FetchError(f"the reply is larger than max_reply_mb ({limit >> 20} MiB)")
        if response.length:
            raise FetchError("the reply was cut short")
        return response.status, body


def _left(deadline: float) -> float:
    left = deadline - time.monotonic()
    if left <= 0:
        raise TimeoutError
    return left


class _TimedReader(io.RawIOBase):
    """Stands in for the socket, and gives each read only the time that is left."""

    def __init__(self, connection: socket.socket, deadline: float) -> None:
        self._connection = connection
        self._deadline = deadline

    def makefile(self, _mode: str) -> io.BufferedReader:
        return io.BufferedReader(self, 1 << 16)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._connection.settimeout(_left(self._deadline))
        data = self._connection.recv(min(len(buffer), 1 << 16))
        buffer[: len(data)] = data
        return len(data)
