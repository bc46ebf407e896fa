DOCUMENTATION = r"""
module: rollout_fleet
short_description: Schedule a rollout, and take its next hosts (internal)
extends_documentation_fragment: novatune.compute.common.internal
"""
