"""Ask Prometheus from the config host, which reaches the cloud's internal addresses."""

from collections.abc import Mapping
from typing import Any

from ...module_utils.api import ApiError
from ...module_utils.file_batch import unpack
from ..variables.prometheus import Access
from .config_host import CallModule
from .rendering import complaint


def ask(call: CallModule, access: Access, queries: Mapping[str, str]) -> dict[str, Any]:
    """Return the recording `rules`, and each query's `values` by `nodename`."""
    arguments = {
        "url": access.prometheus_url,
        "authorization": access.prometheus_authorization,
        "ca_file": access.prometheus_ca_file,
        "queries": queries,
    }
    given = {key: value for key, value in arguments.items() if value}
    result = call("novatune.compute.prometheus_series", given)
    if "response" not in result:
        raise ApiError(" ".join(complaint(result).split())[:300])
    return dict(unpack(result["response"]))
