DOCUMENTATION = r"""
module: apply_flavors
short_description: Change aggregates, flavors and images through openstack.cloud (internal)
extends_documentation_fragment: novatune.compute.common.internal
options:
  wanted:
    description: What M(novatune.compute.flavor_work) has planned, packed.
    type: str
    required: true
"""
