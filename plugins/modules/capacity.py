DOCUMENTATION = r"""
module: capacity
short_description: Size Nova's aggregates (internal)
extends_documentation_fragment: novatune.compute.common.internal
requirements:
  - openstacksdk, on the controller
"""
