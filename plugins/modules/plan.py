DOCUMENTATION = r"""
module: plan
short_description: Print the plan and write plan.json (internal)
description:
  - An action that the role C(plan) runs once for the whole fleet. It is not meant for playbooks.
author: The novatune maintainers
"""

EXAMPLES = r"""
# Use the roles instead.
"""
