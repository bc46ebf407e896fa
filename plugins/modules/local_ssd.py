#!/usr/bin/python
from __future__ import annotations

DOCUMENTATION = r"""
module: local_ssd
short_description: Give Nova a file system on local disks
description:
  - Makes a file system on one disk or on a software RAID, mounts it on C(/var/lib/nova) by its
    UUID, gives it to Kolla's nova user and copies the host's C(compute_id) to it.
  - Keeps Nova's containers from starting while that folder is not mounted.
  - Refuses disks that hold anything or are in use, and waits while the host has instances.
extends_documentation_fragment: novatune.compute.common.job
options:
  state:
    description:
      - V(absent) takes the mount and the guard away once no container of Nova uses the folder.
        The data stays on the disks.
      - V(leaving) changes nothing, and reports that this is still to be done.
    type: str
    choices: [present, leaving, absent]
    default: present
  devices:
    description: Whole disks. Without any, an existing mount is used as it is.
    type: list
    elements: str
    default: []
  wipe:
    description: Those of O(devices) that may be erased. Our own file system never is.
    type: list
    elements: str
    default: []
  filesystem:
    description: The type of a new file system.
    type: str
    choices: [xfs, ext4]
    default: xfs
  raid_level:
    description: The level of a new array. It is 1 for two or three disks and 10 for more.
    type: int
    choices: [1, 10]
  hidden:
    description: Words of the other options that are to appear in no log and no result.
    type: list
    elements: str
    default: []
attributes:
  check_mode:
    description: Checks the disks and predicts the change without making it.
    support: full
  diff_mode:
    description: Shows what is erased and made, and the files of a mount that exists.
    support: full
"""

EXAMPLES = r"""
- name: Keep instances on a mirror
  novatune.compute.local_ssd:
    devices:
      - /dev/disk/by-id/nvme-EXAMPLE_0001
      - /dev/disk/by-id/nvme-EXAMPLE_0002
"""

RETURN = r"""
pending:
  description: Whether the host is not yet as asked. The reason is in C(msg).
  type: bool
  returned: success
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.host import run_job
from ..module_utils.storage.build import FILESYSTEMS, RAID_LEVELS, Layout
from ..module_utils.storage.job import provide, withdraw


def main() -> None:
    module = AnsibleModule(
        {
            "state": {"choices": ["present", "leaving", "absent"], "default": "present"},
            "devices": {"type": "list", "elements": "str", "default": []},
            "wipe": {"type": "list", "elements": "str", "default": []},
            "filesystem": {"choices": list(FILESYSTEMS), "default": "xfs"},
            "raid_level": {"type": "int", "choices": list(RAID_LEVELS)},
            "hidden": {"type": "list", "elements": "str", "default": [], "no_log": True},
        },
        supports_check_mode=True,
    )
    state = module.params["state"]
    if state == "present":
        layout = Layout(*(module.params[name] for name in Layout._fields))
        run_job(module, lambda host: provide(host, layout), "pending", module.params["hidden"])
    else:
        run_job(module, lambda host: withdraw(host, keep=state == "leaving"), "pending")


if __name__ == "__main__":
    main()
