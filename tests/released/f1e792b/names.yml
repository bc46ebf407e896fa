# The public names. There were no filters, and modules that are documented as internal are left out.
playbooks: [capacity, configure, flavors, nomad_autoscaler, plan, rollout, site, survey, tune, verify]
roles:
  capacity: [main]
  external_scheduler: [main]
  flavors: [main]
  kernel_cmdline: [main]
  local_ssd: [main]
  nested_kvm: [main]
  nomad_autoscaler: [main]
  nova_compute: [main]
  nova_scheduler: [main]
  plan: [main]
  prometheus_rules: [main]
  rollout: [main]
  survey: [main]
  verify: [main, apply]
variables:
  capacity:
    novatune_capacity_target: {default: 70, example: 60}
    novatune_capacity_min: {default: 1, example: 2}
    novatune_capacity_max: {example: 20}
    novatune_capacity_host_failures: {default: 1, example: 2}
    novatune_capacity_aggregates: {example: [pinned, {name: general, target: 80, min: 2, max: 9, host_failures: 0}]}
    novatune_capacity_keep: {example: [cmp1]}
    novatune_capacity_spare_reason: {default: spare, example: idle}
  nomad_autoscaler:
    novatune_nomad_cluster_policies:
      example: [{name: cluster_policy, min: 3, max: 10, cooldown: 5m, interval: 3m, window: 5m, cpu: 70, memory: 70, node_class: autoscaler, drain_deadline: 5m,
          purge: true, target: aws-asg, config: {aws_asg_name: nomad-client}}]
    novatune_nomad_job_policies: {example: [{job: stress, group: worker, jobspec: /srv/stress.nomad.hcl, min: 1, max: 2, cooldown: 3m, interval: 1m, window: 3m,
          cpu: 70, memory: 70}]}
    novatune_nomad_node_class: {example: autoscaler}
    novatune_nomad_config_dir: {default: /etc/nomad.d, example: /srv/nomad.d}
    novatune_nomad_address: {example: 'https://nomad.example.test:4646'}
    novatune_nomad_ca_cert: {example: /srv/ca.pem}
    novatune_nomad_client_cert: {example: /srv/cert.pem}
    novatune_nomad_client_key: {example: /srv/key.pem}
    novatune_nomad_tls_server_name: {example: server.global.nomad}
    novatune_nomad_namespace: {default: default, example: ops}
    novatune_nomad_autoscaler_version: {default: 0.5.0, example: 0.4.9}
    novatune_nomad_autoscaler_driver: {default: docker, example: exec}
    novatune_nomad_autoscaler_image: {default: hashicorp/nomad-autoscaler, example: example/autoscaler}
    novatune_nomad_autoscaler_binary: {default: /usr/bin/nomad-autoscaler, example: /opt/autoscaler}
    novatune_nomad_autoscaler_plugin_dir: {example: /opt/plugins}
    novatune_nomad_autoscaler_datacenters: {example: [dc1]}
    novatune_nomad_autoscaler_port: {example: 8081}
    novatune_nomad_autoscaler_service_provider: {default: nomad, example: consul}
    novatune_nomad_autoscaler_prometheus: {example: 'http://prometheus.example.test:9090'}
    novatune_nomad_autoscaler_targets: {example: {aws-asg: {aws_region: eu-central-1}}}
    novatune_nomad_token: {example: example}
    novatune_nomad_autoscaler_credentials: {example: {AWS_ACCESS_KEY_ID: example}}
  plan:
    novatune_config_dir: {default: /etc/kolla/config, example: /srv/config}
    novatune_state_dir: {example: /srv/state}
    novatune_inventory_dir: {example: /srv/inventory}
    novatune_config_host: {default: localhost, example: manager}
    novatune_reserved_cpus: {example: auto}
    novatune_reserved_spread: {default: true, example: 'no'}
    novatune_reserved_memory_mb: {example: 32G}
    novatune_typical_guest_memory_mb: {default: 4096, example: 8G}
    novatune_ceph_osds: {example: 2}
    novatune_dedicated_percent: {example: 50%}
    novatune_cpu_dedicated_set: {example: '2-7,^3'}
    novatune_cpu_shared_set: {example: [1, 9]}
    novatune_isolate_cpus: {default: false, example: 'yes'}
    novatune_hugepages: {example: [{size: 2M, pages: 64}]}
    novatune_transparent_hugepages: {example: never}
    novatune_kernel_args: {example: [iommu=pt]}
    novatune_nested: {example: 'true'}
    novatune_local_storage: {example: true}
    novatune_ssd_devices: {example: '/dev/sdb, /dev/sdc'}
    novatune_ssd_wipe: {example: []}
    novatune_ssd_filesystem: {default: xfs, example: ext4}
    novatune_ssd_raid_level: {example: raid10}
    novatune_scheduler_filters: {example: [PciPassthroughFilter]}
    novatune_guests_max_age: {default: 1h, example: 2d}
    novatune_external_scheduler: {default: false, example: true}
    novatune_external_scheduler_shadow: {example: true}
    novatune_external_scheduler_config_file: {example: /srv/plugin.conf}
    novatune_external_scheduler_plugins: {example: [/srv/own.whl]}
    novatune_prometheus_window: {default: 3d, example: 2d}
    novatune_prometheus_quantile: {default: 0.99, example: 0.9}
    novatune_prometheus_overload_percent: {default: 85, example: 90}
    novatune_cloud: {example: admin}
    novatune_flavors: {example: [{name: s2, vcpus: 2, ram: 2G}]}
    novatune_images: {example: [{name: debian, cpu_policy: shared}]}
    novatune_aggregates: {example: true}
    novatune_tag_existing_flavors: {default: false, example: true}
  rollout:
    novatune_allow_reboot: {default: false, example: true}
    novatune_rollout_deploy_command: {example: 'true'}
    novatune_rollout_before_command: {example: 'true'}
    novatune_rollout_after_command: {example: 'true'}
    novatune_rollout_batch: {default: 1, example: 2}
    novatune_rollout_allow_control: {default: false, example: true}
    novatune_rollout_allow_network: {default: false, example: true}
    novatune_rollout_allow_ceph: {default: false, example: true}
    novatune_rollout_allow_no_trial: {default: false, example: true}
    novatune_rollout_cold_migration: {default: false, example: true}
    novatune_rollout_memory_ratio: {default: 1, example: 1.5}
    novatune_rollout_ceph_command: {default: ceph, example: 'true'}
    novatune_rollout_reboot_command: {example: 'true'}
    novatune_rollout_take_over: {example: 4242-0a1b2c3d}
    novatune_rollout_migration_timeout: {default: 1h, example: 7m}
    novatune_rollout_reboot_timeout: {default: 30m, example: 7m}
    novatune_rollout_command_timeout: {default: 1h, example: 7m}
    novatune_rollout_ceph_timeout: {default: 1h, example: 7m}
    novatune_rollout_verify_timeout: {default: 5m, example: 7m}
  survey: {novatune_sysroot: {example: /srv/copy}}
  verify:
    novatune_verify_skip: {example: [placement]}
    novatune_verify_fail_on: {default: 'drifted,waiting-for-reboot,waiting-for-deploy,unknown', example: [drifted]}
    novatune_verify_prometheus_url: {example: 'https://api.example.test:9091'}
    novatune_verify_prometheus_username: {default: admin, example: reader}
    novatune_verify_prometheus_password: {example: example}
    novatune_verify_prometheus_ca_file: {example: /srv/ca.pem}
results: {kernel_cmdline: [novatune_kernel_cmdline_result], local_ssd: [novatune_local_ssd_result], nested_kvm: [novatune_nested_kvm_result], verify: [
    novatune_verify_result]}
modules:
  boot_trial: {options: {state: {type: str, default: null, required: true, choices: [probe, armed, accepted, abandoned]}}, returns: {phase: str, possible: bool,
      reason: str, code: str}}
  host_survey: {options: {sysroot: {type: path, default: /, required: false}}, returns: {survey: dict, guests: dict}}
  kernel_cmdline:
    options:
      args: {type: list, default: null, required: true, elements: str}
      cpus: {type: str, default: null, required: false}
      node_memory_mb: {type: dict, default: null, required: false}
      surveyed_args: {type: list, default: null, required: false, elements: str}
      surveyed_empty: {type: bool, default: false, required: false}
      trial: {type: str, default: never, required: false, choices: [never, if_possible, required]}
    returns: {reboot_required: bool, code: str}
  local_ssd:
    options:
      state: {type: str, default: present, required: false, choices: [present, leaving, absent]}
      devices: {type: list, default: [], required: false, elements: str}
      wipe: {type: list, default: [], required: false, elements: str}
      filesystem: {type: str, default: xfs, required: false, choices: [xfs, ext4]}
      raid_level: {type: int, default: null, required: false, choices: [1, 10]}
    returns: {pending: bool, code: str}
  nested_kvm: {options: {nested: {type: bool, default: null, required: false}}, returns: {pending: bool, code: str}}
  nomad_client:
    options: {node_class: {type: str, default: null, required: false}, config_dir: {type: path, default: /etc/nomad.d, required: false}, prometheus: {type: bool,
        default: false, required: false}}
    returns: {pending: bool, due: bool, code: str}
finding_codes: [aggregate-filter-new, aggregate-filter-pending, api-failed, boot-argument-conflict, boot-entry-mismatch, boot-loader-unsupported, boot-trial-impossible,
  boot-trial-unproven, boot-update-failed, capacity-unreadable, ceph-not-ready, ceph-unusable, cmdline-too-long, compute-id-conflict, core-split, cpu-missing,
  cpu-offline, cpu-sets-overlap, cpu-zero-taken, dedicated-cores-unlike, dedicated-only, filter-missing, filter-removed, filter-repeated, filter-unknown,
  flavor-differs, flavor-exceeds-ordinary-memory, flavor-fits-nowhere, flavor-invalid, flavor-matches-no-host, flavor-on-local-disks, flavor-page-size-unset,
  flavor-spec-unscoped, flavor-tag-deferred, governors-differ, guest-cannot-move, guest-cpuset-stale, guest-cpuset-unknown, guest-has-no-room, guests-at-risk,
  host-capacity-unknown, host-cpus-too-few, host-departed, host-differs, host-name-invalid, host-not-empty, host-pages-exceed-pool, host-staged, host-vars-unsupported,
  host-write-failed, hugepages-do-not-fit, hugepages-mismatch, hugepages-per-node-unsupported, hugepages-set-elsewhere, hugepages-short, image-conflicts-with-flavor,
  image-invalid, image-not-found, isolated-cpus-shared, isolation-partial, kernel-arg-ignored, kernel-arg-invalid, kernel-too-old, libvirt-restart-failed,
  memory-overcommitted, memory-unknown, migration-failed, nested-option-conflict, nested-option-invalid, nested-reload-failed, nested-unsupported, nesting-hidden,
  nesting-required, no-dedicated-cpus, node-missing, node-without-memory, nomad-config-invalid, nomad-deploy-failed, nomad-restart-failed, nova-host-unknown,
  nova-option-invalid, nova-options-clash, numa-contradictory, option-deprecated, option-misplaced, option-removed, option-unknown, ordinary-guests-on-hugepages,
  ordinary-memory-short, overlay-block-damaged, overlay-ignored, overlay-invalid, overlay-neutralised, overlay-overridden, overlay-overrides-ours, overlay-shared,
  overlay-value-unknown, page-size-missing, page-size-unknown, rbd-download-incomplete, rbd-download-unavailable, reserved-cpus-rounded, reserved-cpus-too-many,
  reserved-memory-too-large, reserved-memory-too-small, rollout-batch-invalid, rollout-command-failed, rollout-host-disabled, rollout-host-refused, rollout-host-taken,
  rollout-no-consent, rollout-running, rollout-unfinished, rules-file-foreign, rules-not-loaded, scheduler-code-missing, scheduler-plugin-invalid, scheduler-volume-masked,
  scheduler-volume-repeated, shared-sets-differ, ssd-command-failed, ssd-device-refused, ssd-filesystem-missing, ssd-mount-point-taken, ssd-wipe-left, storage-not-mounted,
  storage-not-persistent, storage-unguarded, storage-variable-masked, storage-variable-repeated, survey-invalid, survey-missing, survey-outdated, survey-unknown,
  sysroot-invalid, topology-changing, topology-incomplete, topology-unknown, trial-fell-back, variable-invalid, variable-masked, variable-unknown, variables-conflict,
  verify-failed, weighers-dropped, write-failed]
checks: [kernel-args, boot-entry, hugepages, transparent-hugepages, memory, available-memory, isolation, nesting, libvirt, mount, raid, nova-volume, nova-conf,
  guests, placement, prometheus, scheduler-code, scheduler-filters]
scheduler:
  section: external_scheduler
  options:
    OPTIONS:
      endpoints: []
      username: ''
      password: ''
      ca_file: ''
      timeout: 10.0
      max_reply_mb: 16
      refresh_interval: 30.0
      max_age: 300.0
      max_queries: 32
      shadow: false
      enabled_filters: [CpuLoadFilter]
      enabled_weighers: [CpuLoadWeight]
      promql_filters: []
      promql_weighers: []
      weight_multiplier: 10.0
      cpu_load_limit: 0.85
      new_vcpu_load: 0.4
      settle_time: 600.0
      peak_settle_time: 172800.0
      config_file: ''
      plugin_path: []
    FILTER_OPTIONS: {query: '', minimum: null, maximum: null}
    WEIGHER_OPTIONS: {query: '', worst: 0.0, best: 1.0, share: 1.0}
  classes:
    BaseExternalFilter: {shadow: 'False', thread_safe: 'False', __init__: [self, logger, config, monitoring], before_filtering: [self, filter_obj_list,
        spec_obj], filter_one: [self, host_state, spec_obj]}
    BaseExternalWeigher:
      shadow: 'False'
      thread_safe: 'False'
      __init__: [self, logger, config, monitoring]
      minval: None
      maxval: None
      share: '1.0'
      before_weighting: [self, weighed_obj_list, weight_properties]
      weight_one: [self, host_state, weight_properties]
    ExternalFilter: {__init__: [self], filter_all: [self, filter_obj_list, spec_obj], host_passes: [self, host_state, spec_obj]}
    ExternalWeigher: {__init__: [self], minval: '0.0', maxval: '1.0', weigh_objects: [self, weighed_obj_list, weight_properties], weight_multiplier: [self,
        host_state]}
  entry_points:
    nova.scheduler.external_scheduler.filters: {CpuLoadFilter: 'novatune_scheduler.cpu:CpuLoadFilter', CpuLoadNoopFilter: 'novatune_scheduler.cpu:CpuLoadNoopFilter'}
    nova.scheduler.external_scheduler.weighers: {CpuLoadWeight: 'novatune_scheduler.cpu:CpuLoadWeight', CpuLoadNoopWeight: 'novatune_scheduler.cpu:CpuLoadNoopWeight'}
    oslo.config.opts: {novatune_scheduler: 'novatune_scheduler.options:list_opts'}
