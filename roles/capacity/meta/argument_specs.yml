---
argument_specs:
  main:
    short_description: Say how many hosts each of Nova's aggregates needs
    description:
      - Reads Nova and Placement in the cloud that C(novatune_cloud) names, and changes nothing there.
      - Prints a table, and writes C(capacity.json) in the state folder.
    options:
      novatune_capacity_target:
        type: raw
        default: 70
        description: The percentage of VCPU, PCPU and memory that you want to have allocated.
      novatune_capacity_min:
        type: raw
        default: 1
        description: The fewest hosts to have in service in an aggregate.
      novatune_capacity_max:
        type: raw
        description: The most hosts to have in service in an aggregate.
      novatune_capacity_host_failures:
        type: raw
        default: 1
        description: How many of an aggregate's largest hosts may fail, with room left for their guests.
      novatune_capacity_aggregates:
        type: raw
        description: >-
          The aggregates to size, each a name or C({name, target, min, max, host_failures}). By default
          all, and the hosts that are in none.
      novatune_capacity_keep:
        type: raw
        description: >-
          Hosts that the playbook must never advise you to drain, such as those that also run Ceph.
      novatune_capacity_spare_reason:
        type: raw
        default: spare
        description: >-
          The playbook may advise you to enable a disabled host if its disable reason begins with
          this word. It may also do so if the host is up and has no reason.
