#!/usr/bin/python
from __future__ import annotations

DOCUMENTATION = r"""
module: host_reading
short_description: Read what a host runs at this moment (internal)
description:
  - The role C(verify) calls this once on each host. It is not meant for playbooks.
  - Reads what C(host_survey) does, and asks libvirt for its capabilities.
author: The novatune maintainers
options:
  topics:
    description: The kernel arguments to return, by name.
    type: list
    elements: str
    default: []
  skip:
    description: The checks that are skipped. With V(libvirt) among them, that is not asked.
    type: list
    elements: str
    default: []
attributes:
  check_mode:
    description: Never changes anything.
    support: full
"""

EXAMPLES = r"""
# Use the roles instead.
"""

RETURN = r"""
reading:
  description: All that was read, packed.
  type: str
  returned: success
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import file_batch
from ..module_utils.host import live_host
from ..module_utils.live.reading import read_live


def main() -> None:
    words = {"type": "list", "elements": "str", "default": []}
    module = AnsibleModule({"topics": words, "skip": words}, supports_check_mode=True)
    reading = read_live(live_host(module), module.params["topics"], module.params["skip"])
    module.exit_json(changed=False, reading=file_batch.pack(reading))


if __name__ == "__main__":
    main()
