DOCUMENTATION = r"""
module: flavor_work
short_description: Plan the aggregates, flavors and image properties (internal)
description:
  - An action that the role C(flavors) runs once, on the config host. It is not meant for playbooks.
author: The novatune maintainers
"""

EXAMPLES = r"""
# Use the roles instead.
"""
