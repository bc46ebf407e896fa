---
argument_specs:
  main:
    short_description: Put the load-aware filter and weigher on the scheduler hosts
    description:
      - Owns C(/opt/novatune/scheduler). The role C(novatune.compute.nova_scheduler) mounts and enables the code.
      - The playbooks C(tune) and C(site) run it. It takes the variables of the role C(plan).
    options: {}
