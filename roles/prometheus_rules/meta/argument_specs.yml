---
argument_specs:
  main:
    short_description: Write the Prometheus rules that feed the load-aware scheduler
    description:
      - Owns C(prometheus/novatune.rules) among Kolla's overlays.
      - Its intent is specified by the role C(novatune.compute.plan).
    options: {}
