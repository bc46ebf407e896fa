---
argument_specs:
  main:
    short_description: Add the scheduler filters that the plan needs
    description:
      - Owns a marked block in C(nova/nova-scheduler.conf).
      - Its intent is specified by the role C(novatune.compute.plan), and it needs a saved survey.
    options: {}
