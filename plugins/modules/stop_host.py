DOCUMENTATION = r"""
module: stop_host
short_description: Fail a host at the end of a playbook (internal)
extends_documentation_fragment: novatune.compute.common.internal
options:
  reason:
    description: What is wrong with the host.
    type: str
    required: true
"""
