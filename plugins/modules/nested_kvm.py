#!/usr/bin/python
from __future__ import annotations

DOCUMENTATION = r"""
module: nested_kvm
short_description: Switch nested virtualisation on or off
description:
  - Writes the option of C(kvm_intel) or C(kvm_amd) to C(/etc/modprobe.d/zz-novatune-kvm.conf).
  - If the running module differs and no guest is running, reloads it and restarts Kolla's
    C(nova_libvirt) container.
  - If the reload fails, restores the old option and loads the module again.
extends_documentation_fragment: novatune.compute.common.job
options:
  nested:
    description: Without a value, the file is removed and the running module is left as it is.
    type: bool
attributes:
  check_mode:
    description: Predicts the change without making it.
    support: full
  diff_mode:
    description: Shows the file.
    support: full
"""

EXAMPLES = r"""
- name: Let guests run guests
  novatune.compute.nested_kvm:
    nested: true
"""

RETURN = r"""
pending:
  description: Whether the option is written but not yet in force. The reason is in C(msg).
  type: bool
  returned: success
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.host import run_job
from ..module_utils.kvm.job import set_nested


def main() -> None:
    module = AnsibleModule({"nested": {"type": "bool"}}, supports_check_mode=True)
    run_job(module, lambda host: set_nested(host, module.params["nested"]), "pending")


if __name__ == "__main__":
    main()
