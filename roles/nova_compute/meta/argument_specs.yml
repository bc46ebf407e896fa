---
argument_specs:
  main:
    short_description: Write each host's reserves, CPU sets and hugepages for Kolla
    description:
      - Owns a marked block in C(nova/HOST/nova-compute.conf).
      - The playbooks C(configure) and C(site) do the same. It takes the variables of the role C(plan), and needs a saved survey.
    options: {}
