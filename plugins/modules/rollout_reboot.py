DOCUMENTATION = r"""
module: rollout_reboot
short_description: Reboot a host, and show progress meanwhile (internal)
extends_documentation_fragment: novatune.compute.common.internal
"""
