DOCUMENTATION = r"""
module: show_next_steps
short_description: Print what to commit and run after configure (internal)
description:
  - An action for the collection's playbooks. Run it once for the play.
author: The novatune maintainers
options:
  written:
    description: The C(written) of each role's result.
    type: list
    elements: dict
    required: true
"""

EXAMPLES = "# Use the playbook configure instead."
