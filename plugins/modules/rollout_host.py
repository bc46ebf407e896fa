DOCUMENTATION = r"""
module: rollout_host
short_description: Take a host one step through a rollout (internal)
extends_documentation_fragment: novatune.compute.common.internal
"""
