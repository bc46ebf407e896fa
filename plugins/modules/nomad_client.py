#!/usr/bin/python
from __future__ import annotations

DOCUMENTATION = r"""
module: nomad_client
short_description: Give a Nomad client its node class and telemetry
description:
  - Writes C(zz-novatune.hcl), once C(nomad config validate) has accepted it with the other files.
  - Restarts the unit C(nomad) if it is running. If that fails, restores the old state,
    and the hosts whose turn comes later are left alone.
extends_documentation_fragment: novatune.compute.common.job
options:
  node_class:
    description: Without a value, the file is removed.
    type: str
  config_dir:
    description: The folder that the agent reads.
    type: path
    default: /etc/nomad.d
  prometheus:
    description: Also serve the metrics in Prometheus's format.
    type: bool
    default: false
attributes:
  check_mode:
    description: Validates the change without making it.
    support: full
  diff_mode:
    description: Shows the file.
    support: full
"""

EXAMPLES = r"""
- name: Put the client into the scaled pool
  novatune.compute.nomad_client:
    node_class: autoscaler
"""

RETURN = r"""
pending:
  description: Whether the file is written while the agent is stopped.
  type: bool
  returned: success
due:
  description: The same as C(changed), for a task that overrides that.
  type: bool
  returned: success
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.host import run_job
from ..module_utils.nomad.client import configure


def main() -> None:
    module = AnsibleModule(
        {
            "node_class": {"type": "str"},
            "config_dir": {"type": "path", "default": "/etc/nomad.d"},
            "prometheus": {"type": "bool", "default": False},
        },
        supports_check_mode=True,
    )
    wanted = [module.params[key] for key in ("config_dir", "node_class", "prometheus")]
    run_job(module, lambda host: configure(host, *wanted), "pending")


if __name__ == "__main__":
    main()
