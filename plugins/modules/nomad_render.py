DOCUMENTATION = r"""
module: nomad_render
short_description: Write the Nomad Autoscaler's job and policies for review (internal)
description:
  - An action that the role C(nomad_autoscaler) runs once. It is not meant for playbooks.
author: The novatune maintainers
"""

EXAMPLES = r"""
# Use the roles instead.
"""
