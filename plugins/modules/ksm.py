#!/usr/bin/python
from __future__ import annotations

DOCUMENTATION = r"""
module: ksm
short_description: Switch kernel samepage merging on or off
description:
  - Switches it at once, and writes C(/etc/systemd/system/novatune-ksm.service) for each boot.
  - Pages that are merged stay merged when it is switched off.
  - Fails while C(ksmtuned) runs or is enabled, since that would undo the change.
extends_documentation_fragment: novatune.compute.common.job
options:
  enabled:
    description: Without a value, the unit is removed and the running kernel is left as it is.
    type: bool
attributes:
  check_mode:
    description: Predicts the change without making it.
    support: full
  diff_mode:
    description: Shows the unit and the kernel's setting.
    support: full
"""

EXAMPLES = r"""
- name: Keep the guests' memory apart
  novatune.compute.ksm:
    enabled: false
"""

RETURN = r"""
pending:
  description: Always false, since the change takes effect at once.
  type: bool
  returned: success
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.host import run_job
from ..module_utils.ksm import set_ksm


def main() -> None:
    module = AnsibleModule({"enabled": {"type": "bool"}}, supports_check_mode=True)
    run_job(module, lambda host: set_ksm(host, module.params["enabled"]), "pending")


if __name__ == "__main__":
    main()
