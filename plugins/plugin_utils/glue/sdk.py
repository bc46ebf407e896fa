"""Requests to Nova and Placement from the controller. A drain makes too many for a module each."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Any

from ...module_utils.api import ApiError, Get
from ..api import placement
from ..rollout import nova

# Here it is imported once, before Ansible forks for each task.
try:
    import openstack
    from keystoneauth1.exceptions import ClientException
    from openstack.exceptions import SDKException
except ImportError:
    _HAS_SDK = False
else:
    _HAS_SDK = True

# To change a service, Nova waits a minute for a nova-compute that has just gone down.
_TIMEOUT = 120
# From 2.53 on, a hypervisor's id is its provider's. From 2.68, no migration can be forced.
_VERSIONS = {"compute": "2.71", "placement": placement.MICROVERSION}
# A control host's reboot drops requests until the load balancer has noticed.
_PAUSES = (1, 4, 10)


class Sdk:
    def __init__(self, cloud: str | None, *, patient: bool = True) -> None:
        self._pauses = _PAUSES if patient else ()
        if not _HAS_SDK:
            raise ApiError("openstacksdk is not installed for the controller's Python")
        self._errors = (ClientException, SDKException)
        try:
            self._cloud = openstack.connect(cloud=cloud, api_timeout=_TIMEOUT)
        except self._errors as error:
            raise ApiError(str(error)) from None

    def reader(self, service: str) -> Get:
        return lambda path: self(service, "GET", path, None)

    def __call__(self, service: str, method: str, path: str, body: object) -> Any:
        # An action that may have arrived is not sent again.
        for pause in (*(() if method == "POST" else self._pauses), 0):
            try:
                response = getattr(self._cloud, service).request(
                    path, method, json=body, microversion=_VERSIONS[service], raise_exc=False
                )
                if response.status_code < 300:
                    return response.json() if response.content else None
            except (*self._errors, ValueError) as error:
                problem = f"{service}: {error}"
            else:
                problem = f"{service} answered {response.status_code} to {method} {path}"
                problem += _explanation(response)
                if response.status_code < 500:
                    raise (nova.NotFoundError if response.status_code == 404 else ApiError)(problem)
            time.sleep(pause)
        raise ApiError(problem)


def _explanation(response: Any) -> str:
    try:
        faults = [fault for fault in response.json().values() if isinstance(fault, Mapping)]
        return f": {faults[0]['message']}"
    except (ValueError, LookupError, AttributeError):
        return ""
