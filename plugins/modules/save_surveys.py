DOCUMENTATION = r"""
module: save_surveys
short_description: Save the surveys just taken (internal)
description:
  - An action that the role C(survey) runs once for the whole fleet. It is not meant for playbooks.
author: The novatune maintainers
"""

EXAMPLES = r"""
# Use the roles instead.
"""
