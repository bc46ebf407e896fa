# The load-aware scheduler on two controllers, of which one has a volume of the operator's.
- moment: new
  given:
    groups: {compute: [cmp1], nova-scheduler: [ctl1, ctl2]}
    run: {now: '2026-01-01T00:10:00+00:00', configured_at: 0}
    settings:
      cmp1: {novatune_reserved_cpus: 2, novatune_dedicated_percent: 50, novatune_reserved_memory_mb: 2048, novatune_scheduler_filters: [PciPassthroughFilter]}
      ctl1: {novatune_external_scheduler: true, novatune_external_scheduler_shadow: true, novatune_prometheus_window: 2d, novatune_prometheus_quantile: 0.95,
        novatune_prometheus_overload_percent: 90}
      ctl2: {novatune_external_scheduler: true, novatune_external_scheduler_shadow: true, novatune_prometheus_window: 2d, novatune_prometheus_quantile: 0.95,
        novatune_prometheus_overload_percent: 90}
    variables: {ctl2: {nova_scheduler_extra_volumes: ['/srv/policies:/etc/policies:ro']}}
    bundle:
      __init__.py: |
        """Stands for the plugin."""
      cpu.py: "LIMIT = 0.85\n"
    repository:
      overlays/nova/nova-scheduler.conf: |
        [filter_scheduler]
        host_subset_size = 2
      inventory/host_vars/ctl2.yml: |
        ---
        nova_scheduler_extra_volumes:
          - /srv/policies:/etc/policies:ro
    surveys:
      cmp1:
        format: 1
        hostname: cmp1
        processor: {family: x86, vendor: GenuineIntel, model: Example Xeon, can_virtualize: true}
        cpus: {online: 0-7, offline: '', smt_disabled: false, complete: true, cores: ['0,4', '1,5', '2,6', '3,7'], sockets: {'0': 0-7}, governors: {}}
        nodes: {'0': {cpus: 0-7, mem_kb: 16492000, hugepages: {'2048': 0}}}
        hugepage_sizes_kb: [2048]
        kernel: {release: 6.8.0-51-generic, nohz_full: true, rcu_nocbs: true, running_args: [], foreign_boot_args: [], own_boot_args: [], pending_topics: [],
          isolcpus_files: [], hugepage_sysctl_files: []}
        nesting: {running: true, own_option: null, foreign_options: []}
        deployed: {}
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
      ctl1:
        format: 1
        hostname: ctl1
        processor: {family: x86, vendor: GenuineIntel, model: Example Xeon, can_virtualize: true}
        cpus: {online: '0', offline: '', smt_disabled: false, complete: true, cores: ['0'], sockets: {'0': '0'}, governors: {}}
        nodes: {'0': {cpus: '0', mem_kb: 8246000, hugepages: {}}}
        hugepage_sizes_kb: null
        kernel: {release: 6.8.0-51-generic, nohz_full: true, rcu_nocbs: true, running_args: [], foreign_boot_args: [], own_boot_args: [], pending_topics: [],
          isolcpus_files: [], hugepage_sysctl_files: []}
        nesting: {running: null, own_option: null, foreign_options: []}
        deployed: null
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
      ctl2:
        format: 1
        hostname: ctl2
        processor: {family: x86, vendor: GenuineIntel, model: Example Xeon, can_virtualize: true}
        cpus: {online: '0', offline: '', smt_disabled: false, complete: true, cores: ['0'], sockets: {'0': '0'}, governors: {}}
        nodes: {'0': {cpus: '0', mem_kb: 8246000, hugepages: {}}}
        hugepage_sizes_kb: null
        kernel: {release: 6.8.0-51-generic, nohz_full: true, rcu_nocbs: true, running_args: [], foreign_boot_args: [], own_boot_args: [], pending_topics: [],
          isolcpus_files: [], hugepage_sysctl_files: []}
        nesting: {running: null, own_option: null, foreign_options: []}
        deployed: null
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
    guests: {cmp1: {format: 1, read_at: '2026-01-01T00:00:00Z', gaps: [], guests: []}}
    placement: {}
    hosts:
      cmp1:
        /boot/grub/grub.cfg: "if [ \"${next_entry}\" ] ; then\n  set default=\"${next_entry}\"\n  set next_entry=\n  save_env next_entry\nelse\n  set default=\"\
          0\"\nfi\nfunction load_video {\n  insmod all_video\n}\n### BEGIN /etc/grub.d/10_linux ###\nmenuentry 'Linux' --class os $menuentry_id_option 'linux-simple'\
          \ {\n\tlinux\t/vmlinuz root=/dev/sda1 ro  quiet $vt_handoff\n}\nsubmenu 'Advanced' $menuentry_id_option 'linux-advanced' {\n\tmenuentry 'Recovery'\
          \ {\n\t\tlinux /vmlinuz root=/dev/sda1 ro single \n\t}\n}\n### BEGIN /etc/grub.d/40_custom ###\n### BEGIN /etc/grub.d/41_custom ###\nsource $prefix/custom.cfg\n"
        /etc/default/grub: |
          GRUB_CMDLINE_LINUX_DEFAULT="quiet"
        /etc/kolla/nova-compute/nova.conf: |
          [DEFAULT]
          debug = False
        /etc/modprobe.d/README: ''
        /proc/cmdline: BOOT_IMAGE=/vmlinuz root=/dev/sda1 ro quiet
        /proc/cpuinfo: "processor\t: 0\nvendor_id\t: GenuineIntel\nmodel name\t: Example Xeon\nflags\t\t: fpu vmx pdpe1gb\n\n"
        /proc/irq/default_smp_affinity: ff
        /proc/meminfo: |
          MemTotal: 16492000 kB
          MemAvailable: 16777216 kB
        /proc/sys/kernel/hostname: "cmp1\n"
        /proc/sys/kernel/osrelease: "6.8.0-51-generic\n"
        /standins/capabilities.xml: <capabilities><host><topology><cells><cell id='0'><pages unit='KiB' size='4'>1000</pages><pages unit='KiB' size='2048'>0</pages><cpus><cpu
          id='0' siblings='0'/><cpu id='1' siblings='1'/><cpu id='2' siblings='2'/><cpu id='3' siblings='3'/><cpu id='4' siblings='4'/><cpu id='5' siblings='5'/><cpu
          id='6' siblings='6'/><cpu id='7' siblings='7'/></cpus></cell></cells></topology></host></capabilities>
        /standins/installed: "docker grub-editenv grub-probe modprobe sync systemctl update-grub\n"
        /sys/devices/system/cpu/cpu0/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu0/topology/thread_siblings_list: "0,4\n"
        /sys/devices/system/cpu/cpu1/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu1/topology/thread_siblings_list: "1,5\n"
        /sys/devices/system/cpu/cpu2/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu2/topology/thread_siblings_list: "2,6\n"
        /sys/devices/system/cpu/cpu3/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu3/topology/thread_siblings_list: "3,7\n"
        /sys/devices/system/cpu/cpu4/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu4/topology/thread_siblings_list: "0,4\n"
        /sys/devices/system/cpu/cpu5/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu5/topology/thread_siblings_list: "1,5\n"
        /sys/devices/system/cpu/cpu6/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu6/topology/thread_siblings_list: "2,6\n"
        /sys/devices/system/cpu/cpu7/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu7/topology/thread_siblings_list: "3,7\n"
        /sys/devices/system/cpu/isolated: ''
        /sys/devices/system/cpu/nohz_full: (null)
        /sys/devices/system/cpu/online: "0,1,2,3,4,5,6,7\n"
        /sys/devices/system/cpu/present: "0,1,2,3,4,5,6,7\n"
        /sys/devices/system/cpu/smt/control: "on\n"
        /sys/devices/system/node/node0/cpulist: "0,1,2,3,4,5,6,7\n"
        /sys/devices/system/node/node0/hugepages/hugepages-2048kB/nr_hugepages: '0'
        /sys/devices/system/node/node0/meminfo: "Node 0 MemTotal: 16492000 kB\n"
        /sys/kernel/mm/transparent_hugepage/enabled: '[always]'
        /sys/module/kvm_intel/parameters/nested: "Y\n"
        /sys/module/kvm_intel/refcnt: "0\n"
        /var/lib/dpkg/status: "\n"
      ctl1:
        /etc/modprobe.d/README: ''
        /proc/cmdline: "BOOT_IMAGE=/vmlinuz root=/dev/sda1 ro\n"
        /proc/cpuinfo: "processor\t: 0\nvendor_id\t: GenuineIntel\nmodel name\t: Example Xeon\nflags\t\t: fpu vmx pdpe1gb\n\n"
        /proc/meminfo: "MemTotal: 8246000 kB\n"
        /proc/sys/kernel/hostname: "ctl1\n"
        /proc/sys/kernel/osrelease: "6.8.0-51-generic\n"
        /standins/installed: "docker modprobe sync systemctl\n"
        /sys/devices/system/cpu/cpu0/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu0/topology/thread_siblings_list: "0\n"
        /sys/devices/system/cpu/isolated: "\n"
        /sys/devices/system/cpu/nohz_full: "(null)\n"
        /sys/devices/system/cpu/online: "0\n"
        /sys/devices/system/cpu/present: "0\n"
        /sys/devices/system/cpu/smt/control: "notsupported\n"
        /sys/devices/system/node/node0/cpulist: "0\n"
        /sys/devices/system/node/node0/meminfo: "Node 0 MemTotal: 8246000 kB\n"
        /var/lib/dpkg/status: "\n"
      ctl2:
        /etc/modprobe.d/README: ''
        /proc/cmdline: "BOOT_IMAGE=/vmlinuz root=/dev/sda1 ro\n"
        /proc/cpuinfo: "processor\t: 0\nvendor_id\t: GenuineIntel\nmodel name\t: Example Xeon\nflags\t\t: fpu vmx pdpe1gb\n\n"
        /proc/meminfo: "MemTotal: 8246000 kB\n"
        /proc/sys/kernel/hostname: "ctl2\n"
        /proc/sys/kernel/osrelease: "6.8.0-51-generic\n"
        /standins/installed: "docker modprobe sync systemctl\n"
        /sys/devices/system/cpu/cpu0/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu0/topology/thread_siblings_list: "0\n"
        /sys/devices/system/cpu/isolated: "\n"
        /sys/devices/system/cpu/nohz_full: "(null)\n"
        /sys/devices/system/cpu/online: "0\n"
        /sys/devices/system/cpu/present: "0\n"
        /sys/devices/system/cpu/smt/control: "notsupported\n"
        /sys/devices/system/node/node0/cpulist: "0\n"
        /sys/devices/system/node/node0/meminfo: "Node 0 MemTotal: 8246000 kB\n"
        /var/lib/dpkg/status: "\n"
  then:
    impact: {cmp1: restart}
    jobs: {compute: {cmp1: {kernel_args: [], surveyed_args: [], node_memory_mb: {}, surveyed_empty: true}}, nova-scheduler: {ctl1: [], ctl2: []}}
    digests: {cmp1: fcc1db12}
    tune:
      cmp1: {trial: none, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: false}}
      ctl1: {scheduler_code: {changed: true, pending: false}}
      ctl2: {scheduler_code: {changed: true, pending: false}}
    tune_writes:
      ctl1:
        /opt/novatune/scheduler/b993e243c841/__init__.py: |
          """Stands for the plugin."""
        /opt/novatune/scheduler/b993e243c841/cpu.py: "LIMIT = 0.85\n"
      ctl2:
        /opt/novatune/scheduler/b993e243c841/__init__.py: |
          """Stands for the plugin."""
        /opt/novatune/scheduler/b993e243c841/cpu.py: "LIMIT = 0.85\n"
    writes:
      - overlays/nova/nova-scheduler.conf: |
          [filter_scheduler]
          host_subset_size = 2

          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          # From: Nova's defaults
          # Added: NUMATopologyFilter,PciPassthroughFilter
          [filter_scheduler]
          enabled_filters = ComputeFilter,ComputeCapabilitiesFilter,ImagePropertiesFilter,ServerGroupAntiAffinityFilter,ServerGroupAffinityFilter{{ ',BlazarFilter' if enable_blazar | default(false) | bool else '' }},NUMATopologyFilter,PciPassthroughFilter
          # END novatune.compute
      - overlays/prometheus/novatune.rules: |
          # Written by novatune.compute from the novatune_* variables, so edits here are lost.
          groups:
          - name: novatune-recent
            interval: 1m
            rules:
            - record: novatune:node:info
              expr: |-
                topk by (instance) (1, max by (instance, nodename) (node_uname_info))
                or on (instance) label_replace(group by (instance) (node_cpu_seconds_total{mode="idle",cpu=~"[0-9]"}), "nodename", "$1", "instance", "(.*?)(:[0-9]+)?")
            - record: novatune:cpu_sample:timestamp
              expr: max by (instance) (timestamp(node_cpu_seconds_total{mode="idle",cpu=~"[0-9]"})) * on (instance) group_left (nodename) novatune:node:info
            - record: novatune:cpu_idle:irate
              expr: clamp(avg by (instance) (irate(node_cpu_seconds_total{mode="idle"}[5m])), 0, 1) * on (instance) group_left (nodename) novatune:node:info
            - record: novatune:shared_cpu_busy:irate
              expr: |-
                clamp(1 - avg by (instance) (irate(node_cpu_seconds_total{mode="idle",cpu=~"1|2|5|6"}[5m])), 0, 1) * on (instance) group_left (nodename) novatune:node:info{nodename=~"(?i)(cmp1)([.].*)?"}
                or 1 - novatune:cpu_idle:irate
            - record: novatune:cpu_idle:ratio
              expr: avg_over_time(novatune:cpu_idle:irate[5m])
            - record: novatune:shared_cpu_busy:ratio
              expr: avg_over_time(novatune:shared_cpu_busy:irate[5m])
          - name: novatune-history
            interval: 2m
            rules:
            - record: novatune:shared_cpu_busy:quantile
              expr: quantile_over_time(0.95, novatune:shared_cpu_busy:ratio[2d])
            - record: rec_host_cpu_idle_q01
              expr: quantile_over_time(0.05, novatune:cpu_idle:ratio[2d])
            - record: rec_host_cpu_idle_std
              expr: stddev_over_time(novatune:cpu_idle:ratio[2d])
          - name: novatune-alerts
            interval: 1m
            rules:
            - alert: NovatuneCpuDataStale
              expr: time() - max by (nodename) (max_over_time(novatune:cpu_sample:timestamp{nodename=~"(?i)(cmp1)([.].*)?"}[1d])) > 600
              for: 5m
              labels:
                severity: warning
              annotations:
                summary: '{{ $labels.nodename }} has sent no CPU data for {{ $value | humanizeDuration }}, so the scheduler cannot judge its load.'
            - alert: NovatuneCpuDataAbsent
              expr: absent(novatune:shared_cpu_busy:ratio{nodename=~"(?i)(cmp1)([.].*)?"})
              for: 15m
              labels:
                severity: warning
              annotations:
                summary: No compute host has CPU data, so the scheduler judges none.
            - alert: NovatuneSharedCpusOverloaded
              expr: novatune:shared_cpu_busy:ratio{nodename=~"(?i)(cmp1)([.].*)?"} > 0.9
              for: 15m
              labels:
                severity: warning
              annotations:
                summary: The shared CPUs of {{ $labels.nodename }} are {{ $value | humanizePercentage }} busy.
      - overlays/nova/cmp1/nova-compute.conf: |
          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          [DEFAULT]
          reserved_host_memory_mb = 2048
          reserved_host_cpus = 0
          vcpu_pin_set =
          [compute]
          cpu_shared_set = 1-2,5-6
          cpu_dedicated_set = 3,7
          # END novatune.compute
- moment: tuned
  given:
    run: {configured_at: 1000000001}
    surveys:
      ctl1:
        format: 1
        hostname: ctl1
        processor: {family: x86, vendor: GenuineIntel, model: Example Xeon, can_virtualize: true}
        cpus: {online: '0', offline: '', smt_disabled: false, complete: true, cores: ['0'], sockets: {'0': '0'}, governors: {}}
        nodes: {'0': {cpus: '0', mem_kb: 8246000, hugepages: {}}}
        hugepage_sizes_kb: null
        kernel: {release: 6.8.0-51-generic, nohz_full: true, rcu_nocbs: true, running_args: [], foreign_boot_args: [], own_boot_args: [], pending_topics: [],
          isolcpus_files: [], hugepage_sysctl_files: []}
        nesting: {running: null, own_option: null, foreign_options: []}
        deployed: null
        ceph_osds: 0
        scheduler_code: [b993e243c841]
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
      ctl2:
        format: 1
        hostname: ctl2
        processor: {family: x86, vendor: GenuineIntel, model: Example Xeon, can_virtualize: true}
        cpus: {online: '0', offline: '', smt_disabled: false, complete: true, cores: ['0'], sockets: {'0': '0'}, governors: {}}
        nodes: {'0': {cpus: '0', mem_kb: 8246000, hugepages: {}}}
        hugepage_sizes_kb: null
        kernel: {release: 6.8.0-51-generic, nohz_full: true, rcu_nocbs: true, running_args: [], foreign_boot_args: [], own_boot_args: [], pending_topics: [],
          isolcpus_files: [], hugepage_sysctl_files: []}
        nesting: {running: null, own_option: null, foreign_options: []}
        deployed: null
        ceph_osds: 0
        scheduler_code: [b993e243c841]
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
    hosts:
      ctl1:
        /opt/novatune/scheduler/b993e243c841/__init__.py: |
          """Stands for the plugin."""
        /opt/novatune/scheduler/b993e243c841/cpu.py: "LIMIT = 0.85\n"
      ctl2:
        /opt/novatune/scheduler/b993e243c841/__init__.py: |
          """Stands for the plugin."""
        /opt/novatune/scheduler/b993e243c841/cpu.py: "LIMIT = 0.85\n"
  then:
    plan.json:
      format: 1
      hosts:
        cmp1:
          status: ok
          findings:
            - severity: warning
              code: reserved-memory-too-small
              message: 'cmp1: The reserve of 2048 MiB (novatune_reserved_memory_mb) is too little for a full host, whose guests risk being killed for lack
                of memory: 4096 for the system + 0 OSDs x 5120 + 2 guests of 4096 MiB x 512 overhead = 5120 MiB. Set novatune_reserved_memory_mb to auto,
                or novatune_typical_guest_memory_mb if the guests here are larger.'
              effect: out of memory
          kernel_args: []
          nested: null
          local_storage: false
          kolla_variables: {}
          cpus: {host: '0,4', shared: '1-2,5-6', dedicated: '3,7'}
          memory: {total_mb: 15360, reserved_mb: 2048, ordinary_mb: 15360}
          hugepages: []
          nova_options: {DEFAULT: {reserved_host_memory_mb: ['2048'], reserved_host_cpus: ['0'], vcpu_pin_set: ['']}, compute: {cpu_shared_set: ['1-2,5-6'],
              cpu_dedicated_set: ['3,7']}}
          arithmetic:
            - 'CPU reserve: 2 threads asked for, 2 in whole cores'
            - 'node 0: 50% of 3 guest cores = 1 dedicated'
            - 'shared CPUs: 1-2,5-6 (4 threads)'
            - 'dedicated CPUs: 3,7 (2 threads)'
            - 'host CPUs: 0,4 (2 threads)'
            - 'memory: 15360 = 15360 MiB, each node rounded down'
            - 'host''s need: 4096 for the system + 0 OSDs x 5120 + 2 guests of 4096 MiB x 512 overhead = 5120 MiB'
            - 'memory reserve: 2048 MiB, from novatune_reserved_memory_mb'
          effective:
            - {section: DEFAULT, key: reserved_host_cpus, value: '0', file: nova/cmp1/nova-compute.conf, line: 4}
            - {section: DEFAULT, key: reserved_host_memory_mb, value: '2048', file: nova/cmp1/nova-compute.conf, line: 3}
            - {section: DEFAULT, key: vcpu_pin_set, value: '', file: nova/cmp1/nova-compute.conf, line: 5}
            - {section: compute, key: cpu_dedicated_set, value: '3,7', file: nova/cmp1/nova-compute.conf, line: 8}
            - {section: compute, key: cpu_shared_set, value: '1-2,5-6', file: nova/cmp1/nova-compute.conf, line: 7}
          impact:
            takes: restart
            changes: [{name: cpu_shared_set, before: none, after: '1-2,5-6'}, {name: cpu_dedicated_set, before: none, after: '3,7'}, {name: reserved_host_memory_mb,
                before: '512', after: '2048'}]
            before: {vcpu: 8, pcpu: 0, ordinary_mb: 15593, hugepages_mb: 0}
            after: {vcpu: 4, pcpu: 2, ordinary_mb: 14057, hugepages_mb: 0}
          guests: {names: [], complete: true}
      flavors: []
      scheduler: {status: ok, added_filters: [NUMATopologyFilter, PciPassthroughFilter], external_version: b993e243c841}
      findings:
        - severity: note
          code: scheduler-volume-repeated
          message: 'nova-scheduler: host_vars/ctl2.yml sets nova_scheduler_extra_volumes, which our block repeats with our volume added, so Ansible will
            warn of a duplicate key. To end that, write: nova_scheduler_extra_volumes: "{{ [''/srv/policies:/etc/policies:ro''] + (novatune_scheduler_volumes
            | default([])) }}"'
          effect: null
    impact: {cmp1: restart}
    jobs: {compute: {cmp1: {kernel_args: [], surveyed_args: [], node_memory_mb: {}, surveyed_empty: true}}, nova-scheduler: {ctl1: [b993e243c841], ctl2: [
          b993e243c841]}}
    digests: {cmp1: fcc1db12}
    tune:
      cmp1: {trial: none, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: false}}
      ctl1: {scheduler_code: {changed: false, pending: false}}
      ctl2: {scheduler_code: {changed: false, pending: false}}
    tune_writes: {}
    writes:
      - inventory/host_vars/ctl1.yml: |
          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          novatune_scheduler_volumes: ["/opt/novatune/scheduler/b993e243c841:/var/lib/kolla/venv/bin/novatune_scheduler:ro"]
          nova_scheduler_extra_volumes: "{{ nova_extra_volumes + novatune_scheduler_volumes }}"
          # END novatune.compute
        inventory/host_vars/ctl2.yml: |
          ---
          nova_scheduler_extra_volumes:
            - /srv/policies:/etc/policies:ro

          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          novatune_scheduler_volumes: ["/opt/novatune/scheduler/b993e243c841:/var/lib/kolla/venv/bin/novatune_scheduler:ro"]
          novatune_operator_scheduler_volumes: ["/srv/policies:/etc/policies:ro"]
          nova_scheduler_extra_volumes: "{{ novatune_operator_scheduler_volumes + novatune_scheduler_volumes }}"
          # END novatune.compute
        overlays/nova/nova-scheduler.conf: |
          [filter_scheduler]
          host_subset_size = 2

          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          # From: Nova's defaults
          # Added: NUMATopologyFilter,PciPassthroughFilter
          [filter_scheduler]
          enabled_filters = ComputeFilter,ComputeCapabilitiesFilter,ImagePropertiesFilter,ServerGroupAntiAffinityFilter,ServerGroupAffinityFilter{{ ',BlazarFilter' if enable_blazar | default(false) | bool else '' }},NUMATopologyFilter,PciPassthroughFilter
          {% if ':/var/lib/kolla/venv/bin/novatune_scheduler:' in nova_scheduler_extra_volumes | default([]) | join(' ') %}
          [filter_scheduler]
          available_filters = nova.scheduler.filters.all_filters
          {% if enable_blazar | default(false) | bool %}
          available_filters = blazarnova.scheduler.filters.blazar_filter.BlazarFilter
          {% endif %}
          available_filters = novatune_scheduler.ExternalFilter
          enabled_filters = ComputeFilter,ComputeCapabilitiesFilter,ImagePropertiesFilter,ServerGroupAntiAffinityFilter,ServerGroupAffinityFilter{{ ',BlazarFilter' if enable_blazar | default(false) | bool else '' }},NUMATopologyFilter,PciPassthroughFilter,ExternalFilter
          weight_classes = nova.scheduler.weights.all_weighers,novatune_scheduler.ExternalWeigher
          [external_scheduler]
          endpoints = {{ internal_protocol }}://{{ kolla_internal_fqdn | put_address_in_context('url') }}:{{ prometheus_port }}
          username = admin
          password = {{ prometheus_password | default('') | replace('$', '$$') }}
          ca_file = {{ openstack_cacert | default('') }}
          shadow = true
          {% endif %}
          # END novatune.compute
- moment: finished
  given:
    run: {configured_at: 0}
    variables:
      ctl2:
        nova_scheduler_extra_volumes: '{{ novatune_operator_scheduler_volumes + novatune_scheduler_volumes }}'
        novatune_scheduler_volumes: ['/opt/novatune/scheduler/b993e243c841:/var/lib/kolla/venv/bin/novatune_scheduler:ro']
        novatune_operator_scheduler_volumes: ['/srv/policies:/etc/policies:ro']
      ctl1: {novatune_scheduler_volumes: ['/opt/novatune/scheduler/b993e243c841:/var/lib/kolla/venv/bin/novatune_scheduler:ro'], nova_scheduler_extra_volumes: '{{
          nova_extra_volumes + novatune_scheduler_volumes }}'}
    surveys:
      cmp1:
        format: 1
        hostname: cmp1
        processor: {family: x86, vendor: GenuineIntel, model: Example Xeon, can_virtualize: true}
        cpus: {online: 0-7, offline: '', smt_disabled: false, complete: true, cores: ['0,4', '1,5', '2,6', '3,7'], sockets: {'0': 0-7}, governors: {}}
        nodes: {'0': {cpus: 0-7, mem_kb: 16492000, hugepages: {'2048': 0}}}
        hugepage_sizes_kb: [2048]
        kernel: {release: 6.8.0-51-generic, nohz_full: true, rcu_nocbs: true, running_args: [], foreign_boot_args: [], own_boot_args: [], pending_topics: [],
          isolcpus_files: [], hugepage_sysctl_files: []}
        nesting: {running: true, own_option: null, foreign_options: []}
        deployed: {DEFAULT: {reserved_host_memory_mb: ['2048'], reserved_host_cpus: ['0'], vcpu_pin_set: ['']}, compute: {cpu_shared_set: ['1-2,5-6'], cpu_dedicated_set: [
              '3,7']}}
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
    placement: {cmp1: {inventories: {VCPU: {total: 4, reserved: 0}, PCPU: {total: 2, reserved: 0}, MEMORY_MB: {total: 16105, reserved: 2048}}}}
    prometheus:
      rules:
        novatune:cpu_sample:timestamp: max by (instance) (timestamp(node_cpu_seconds_total{mode="idle",cpu=~"[0-9]"})) * on (instance) group_left (nodename)
          novatune:node:info
        novatune:shared_cpu_busy:irate: "clamp(1 - avg by (instance) (irate(node_cpu_seconds_total{mode=\"idle\",cpu=~\"1|2|5|6\"}[5m])), 0, 1) * on (instance)\
          \ group_left (nodename) novatune:node:info{nodename=~\"(?i)(cmp1)([.].*)?\"}\nor 1 - novatune:cpu_idle:irate"
        novatune:shared_cpu_busy:ratio: avg_over_time(novatune:shared_cpu_busy:irate[5m])
        novatune:shared_cpu_busy:quantile: quantile_over_time(0.95, novatune:shared_cpu_busy:ratio[2d])
      values: {'novatune:shared_cpu_busy:ratio': {cmp1: '0.5'}, 'novatune:shared_cpu_busy:quantile': {cmp1: '0.5'}, 'novatune:cpu_sample:timestamp': {cmp1: '0.5'}}
    hosts:
      cmp1:
        /etc/kolla/nova-compute/nova.conf: |-
          [DEFAULT]
          debug = False


          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          [DEFAULT]
          reserved_host_memory_mb = 2048
          reserved_host_cpus = 0
          vcpu_pin_set =
          [compute]
          cpu_shared_set = 1-2,5-6
          cpu_dedicated_set = 3,7
          # END novatune.compute
      ctl1:
        /etc/kolla/nova-scheduler/nova.conf: "[filter_scheduler]\nhost_subset_size = 2\n\n# BEGIN novatune.compute: written from the novatune_* variables,\
          \ so edits here are lost\n# From: Nova's defaults\n# Added: NUMATopologyFilter,PciPassthroughFilter\n[filter_scheduler]\nenabled_filters = ComputeFilter,ComputeCapabilitiesFilter,ImagePropertiesFilter,ServerGroupAntiAffinityFilter,ServerGroupAffinityFilter,NUMATopologyFilter,PciPassthroughFilter\n\
          [filter_scheduler]\navailable_filters = nova.scheduler.filters.all_filters\navailable_filters = novatune_scheduler.ExternalFilter\nenabled_filters\
          \ = ComputeFilter,ComputeCapabilitiesFilter,ImagePropertiesFilter,ServerGroupAntiAffinityFilter,ServerGroupAffinityFilter,NUMATopologyFilter,PciPassthroughFilter,ExternalFilter\n\
          weight_classes = nova.scheduler.weights.all_weighers,novatune_scheduler.ExternalWeigher\n[external_scheduler]\nendpoints = https://api.example.test:9091\n\
          username = admin\npassword = example\nca_file = \nshadow = true\n# END novatune.compute"
        /standins/docker-scheduler-mounts: "/opt/novatune/scheduler/b993e243c841\n"
      ctl2:
        /etc/kolla/nova-scheduler/nova.conf: "[filter_scheduler]\nhost_subset_size = 2\n\n# BEGIN novatune.compute: written from the novatune_* variables,\
          \ so edits here are lost\n# From: Nova's defaults\n# Added: NUMATopologyFilter,PciPassthroughFilter\n[filter_scheduler]\nenabled_filters = ComputeFilter,ComputeCapabilitiesFilter,ImagePropertiesFilter,ServerGroupAntiAffinityFilter,ServerGroupAffinityFilter,NUMATopologyFilter,PciPassthroughFilter\n\
          [filter_scheduler]\navailable_filters = nova.scheduler.filters.all_filters\navailable_filters = novatune_scheduler.ExternalFilter\nenabled_filters\
          \ = ComputeFilter,ComputeCapabilitiesFilter,ImagePropertiesFilter,ServerGroupAntiAffinityFilter,ServerGroupAffinityFilter,NUMATopologyFilter,PciPassthroughFilter,ExternalFilter\n\
          weight_classes = nova.scheduler.weights.all_weighers,novatune_scheduler.ExternalWeigher\n[external_scheduler]\nendpoints = https://api.example.test:9091\n\
          username = admin\npassword = example\nca_file = \nshadow = true\n# END novatune.compute"
        /standins/docker-scheduler-mounts: "/opt/novatune/scheduler/b993e243c841\n"
  then:
    finished: true
    impact: {cmp1: nothing}
    jobs: {compute: {cmp1: {kernel_args: [], surveyed_args: [], node_memory_mb: {}, surveyed_empty: true}}, nova-scheduler: {ctl1: [b993e243c841], ctl2: [
          b993e243c841]}}
    digests: {cmp1: fcc1db12}
    verify.json:
      format: 1
      status: in-sync
      skipped: []
      hosts:
        cmp1:
          status: in-sync
          checks:
            - {name: memory, status: in-sync, planned: at least 15360 MiB on node 0; 2048 MiB outside hugepages, live: 16105 MiB on node 0; 16105 MiB outside
                hugepages, remedy: ''}
            - {name: available-memory, status: in-sync, planned: at least 204 MiB, live: 16384 MiB, remedy: ''}
            - {name: libvirt, status: in-sync, planned: CPUs 0-7 on node 0, live: CPUs 0-7 on node 0, remedy: ''}
            - {name: nova-conf, status: in-sync, planned: 'cpu_dedicated_set = 3,7; cpu_shared_set = 1-2,5-6; reserved_host_memory_mb = 2048', live: 'cpu_dedicated_set
                = 3,7; cpu_shared_set = 1-2,5-6; reserved_host_memory_mb = 2048', remedy: ''}
            - {name: guests, status: in-sync, planned: 'unpinned on 1-2,5-6, pinned on 3,7', live: '0 running, all on those CPUs', remedy: ''}
            - {name: placement, status: in-sync, planned: '4 VCPU, 2 PCPU, 2048 MiB reserved', live: '4 VCPU, 2 PCPU, 2048 MiB reserved', remedy: ''}
            - {name: prometheus, status: in-sync, planned: 'the rules'' series, from a sample at most 300 s old', live: 'all there, and fresh', remedy: ''}
        ctl1:
          status: in-sync
          checks:
            - {name: scheduler-code, status: in-sync, planned: b993e243c841, live: b993e243c841, remedy: ''}
            - name: scheduler-filters
              status: in-sync
              planned: NUMATopologyFilter, PciPassthroughFilter, ExternalFilter, novatune_scheduler.ExternalWeigher
              live: ComputeFilter, ComputeCapabilitiesFilter, ImagePropertiesFilter, ServerGroupAntiAffinityFilter, ServerGroupAffinityFilter, NUMATopologyFilter,
                PciPassthroughFilter, ExternalFilter, novatune_scheduler.ExternalWeigher
              remedy: ''
        ctl2:
          status: in-sync
          checks:
            - {name: scheduler-code, status: in-sync, planned: b993e243c841, live: b993e243c841, remedy: ''}
            - name: scheduler-filters
              status: in-sync
              planned: NUMATopologyFilter, PciPassthroughFilter, ExternalFilter, novatune_scheduler.ExternalWeigher
              live: ComputeFilter, ComputeCapabilitiesFilter, ImagePropertiesFilter, ServerGroupAntiAffinityFilter, ServerGroupAffinityFilter, NUMATopologyFilter,
                PciPassthroughFilter, ExternalFilter, novatune_scheduler.ExternalWeigher
              remedy: ''
    tune:
      cmp1: {trial: none, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: false}}
      ctl1: {scheduler_code: {changed: false, pending: false}}
      ctl2: {scheduler_code: {changed: false, pending: false}}
    tune_writes: {}
    writes: []
- moment: defaults
  given:
    settings: {ctl1: {novatune_external_scheduler: true}, ctl2: {novatune_external_scheduler: true}}
  then:
    impact: {cmp1: nothing}
    jobs: {compute: {cmp1: {kernel_args: [], surveyed_args: [], node_memory_mb: {}, surveyed_empty: true}}, nova-scheduler: {ctl1: [b993e243c841], ctl2: [
          b993e243c841]}}
    digests: {cmp1: fcc1db12}
    writes:
      - overlays/nova/nova-scheduler.conf: |
          [filter_scheduler]
          host_subset_size = 2

          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          # From: Nova's defaults
          # Added: NUMATopologyFilter,PciPassthroughFilter
          [filter_scheduler]
          enabled_filters = ComputeFilter,ComputeCapabilitiesFilter,ImagePropertiesFilter,ServerGroupAntiAffinityFilter,ServerGroupAffinityFilter{{ ',BlazarFilter' if enable_blazar | default(false) | bool else '' }},NUMATopologyFilter,PciPassthroughFilter
          {% if ':/var/lib/kolla/venv/bin/novatune_scheduler:' in nova_scheduler_extra_volumes | default([]) | join(' ') %}
          [filter_scheduler]
          available_filters = nova.scheduler.filters.all_filters
          {% if enable_blazar | default(false) | bool %}
          available_filters = blazarnova.scheduler.filters.blazar_filter.BlazarFilter
          {% endif %}
          available_filters = novatune_scheduler.ExternalFilter
          enabled_filters = ComputeFilter,ComputeCapabilitiesFilter,ImagePropertiesFilter,ServerGroupAntiAffinityFilter,ServerGroupAffinityFilter{{ ',BlazarFilter' if enable_blazar | default(false) | bool else '' }},NUMATopologyFilter,PciPassthroughFilter,ExternalFilter
          weight_classes = nova.scheduler.weights.all_weighers,novatune_scheduler.ExternalWeigher
          [external_scheduler]
          endpoints = {{ internal_protocol }}://{{ kolla_internal_fqdn | put_address_in_context('url') }}:{{ prometheus_port }}
          username = admin
          password = {{ prometheus_password | default('') | replace('$', '$$') }}
          ca_file = {{ openstack_cacert | default('') }}
          {% endif %}
          # END novatune.compute
      - overlays/prometheus/novatune.rules: |
          # Written by novatune.compute from the novatune_* variables, so edits here are lost.
          groups:
          - name: novatune-recent
            interval: 1m
            rules:
            - record: novatune:node:info
              expr: |-
                topk by (instance) (1, max by (instance, nodename) (node_uname_info))
                or on (instance) label_replace(group by (instance) (node_cpu_seconds_total{mode="idle",cpu=~"[0-9]"}), "nodename", "$1", "instance", "(.*?)(:[0-9]+)?")
            - record: novatune:cpu_sample:timestamp
              expr: max by (instance) (timestamp(node_cpu_seconds_total{mode="idle",cpu=~"[0-9]"})) * on (instance) group_left (nodename) novatune:node:info
            - record: novatune:cpu_idle:irate
              expr: clamp(avg by (instance) (irate(node_cpu_seconds_total{mode="idle"}[5m])), 0, 1) * on (instance) group_left (nodename) novatune:node:info
            - record: novatune:shared_cpu_busy:irate
              expr: |-
                clamp(1 - avg by (instance) (irate(node_cpu_seconds_total{mode="idle",cpu=~"1|2|5|6"}[5m])), 0, 1) * on (instance) group_left (nodename) novatune:node:info{nodename=~"(?i)(cmp1)([.].*)?"}
                or 1 - novatune:cpu_idle:irate
            - record: novatune:cpu_idle:ratio
              expr: avg_over_time(novatune:cpu_idle:irate[5m])
            - record: novatune:shared_cpu_busy:ratio
              expr: avg_over_time(novatune:shared_cpu_busy:irate[5m])
          - name: novatune-history
            interval: 2m
            rules:
            - record: novatune:shared_cpu_busy:quantile
              expr: quantile_over_time(0.99, novatune:shared_cpu_busy:ratio[3d])
            - record: rec_host_cpu_idle_q01
              expr: quantile_over_time(0.01, novatune:cpu_idle:ratio[3d])
            - record: rec_host_cpu_idle_std
              expr: stddev_over_time(novatune:cpu_idle:ratio[3d])
          - name: novatune-alerts
            interval: 1m
            rules:
            - alert: NovatuneCpuDataStale
              expr: time() - max by (nodename) (max_over_time(novatune:cpu_sample:timestamp{nodename=~"(?i)(cmp1)([.].*)?"}[1d])) > 600
              for: 5m
              labels:
                severity: warning
              annotations:
                summary: '{{ $labels.nodename }} has sent no CPU data for {{ $value | humanizeDuration }}, so the scheduler cannot judge its load.'
            - alert: NovatuneCpuDataAbsent
              expr: absent(novatune:shared_cpu_busy:ratio{nodename=~"(?i)(cmp1)([.].*)?"})
              for: 15m
              labels:
                severity: warning
              annotations:
                summary: No compute host has CPU data, so the scheduler judges none.
            - alert: NovatuneSharedCpusOverloaded
              expr: novatune:shared_cpu_busy:ratio{nodename=~"(?i)(cmp1)([.].*)?"} > 0.85
              for: 15m
              labels:
                severity: warning
              annotations:
                summary: The shared CPUs of {{ $labels.nodename }} are {{ $value | humanizePercentage }} busy.
- moment: withdrawn
  given:
    run: {configured_at: 1000000001}
    settings: {ctl1: {}, ctl2: {}}
    bundle: {__init__.py: null, cpu.py: null}
  then:
    impact: {cmp1: nothing}
    jobs: {compute: {cmp1: {kernel_args: [], surveyed_args: [], node_memory_mb: {}, surveyed_empty: true}}, nova-scheduler: {ctl1: [b993e243c841], ctl2: [
          b993e243c841]}}
    digests: {cmp1: fcc1db12}
    tune:
      cmp1: {trial: none, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: false}}
      ctl1: {scheduler_code: {changed: false, pending: true}}
      ctl2: {scheduler_code: {changed: false, pending: true}}
    tune_writes: {}
    writes:
      - inventory/host_vars/ctl1.yml: null
        inventory/host_vars/ctl2.yml: |
          ---
          nova_scheduler_extra_volumes:
            - /srv/policies:/etc/policies:ro
        overlays/nova/nova-scheduler.conf: |
          [filter_scheduler]
          host_subset_size = 2

          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          # From: Nova's defaults
          # Added: NUMATopologyFilter,PciPassthroughFilter
          [filter_scheduler]
          enabled_filters = ComputeFilter,ComputeCapabilitiesFilter,ImagePropertiesFilter,ServerGroupAntiAffinityFilter,ServerGroupAffinityFilter{{ ',BlazarFilter' if enable_blazar | default(false) | bool else '' }},NUMATopologyFilter,PciPassthroughFilter
          # END novatune.compute
      - {overlays/prometheus/novatune.rules: null}
