DOCUMENTATION = r"""
module: show_pending
short_description: List the hosts on which a change is waiting (internal)
description:
  - An action that the roles for hosts run once for the whole fleet. It is not meant for playbooks.
author: The novatune maintainers
options:
  registered:
    description: The variable that holds each host's result.
    type: str
    required: true
"""

EXAMPLES = r"""
# Use the roles instead.
"""
