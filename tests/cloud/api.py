"""An admin's requests to the cloud, made without the client that the playbooks use."""

import json
import time
import urllib.error
import urllib.request
from functools import cached_property

from tests.cloud.nodes import CTL1

URLS = {
    "identity": f"http://{CTL1.address}:5000/v3",
    "compute": f"http://{CTL1.address}:8774/v2.1",
    "placement": f"http://{CTL1.address}:8780",
    "image": f"http://{CTL1.address}:9292",
    "network": f"http://{CTL1.address}:9696",
}
PASSWORD = "admin-password"
_VERSIONS = {"compute": "2.96", "placement": "1.39"}
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def wait_for(condition, what, seconds=600):
    """Return the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}. See .cache/cloud/logs."
        time.sleep(1)
    return value


class Api:
    def __call__(self, service, path, body=None, method=None):
        """A GET, or with a body a POST."""
        headers = {"X-Auth-Token": self._token}
        if service in _VERSIONS:
            headers["OpenStack-API-Version"] = f"{service} {_VERSIONS[service]}"
        with _open(URLS[service] + path, body, method, headers) as response:
            return json.loads(response.read() or "null")

    @cached_property
    def _token(self):
        admin = {"name": "admin", "domain": {"id": "default"}}
        identity = {"methods": ["password"], "password": {"user": admin | {"password": PASSWORD}}}
        body = {"auth": {"identity": identity, "scope": {"project": admin}}}
        with _open(f"{URLS['identity']}/auth/tokens", body, "POST", {}) as response:
            return response.headers["X-Subject-Token"]


def _open(url, body, method, headers):
    raw = isinstance(body, bytes)
    data = body if raw or body is None else json.dumps(body).encode()
    kind = {"Content-Type": "application/octet-stream" if raw else "application/json"}
    request = urllib.request.Request(url, data, headers | kind, method=method)
    try:
        return _DIRECT.open(request, timeout=300)
    except urllib.error.HTTPError as error:
        raise AssertionError(f"{request.get_method()} {url}: {error}: {error.read()}") from None
