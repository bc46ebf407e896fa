DOCUMENTATION = r"""
module: rollout_host
short_description: Take a host one step through a rollout (internal)
description:
  - An action of the role C(rollout). It is not meant for playbooks.
author: The novatune maintainers
"""

EXAMPLES = r"""
# Use the roles instead.
"""
