---
argument_specs:
  main:
    short_description: Put the load-aware filter and weigher on the scheduler hosts
    description:
      - Owns C(/opt/novatune/scheduler). The role C(novatune.compute.nova_scheduler) mounts and enables the code.
      - Its intent is specified by the role C(novatune.compute.plan).
    options: {}
