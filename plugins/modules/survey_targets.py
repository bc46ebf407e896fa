DOCUMENTATION = r"""
module: survey_targets
short_description: Find the schedulers that need no survey (internal)
description:
  - An action that the role C(survey) runs once for the whole fleet. It is not meant for playbooks.
author: The novatune maintainers
"""

EXAMPLES = r"""
# Use the roles instead.
"""
