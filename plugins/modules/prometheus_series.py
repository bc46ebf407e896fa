#!/usr/bin/python
from __future__ import annotations

DOCUMENTATION = r"""
module: prometheus_series
short_description: Read the rules and some series from Prometheus (internal)
extends_documentation_fragment: novatune.compute.common.internal
options:
  url:
    description: Where Prometheus is.
    type: str
    required: true
  authorization:
    description: The value of that header. Ansible blots a secret out of results, and unlike a short
      password, this cannot occur in the packed response by chance.
    type: str
  ca_file:
    description: The CA bundle for HTTPS. By default the system's.
    type: path
  queries:
    description: Instant queries by name, each with one series for each C(nodename).
    type: dict
    required: true
"""

import json
import os
from http.client import HTTPException
from typing import Any

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.urls import open_url

from ..module_utils import file_batch
from ..module_utils.api import ApiError
from ..module_utils.live.prometheus import read_series

TIMEOUT = 30


def main() -> None:
    module = AnsibleModule(
        {
            "url": {"type": "str", "required": True},
            "authorization": {"type": "str", "no_log": True},
            "ca_file": {"type": "path"},
            "queries": {"type": "dict", "required": True},
        },
        supports_check_mode=True,
    )
    given = module.params
    if given["ca_file"] and not os.path.exists(given["ca_file"]):
        module.fail_json(msg=f"the config host has no {given['ca_file']}")
    headers = {"Authorization": given["authorization"]} if given["authorization"] else {}

    def get(path: str) -> Any:
        try:
            with open_url(
                given["url"].rstrip("/") + path,
                headers=headers,
                use_netrc=False,
                # A redirect would take the password along.
                follow_redirects="none",
                ca_path=given["ca_file"],
                timeout=TIMEOUT,
            ) as reply:
                return json.load(reply)
        except json.JSONDecodeError:
            raise ApiError("the answer is not that of Prometheus") from None
        except (OSError, HTTPException, ValueError) as error:
            raise ApiError(str(error)) from None

    try:
        series = read_series(get, given["queries"])
    except ApiError as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=False, response=file_batch.pack(series))


if __name__ == "__main__":
    main()
