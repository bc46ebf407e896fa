DOCUMENTATION = r"""
module: rollout_fleet
short_description: Schedule a rollout, and take its next hosts (internal)
description:
  - An action of the role C(rollout). It is not meant for playbooks.
author: The novatune maintainers
"""

EXAMPLES = r"""
# Use the roles instead.
"""
