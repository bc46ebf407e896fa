DOCUMENTATION = r"""
module: apply_flavors
short_description: Change aggregates, flavors and images through openstack.cloud (internal)
description:
  - An action that the role C(flavors) runs once, on the controller. It is not meant for playbooks.
author: The novatune maintainers
options:
  wanted:
    description: What M(novatune.compute.flavor_work) has planned, packed.
    type: str
    required: true
"""

EXAMPLES = r"""
# Use the roles instead.
"""
