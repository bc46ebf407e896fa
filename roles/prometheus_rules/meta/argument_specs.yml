---
argument_specs:
  main:
    short_description: Write the Prometheus rules that feed the load-aware scheduler
    description:
      - Owns C(prometheus/novatune.rules) among Kolla's overlays.
      - The playbooks C(configure) and C(site) do the same. It takes the variables of the role C(plan).
    options: {}
