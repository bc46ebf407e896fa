---
argument_specs:
  main:
    short_description: Switch nested virtualisation on or off
    description:
      - Applies C(novatune_nested), and registers C(novatune_nested_kvm_result).
      - The playbooks C(tune) and C(site) run it. It takes the variables of the role C(plan), and needs a saved survey.
    options: {}
