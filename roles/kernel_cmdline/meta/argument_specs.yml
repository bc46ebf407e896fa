---
argument_specs:
  main:
    short_description: Set hugepages, isolation and further kernel arguments
    description:
      - Never reboots. It registers C(novatune_kernel_cmdline_result).
      - Its intent is specified by the role C(novatune.compute.plan), and it needs a saved survey.
    options: {}
