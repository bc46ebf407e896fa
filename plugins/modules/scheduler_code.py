#!/usr/bin/python
from __future__ import annotations

DOCUMENTATION = r"""
module: scheduler_code
short_description: Install and remove the scheduler plugin's code (internal)
extends_documentation_fragment: novatune.compute.common.internal
options:
  bundle:
    description: The files to install, packed. Without them, nothing is installed.
    type: str
  keep:
    description: The versions that Kolla's variables refer to.
    type: list
    elements: str
    required: true
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import file_batch, scheduler_code
from ..module_utils.host import run_job


def main() -> None:
    module = AnsibleModule(
        {
            "bundle": {"type": "str", "no_log": True},
            "keep": {"type": "list", "elements": "str", "required": True},
        },
        supports_check_mode=True,
    )
    bundle = file_batch.unpack_files(module.params["bundle"]) if module.params["bundle"] else None
    run_job(
        module, lambda host: scheduler_code.sync(host, bundle, module.params["keep"]), "pending"
    )


if __name__ == "__main__":
    main()
