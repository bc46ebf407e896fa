#!/usr/bin/python
from __future__ import annotations

DOCUMENTATION = r"""
module: host_reading
short_description: Read what a host runs at this moment (internal)
extends_documentation_fragment: novatune.compute.common.internal
options:
  topics:
    description: The kernel arguments to return, by name.
    type: list
    elements: str
    default: []
  skip:
    description: The checks to skip. With V(libvirt) and V(cpu-model), libvirt is not asked.
    type: list
    elements: str
    default: []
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
