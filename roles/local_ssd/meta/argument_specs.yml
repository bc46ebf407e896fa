---
argument_specs:
  main:
    short_description: Give Nova a file system on local disks
    description:
      - Applies C(novatune_ssd_devices) and C(novatune_local_storage), and registers
        C(novatune_local_ssd_result).
      - The playbooks C(tune) and C(site) run it. It takes the variables of the role C(plan), and needs a saved survey.
    options: {}
