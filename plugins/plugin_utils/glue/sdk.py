"""Requests to Nova and Placement from the controller. A drain makes too many for a module each."""

import time
from collections.abc import Mapping
from typing import Any

from ...module_utils.api import ApiError
from ..cloud import login, nova

# Here it is imported once, before Ansible forks for each task.
try:
    import openstack
    from keystoneauth1.exceptions import ClientException, EndpointNotFound, Unauthorized
    from openstack.exceptions import SDKException
except ImportError:
    _HAS_SDK = False
else:
    _HAS_SDK = True

# To change a service, Nova waits a minute for a nova-compute that has just gone down.
_TIMEOUT = 120
# A control host's reboot drops requests until the load balancer has noticed.
_PAUSES = (1, 4, 10)
# Left alone, the SDK repeats any request that got no answer, and clouds.yaml may switch a cache on.
_JUST_ONCE = {
    "connect_retries": 0,
    "status_code_retries": 0,
    "skip_cache": True,
    "raise_exc": False,
}


class Sdk:
    def __init__(self, cloud: str | None, *, patient: bool = True) -> None:
        self._name, self._pauses = cloud, _PAUSES if patient else ()
        if not _HAS_SDK:
            raise ApiError("openstacksdk is not installed for the controller's Python")
        self._cloud = _connect(cloud)

    def __call__(self, service: str, method: str, path: str, body: object) -> Any:
        """Only a GET is repeated, since any other request may have arrived."""
        for pause in self._pauses if method == "GET" else ():
            try:
                return self._send(service, method, path, body)
            except nova.UnansweredError:
                time.sleep(pause)
        return self._send(service, method, path, body)

    def _send(self, service: str, method: str, path: str, body: object) -> Any:
        try:
            response = getattr(self._cloud, service).request(
                path, method, json=body, microversion=nova.MICROVERSIONS.get(service), **_JUST_ONCE
            )
            if response.status_code < 300:
                return response.json() if response.content else None
        except Unauthorized:
            raise ApiError(login.refused(self._name)) from None
        except EndpointNotFound as error:
            raise ApiError(self._unfit() or f"{service}: {error}") from None
        except (ClientException, SDKException, ValueError) as error:
            raise nova.UnansweredError(f"{service}: {error}") from None
        except Exception as error:
            # For some faults in an entry, keystoneauth raises nothing more exact.
            raise ApiError(f"{login.entry_name(self._name)} cannot be used: {error}") from None
        status = response.status_code
        problem = f"{service} answered {status} to {method} {path}{_explanation(response)}"
        if status == 403:
            raise ApiError(self._unfit() or problem)
        kind = nova.NotFoundError if status == 404 else ApiError
        raise (nova.UnansweredError if status >= 500 else kind)(problem)

    def _unfit(self) -> str | None:
        token = getattr(self._cloud.session.auth, "auth_ref", None)
        return login.unfit(self._name, token.project_name, token.role_names) if token else None


def _connect(cloud: str | None) -> Any:
    try:
        connection = openstack.connect(cloud=cloud, api_timeout=_TIMEOUT)
    except (ClientException, SDKException) as error:
        cause = str(error).rstrip(".")
        raise ApiError(
            f"{login.entry_name(cloud)} cannot be used: {cause}. {login.FILES}"
        ) from None
    except Exception as error:
        # A parser's own words would quote the line, which may be the password's.
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + 1} of {mark.name}" if mark else "clouds.yaml or secure.yml"
        raise ApiError(f"{place} cannot be read. {login.FILES}") from None
    config = connection.config.config
    if problem := login.missing(cloud, config.get("auth_type"), config.get("auth") or {}):
        raise ApiError(problem)
    return connection


def _explanation(response: Any) -> str:
    try:
        faults = [fault for fault in response.json().values() if isinstance(fault, Mapping)]
        return f": {faults[0]['message']}"
    except (ValueError, LookupError, AttributeError):
        return ""
