DOCUMENTATION = r"""
module: save_flavors
short_description: Save what the cloud's flavors need of the scheduler's filters (internal)
extends_documentation_fragment: novatune.compute.common.internal
options:
  census:
    description: What M(novatune.compute.apply_flavors) has seen, packed, or nothing.
    type: str
    required: true
"""
