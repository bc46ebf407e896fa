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
        description: The consent to move guests from and to this host. It belongs in the inventory, or goes with C(-e).
      novatune_rebalance_hot_percent:
        type: raw
        default: 75
        description: The load of its shared CPUs above which a host gives a guest away.
      novatune_rebalance_ceiling_percent:
        type: raw
        default: 70
        description: The most load that a host may have with the guest that it takes.
      novatune_rebalance_min_relief_percent:
        type: raw
        default: 2
        description: A guest moves only if it keeps this much of its host's shared CPUs busy.
      novatune_rebalance_max_moves:
        type: raw
        default: 2
        description: The most moves in one run.
      novatune_rebalance_rest:
        type: raw
        default: 1d
        description: For how long a guest stays after anyone has moved it, or tried to.
      novatune_rebalance_opt_out_key:
        type: raw
        default: novatune_rebalance
        description: A guest stays if its metadata have this key, with C(false) or any other value that is not a yes.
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
        description: How long to wait for one move. It is never aborted.
      novatune_rebalance_prometheus_url:
        type: raw
        description: >-
          Where the config host reaches Prometheus. If this is not set, the four
          C(novatune_verify_prometheus_*) variables count in place of this and the next three.
      novatune_rebalance_prometheus_username:
        type: raw
        default: admin
        description: The user for its basic authentication.
      novatune_rebalance_prometheus_password:
        type: raw
        no_log: true
        description: That user's password. Without one, no credentials are sent.
      novatune_rebalance_prometheus_ca_file:
        type: raw
        description: The CA bundle for HTTPS, on the config host. By default the system's.
