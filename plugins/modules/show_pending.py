DOCUMENTATION = r"""
module: show_pending
short_description: List the hosts on which a change is waiting (internal)
extends_documentation_fragment: novatune.compute.common.internal
options:
  registered:
    description: The variable that holds each host's result.
    type: str
    required: true
"""
