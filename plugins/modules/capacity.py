DOCUMENTATION = r"""
module: capacity
short_description: Size Nova's aggregates (internal)
description:
  - An action that the role C(capacity) runs once. It is not meant for playbooks.
author: The novatune maintainers
requirements:
  - openstacksdk, on the controller
"""

EXAMPLES = r"""
# Use the roles instead.
"""
