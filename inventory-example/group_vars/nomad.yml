---
novatune_nomad_address: https://nomad.invalid:4646
novatune_nomad_node_class: autoscaler
novatune_nomad_autoscaler_targets:
  aws-asg:
    aws_region: eu-central-1

# Keep the clients at 70% allocation. It only logs until dry_run is false.
novatune_nomad_cluster_policies:
  - name: cluster_policy
    min: 3
    max: 10
    cooldown: 5m
    interval: 3m
    window: 5m
    cpu: 70
    memory: 70
    node_class: autoscaler
    drain_deadline: 5m
    purge: true
    target: aws-asg
    config:
      aws_asg_name: nomad-client

# Keep a task group at 70% of the CPU and memory that it has reserved.
novatune_nomad_job_policies:
  - job: stress
    group: worker
    jobspec: "{{ inventory_dir }}/jobs/stress.nomad.hcl"
    min: 1
    max: 2
    cooldown: 3m
    interval: 1m
    window: 3m
    cpu: 70
    memory: 70
