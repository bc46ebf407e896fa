#!/usr/bin/python
from __future__ import annotations

DOCUMENTATION = r"""
module: placement_inventories
short_description: Read the inventories of compute hosts from Placement (internal)
description:
  - The role C(verify) calls this once, through its action. It is not meant for playbooks.
author: The novatune maintainers
requirements:
  - openstacksdk
options:
  cloud:
    description: The entry in C(clouds.yaml). By default C(OS_CLOUD) and the like decide.
    type: str
  hostnames:
    description: Read the providers with these names, in any domain.
    type: list
    elements: str
    required: true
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
  description: The inventories by provider, packed.
  type: str
  returned: success
"""

import contextlib
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import file_batch, placement
from ..module_utils.live.cloud import read_inventories
from ..module_utils.placement import ApiError

HAS_SDK = False
with contextlib.suppress(ImportError):
    import openstack
    from keystoneauth1.exceptions import ClientException
    from openstack.exceptions import SDKException

    HAS_SDK = True

TIMEOUT = 30


def main() -> None:
    module = AnsibleModule(
        {
            "cloud": {"type": "str"},
            "hostnames": {"type": "list", "elements": "str", "required": True},
        },
        supports_check_mode=True,
    )
    if not HAS_SDK:
        module.fail_json(msg="the config host's Python has no openstacksdk")

    def get(path: str) -> Any:
        try:
            response = service.get(path, microversion=placement.MICROVERSION)
            if response.status_code != 200:
                raise ApiError(f"Placement answered {response.status_code}")
            return response.json()
        except (ClientException, SDKException, ValueError) as error:
            raise ApiError(str(error)) from None

    try:
        service = openstack.connect(cloud=module.params["cloud"], api_timeout=TIMEOUT).placement
        inventories = read_inventories(get, module.params["hostnames"])
    except (ApiError, ClientException, SDKException) as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=False, response=file_batch.pack(inventories))


if __name__ == "__main__":
    main()
