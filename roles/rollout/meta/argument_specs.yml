---
argument_specs:
  main:
    short_description: Take a host through drain, change, reboot and check
    description:
      - Needs C(novatune_allow_reboot), and a play that takes one host at a time.
      - Its playbook also orders the hosts, and can take several at once.
    options:
      novatune_allow_reboot:
        type: raw
        default: false
        description: >-
          Your consent to drain and reboot a host. Set it in the inventory or with C(-e), since a
          play cannot set it.
      novatune_rollout_deploy_command:
        type: raw
        description: >-
          Required. A shell script that commits the repository and deploys Nova on C($NOVATUNE_HOST). It
          runs on the config host.
      novatune_rollout_check_command:
        type: raw
        description: >-
          A script that changes nothing, and fails if the deploy command would fail. It runs on the
          config host, before each host is disabled.
      novatune_rollout_before_command:
        type: raw
        description: >-
          A script that runs on the config host after a host is disabled, and before it is drained.
      novatune_rollout_after_command:
        type: raw
        description: >-
          A script that runs on the config host after a host is verified, and before it is enabled.
      novatune_rollout_batch:
        type: raw
        default: 1
        description: >-
          How many hosts to change at a time. The first host of each kind always goes alone.
      novatune_rollout_allow_control:
        type: raw
        default: false
        description: Consent for a host that also runs control services.
      novatune_rollout_allow_network:
        type: raw
        default: false
        description: Consent for a host that also runs network services.
      novatune_rollout_allow_ceph:
        type: raw
        default: false
        description: Consent for a host that also runs Ceph.
      novatune_rollout_allow_no_trial:
        type: raw
        default: false
        description: >-
          Consent to reboot a host into new kernel arguments although it cannot have a trial boot.
      novatune_rollout_cold_migration:
        type: raw
        default: false
        description: >-
          Cold-migrate the guests that cannot move live. This restarts those that are running.
      novatune_rollout_memory_ratio:
        type: raw
        default: 1
        description: How far a destination's ordinary memory may be overcommitted.
      novatune_rollout_ceph_command:
        type: raw
        default: ceph
        description: How to run Ceph's client as an admin on the config host.
      novatune_rollout_reboot_command:
        type: raw
        description: The command that reboots a host, if not C(shutdown -r).
      novatune_rollout_take_over:
        type: raw
        description: >-
          The name of a run that has died on another controller, and that this run is to finish. The
          host's disable reason shows the name.
      novatune_rollout_migration_timeout:
        type: raw
        default: 1h
        description: >-
          How long one migration may take. Timeouts are a whole number and C(s), C(m) or C(h).
      novatune_rollout_reboot_timeout:
        type: raw
        default: 30m
        description: How long a host may take to come back, a failed trial boot included.
      novatune_rollout_command_timeout:
        type: raw
        default: 1h
        description: How long the deploy command, or a hook, may take.
      novatune_rollout_ceph_timeout:
        type: raw
        default: 1h
        description: How long to wait for C(ok-to-stop), and for clean placement groups.
      novatune_rollout_verify_timeout:
        type: raw
        default: 5m
        description: How long a deployed host may take to be in sync.
