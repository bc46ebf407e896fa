---
argument_specs:
  main:
    short_description: Give Nova a file system on local disks
    description:
      - Applies C(novatune_ssd_devices) and C(novatune_local_storage), and registers
        C(novatune_local_ssd_result).
      - Its intent is specified by the role C(novatune.compute.plan), and it needs a saved survey.
    options: {}
