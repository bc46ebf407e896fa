---
argument_specs:
  main:
    short_description: Add the scheduler filters, weighers and volumes that the plan needs
    description:
      - Owns a marked block in C(nova/nova-scheduler.conf), and one in each scheduler's host_vars.
      - Its intent is specified by the role C(novatune.compute.plan), and it needs a saved survey.
    options: {}
