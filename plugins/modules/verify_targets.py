DOCUMENTATION = r"""
module: verify_targets
short_description: Say which hosts are to be read, and for what (internal)
description:
  - An action that the role C(verify) runs once for the whole fleet. It is not meant for playbooks.
author: The novatune maintainers
"""

EXAMPLES = r"""
# Use the roles instead.
"""
