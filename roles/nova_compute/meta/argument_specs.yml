---
argument_specs:
  main:
    short_description: Write each host's reserves, CPU sets and hugepages for Kolla
    description:
      - Owns a marked block in C(nova/HOST/nova-compute.conf).
      - Its intent is specified by the role C(novatune.compute.plan), and it needs a saved survey.
    options: {}
