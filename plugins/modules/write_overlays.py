DOCUMENTATION = r"""
module: write_overlays
short_description: Write our blocks into Kolla's overlays (internal)
description:
  - An action that our roles run once for the whole fleet. It is not meant for playbooks.
author: The novatune maintainers
options:
  service:
    description: Whose overlays to write.
    type: str
    required: true
    choices: [nova-compute, nova-scheduler, prometheus]
"""

EXAMPLES = r"""
# Use the roles instead.
"""
