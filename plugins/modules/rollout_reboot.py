DOCUMENTATION = r"""
module: rollout_reboot
short_description: Reboot a host, and show progress meanwhile (internal)
description:
  - An action of the role C(rollout). It is not meant for playbooks.
author: The novatune maintainers
"""

EXAMPLES = r"""
# Use the roles instead.
"""
