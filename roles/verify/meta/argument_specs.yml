---
argument_specs:
  main:
    short_description: Compare what the hosts, Placement and Prometheus have with the plan
    description:
      - Changes nothing on the hosts or in the cloud.
      - Prints a table, writes C(verify.json) in the state folder, and registers C(novatune_verify_result).
    options:
      novatune_verify_skip:
        type: raw
        description: The checks to leave out, by name, such as C([placement, prometheus]).
      novatune_verify_fail_on:
        type: raw
        default: drifted,waiting-for-reboot,waiting-for-deploy,unknown
        description: A check with one of these statuses fails its host, and so the run. C([]) never fails.
      novatune_verify_prometheus_url:
        type: raw
        description: Where the config host reaches Prometheus, such as C(https://api-int.example.org:9091).
      novatune_verify_prometheus_username:
        type: raw
        default: admin
        description: The user for Prometheus's basic authentication.
      novatune_verify_prometheus_password:
        type: raw
        no_log: true
        description: That user's password. Without one, no credentials are sent.
      novatune_verify_prometheus_ca_file:
        type: raw
        description: The CA bundle for HTTPS, on the config host. By default the system's.
