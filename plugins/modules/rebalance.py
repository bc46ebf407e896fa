DOCUMENTATION = r"""
module: rebalance
short_description: Move guests off hot hosts (internal)
extends_documentation_fragment: novatune.compute.common.internal
requirements:
  - openstacksdk, on the controller
"""
