DOCUMENTATION = r"""
module: verify
short_description: Compare the hosts' readings with the plan (internal)
extends_documentation_fragment: novatune.compute.common.internal
options:
  final:
    description: Write C(verify.json), and take a boot that is still on trial for drift.
    type: bool
    default: false
"""
