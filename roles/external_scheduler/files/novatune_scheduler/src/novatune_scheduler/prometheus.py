"""Instant queries to Prometheus. Only the background thread calls this."""

from __future__ import annotations

import base64
import json
import ssl
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import process
from .options import Settings
from .transport import Endpoint, FetchError, exchange, tls_context

_HINTS = {401: "check username and password", 403: "check username and password"}


class Series(NamedTuple):
    instance: str
    nodename: str
    value: float
    time: float
    """When the query was evaluated, by Prometheus's clock."""


class Client:
    def __init__(self, settings: Settings, trusted: Sequence[Endpoint]) -> None:
        """nova.conf's credentials go only to the servers of `trusted`."""
        self._settings = settings
        self._trusted = {endpoint.origin for endpoint in trusted}
        self._context: ssl.SSLContext | None = None

    def query(self, endpoint: Endpoint, query: str, timeout: float | None = None) -> list[Series]:
        settings = self._settings
        headers = {"Accept": "application/json", "User-Agent": "novatune-scheduler"}
        headers["Cache-Control"] = "no-cache"
        secrets = []
        login = endpoint.login
        if not login and settings.username and endpoint.origin in self._trusted:
            login = f"{settings.username}:{settings.password}"
        if login:
            token = base64.b64encode(login.encode()).decode()
            headers["Authorization"] = f"Basic {token}"
            secrets = [token, login.partition(":")[2]]
        secure = endpoint.origin[0] == "https"
        if secure and not self._context:
            self._context = tls_context(settings.ca_file)
        status, body = exchange(
            endpoint,
            query,
            headers,
            self._context if secure else None,
            timeout=timeout or settings.timeout,
            limit=settings.max_reply_mb << 20,
        )
        reply = _json(body)
        if status != 200 or reply.get("status") == "error":
            hint = "redirects are not followed" if 300 <= status < 400 else _HINTS.get(status)
            reason = hint or _quoted(reply.get("error", "no reason given"), secrets)
            raise FetchError(f"HTTP {status}: {reason}")
        series = _vector(reply)
        if reply.get("warnings"):
            process.warn(
                ("partial", endpoint),
                "%s warns that its data may be partial: %s",
                endpoint,
                _quoted(reply["warnings"], secrets),
            )
        return series


def _json(body: bytes) -> dict[str, Any]:
    try:
        reply = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    return reply if isinstance(reply, dict) else {}


def _vector(reply: dict[str, Any]) -> list[Series]:
    try:
        if reply["data"]["resultType"] != "vector":
            raise ValueError
        return [
            Series(
                str(item["metric"].get("instance", "")),
                str(item["metric"].get("nodename", "")),
                float(item["value"][1]),
                float(item["value"][0]),
            )
            for item in reply["data"]["result"]
        ]
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
        raise FetchError("the reply is not an instant vector in Prometheus's JSON") from None


def _quoted(text: object, secrets: Sequence[str]) -> str:
    """Make a server's words fit for the log. A proxy's may repeat the request."""
    result = " ".join(map(str, text)) if isinstance(text, list) else str(text)
    for secret in filter(None, secrets):
        result = result.replace(secret, "***")
    return " ".join(result.split())[:300]
