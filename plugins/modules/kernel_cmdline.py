#!/usr/bin/python
from __future__ import annotations

DOCUMENTATION = r"""
module: kernel_cmdline
short_description: Set kernel arguments for the next boot
description:
  - Uses the drop-in C(/etc/default/grub.d/zz-novatune.cfg) on Debian and Ubuntu, and grubby on
    Enterprise Linux. It never reboots.
  - Reads the default boot entry back. If another file overrides or contradicts an argument,
    the module fails, names that file and undoes its change.
  - Nothing that another file sets in the same sense is doubled. Arguments for hugepages and
    isolation are taken over where that is possible, and any other is left to that file.
  - During a trial of M(novatune.compute.boot_trial), and after one that failed, the arguments go
    to the trial, and the default entry stays as it is.
  - Each size of hugepages in the arguments gets a hugetlbfs mount, unless it has one. If libvirt
    must restart to find it, C(nova_libvirt) is restarted, but only on a host without guests.
  - It does not judge the arguments. The role of the same name passes it checked ones.
extends_documentation_fragment: novatune.compute.common.job
options:
  args:
    description: All of our arguments, in order. An empty list removes them.
    type: list
    elements: str
    required: true
  cpus:
    description: Fail unless the host has exactly these CPUs, online or not.
    type: str
  node_memory_mb:
    description: Fail unless each of these NUMA nodes has at least this much memory.
    type: dict
  surveyed_args:
    description:
      - Our arguments as the survey showed them. If they have changed since, a host with guests
        takes no change but those that are known to be harmless, and the module fails.
    type: list
    elements: str
  surveyed_empty:
    description: With O(surveyed_args), fail in the same way if the host has any guest now.
    type: bool
    default: false
  trial:
    description:
      - Whether arguments that need a reboot arm a trial of M(novatune.compute.boot_trial), and so
        stay out of the default entry until that is accepted.
      - Where the host cannot have a trial, V(if_possible) changes the default entry, and
        V(required) fails.
    type: str
    choices: [never, if_possible, required]
    default: never
  hidden:
    description: Words of the other options that are to appear in no log and no result.
    type: list
    elements: str
    default: []
attributes:
  check_mode:
    description: Finds conflicts and predicts the change, but generates no boot entry.
    support: full
  diff_mode:
    description: Shows our arguments.
    support: full
"""

EXAMPLES = r"""
- name: Switch transparent hugepages off
  novatune.compute.kernel_cmdline:
    args:
      - transparent_hugepage=never
"""

RETURN = r"""
reboot_required:
  description: Whether the running kernel differs from the boot entry in what is or was ours.
  type: bool
  returned: success
advice:
  description: Which arguments can now be taken out of which file.
  type: list
  elements: str
  returned: if there are any
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.boot.job import set_kernel_args
from ..module_utils.boot.trial_record import maybe_secret
from ..module_utils.host import run_job
from ..module_utils.sysroot import Sysroot


def main() -> None:
    module = AnsibleModule(
        {
            "args": {"type": "list", "elements": "str", "required": True},
            "cpus": {"type": "str"},
            "node_memory_mb": {"type": "dict"},
            "surveyed_args": {"type": "list", "elements": "str"},
            "surveyed_empty": {"type": "bool", "default": False},
            "trial": {
                "type": "str",
                "choices": ["never", "if_possible", "required"],
                "default": "never",
            },
            "hidden": {"type": "list", "elements": "str", "default": [], "no_log": True},
        },
        supports_check_mode=True,
    )
    job = dict(module.params)
    hidden = [*job.pop("hidden"), *maybe_secret(Sysroot(), job["args"])]
    run_job(module, lambda host: set_kernel_args(host, **job), "reboot_required", hidden)


if __name__ == "__main__":
    main()
