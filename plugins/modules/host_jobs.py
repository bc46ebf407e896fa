DOCUMENTATION = r"""
module: host_jobs
short_description: Hand each host its part of the plan (internal)
description:
  - An action that the roles for hosts run once for the whole fleet. It is not meant for playbooks.
author: The novatune maintainers
"""

EXAMPLES = r"""
# Use the roles instead.
"""
