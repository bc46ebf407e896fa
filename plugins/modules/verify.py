DOCUMENTATION = r"""
module: verify
short_description: Compare the hosts' readings with the plan (internal)
description:
  - An action that the role C(verify) runs once for the whole fleet. It is not meant for playbooks.
author: The novatune maintainers
options:
  final:
    description: Write C(verify.json), and take a boot that is still on trial for drift.
    type: bool
    default: false
"""

EXAMPLES = r"""
# Use the roles instead.
"""
