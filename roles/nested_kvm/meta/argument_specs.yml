---
argument_specs:
  main:
    short_description: Switch nested virtualisation on or off
    description:
      - Applies C(novatune_nested), and registers C(novatune_nested_kvm_result).
      - Its intent is specified by the role C(novatune.compute.plan), and it needs a saved survey.
    options: {}
