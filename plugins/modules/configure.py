DOCUMENTATION = r"""
module: configure
short_description: Plan once, and write all of Kolla's files (internal)
description:
  - An action that the playbook C(configure) runs once for the whole fleet. In a play of your own,
    use the roles C(plan), C(nova_scheduler), C(prometheus_rules) and C(nova_compute).
author: The novatune maintainers
"""

EXAMPLES = r"""
# Use the roles instead.
"""
