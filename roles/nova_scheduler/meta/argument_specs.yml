---
argument_specs:
  main:
    short_description: Add the scheduler filters, weighers and volumes that the plan needs
    description:
      - Owns a marked block in C(nova/nova-scheduler.conf), and one in each scheduler's host_vars.
      - Also owns one in C(nova/nova-api.conf), for the aliases of PCI devices.
      - The playbooks C(configure) and C(site) do the same. It takes the variables of the role C(plan), and needs a saved survey.
    options: {}
