---
argument_specs:
  main:
    short_description: Set hugepages, isolation and further kernel arguments
    description:
      - Never reboots. It registers C(novatune_kernel_cmdline_result).
      - The playbooks C(tune) and C(site) run it. It takes the variables of the role C(plan), and needs a saved survey.
    options: {}
