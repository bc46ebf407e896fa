---
argument_specs:
  main:
    short_description: Switch kernel samepage merging on or off
    description:
      - Applies C(novatune_ksm), and registers C(novatune_ksm_result).
      - The playbooks C(tune) and C(site) run it. It takes the variables of the role C(plan), and needs a saved survey.
    options: {}
