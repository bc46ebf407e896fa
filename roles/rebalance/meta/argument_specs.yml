---
argument_specs:
  main:
    short_description: Move guests off hot hosts
    description:
      - Reads the load from Prometheus, and live-migrates busy guests in the cloud that C(novatune_cloud) names.
      - Without consent, it only prints the moves.
    options:
      novatune_allow_migration:
        type: raw
        default: false
        description: >-
          Your consent to move guests from and to a host. Set it in the inventory or with C(-e).
      novatune_rebalance_hot_percent:
        type: raw
        default: 75
        description: >-
          A host is hot, and gives guests away, if the load of its shared CPUs is above this.
      novatune_rebalance_ceiling_percent:
        type: raw
        default: 70
        description: A host takes a guest only if its load then stays at or below this.
      novatune_rebalance_min_relief_percent:
        type: raw
        default: 2
        description: >-
          A guest moves only if it keeps at least this percentage of its host's shared CPUs busy.
      novatune_rebalance_max_moves:
        type: raw
        default: 2
        description: The most moves in one run.
      novatune_rebalance_rest:
        type: raw
        default: 1d
        description: How long to leave a guest alone after anyone has moved it, or tried to.
      novatune_rebalance_opt_out_key:
        type: raw
        default: novatune_rebalance
        description: >-
          A guest is never moved if its metadata has this key with C(false), or with any other value
          that does not mean yes.
      novatune_rebalance_window:
        type: raw
        default: 5m
        description: The time over which the load is averaged.
      novatune_rebalance_max_age:
        type: raw
        default: 3m
        description: A host whose newest sample is older is left alone.
      novatune_rebalance_memory_ratio:
        type: raw
        default: 1.0
        description: How far a destination's ordinary memory may be overcommitted.
      novatune_rebalance_migration_timeout:
        type: raw
        default: 1h
        description: How long to wait for one move. The playbook never aborts a move.
      novatune_rebalance_prometheus_url:
        type: raw
        description: >-
          Where the config host reaches Prometheus. If this is unset, the playbook uses all four
          C(novatune_verify_prometheus_*) variables instead.
      novatune_rebalance_prometheus_username:
        type: raw
        default: admin
        description: The user for Prometheus's basic authentication.
      novatune_rebalance_prometheus_password:
        type: raw
        no_log: true
        description: That user's password. Without one, no credentials are sent.
      novatune_rebalance_prometheus_ca_file:
        type: raw
        description: The CA bundle for HTTPS, on the config host. By default the system's.
