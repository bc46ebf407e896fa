#!/usr/bin/python
from __future__ import annotations

DOCUMENTATION = r"""
module: capacity
short_description: Read what Nova's hosts hold and have room for (internal)
description:
  - The role C(capacity) calls this once, through its action. It is not meant for playbooks.
author: The novatune maintainers
requirements:
  - openstacksdk
options:
  cloud:
    description: The entry in C(clouds.yaml). By default C(OS_CLOUD) and the like decide.
    type: str
  aggregates:
    description: Read only the hosts of these.
    type: list
    elements: str
    default: []
attributes:
  check_mode:
    description: It only reads.
    support: full
"""

EXAMPLES = r"""
# Use the roles instead.
"""

RETURN = r"""
response:
  description: The aggregates and the hosts, packed.
  type: str
  returned: success
"""

import traceback
from typing import Any

from ansible.module_utils.basic import AnsibleModule, missing_required_lib

from ..module_utils import compute_usage, file_batch, placement
from ..module_utils.placement import ApiError, Get

try:
    import openstack
    from keystoneauth1.exceptions import ClientException
    from openstack.exceptions import SDKException
except ImportError:
    IMPORT_ERROR: str | None = traceback.format_exc()
else:
    IMPORT_ERROR = None

TIMEOUT = 60


def getter(service: Any, microversion: str) -> Get:
    def get(path: str) -> Any:
        try:
            response = service.get(path, microversion=microversion)
            if response.status_code != 200:
                raise ApiError(f"{service.service_type} answered {response.status_code} to {path}")
            return response.json()
        except (ClientException, SDKException, ValueError) as error:
            raise ApiError(f"{service.service_type}: {error}") from None

    return get


def main() -> None:
    module = AnsibleModule(
        {
            "cloud": {"type": "str"},
            "aggregates": {"type": "list", "elements": "str", "default": []},
        },
        supports_check_mode=True,
    )
    if IMPORT_ERROR:
        module.fail_json(msg=missing_required_lib("openstacksdk"), exception=IMPORT_ERROR)
    try:
        cloud = openstack.connect(cloud=module.params["cloud"], api_timeout=TIMEOUT)
        usage = compute_usage.read(
            getter(cloud.compute, compute_usage.MICROVERSION),
            getter(cloud.placement, placement.MICROVERSION),
            module.params["aggregates"],
        )
    except (ApiError, ClientException, SDKException) as error:
        module.fail_json(
            msg=f"The cloud cannot be read: {str(error).rstrip('.')}. Set novatune_cloud to an "
            "admin's entry in clouds.yaml on the config host.",
            code="capacity-unreadable",
        )
    module.exit_json(changed=False, response=file_batch.pack(usage))


if __name__ == "__main__":
    main()
