# Derived sets, reserves and pages beside Ceph on Enterprise Linux, with nesting off.
- moment: new
  given:
    groups: {compute: [hci1], nova-scheduler: []}
    run: {now: '2026-01-01T00:10:00+00:00', configured_at: 0}
    settings:
      hci1:
        novatune_dedicated_percent: 50
        novatune_reserved_spread: false
        novatune_reserved_memory_mb: auto
        novatune_typical_guest_memory_mb: 8G
        novatune_isolate_cpus: true
        novatune_hugepages: [{size: 1G, pages: auto}]
        novatune_transparent_hugepages: madvise
        novatune_nested: false
        novatune_kernel_args: [mitigations=auto]
        novatune_flavors: [{name: d2, vcpus: 2, ram: 4G, disk: 10, cpu_policy: dedicated, page_size: 1G}, {name: s2, vcpus: 2, ram: 2G}]
    variables: {}
    repository: {}
    surveys:
      hci1:
        format: 1
        hostname: hci1
        processor: {family: x86, vendor: AuthenticAMD, model: Example EPYC, can_virtualize: true}
        cpus: {online: 0-15, offline: '', smt_disabled: false, complete: true, cores: [0-1, 2-3, 4-5, 6-7, 8-9, 10-11, 12-13, 14-15], sockets: {'0': 0-7,
            '1': 8-15}, governors: {}}
        nodes: {'0': {cpus: 0-7, mem_kb: 65968012, hugepages: {'2048': 0, '1048576': 0}}, '1': {cpus: 8-15, mem_kb: 65968012, hugepages: {'2048': 0, '1048576': 0}}}
        hugepage_sizes_kb: [2048, 1048576]
        kernel: {release: 6.8.0-51-generic, nohz_full: true, rcu_nocbs: true, running_args: [], foreign_boot_args: [], own_boot_args: [], pending_topics: [],
          isolcpus_files: [], hugepage_sysctl_files: []}
        nesting: {running: true, own_option: null, foreign_options: []}
        deployed: {}
        ceph_osds: 1
        scheduler_code: []
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
    guests: {hci1: {format: 1, read_at: '2026-01-01T00:00:00Z', gaps: [], guests: []}}
    placement: {}
    hosts:
      hci1:
        /boot/grub2/grub.cfg: |
          save_env next_entry
          blscfg
        /boot/grub2/grubenv: "saved_entry=0123-5.14.0-503.el9.x86_64\n"
        /boot/loader/entries/0123-5.14.0-503.el9.x86_64.conf: |
          title EL 9
          options root=/dev/sda1 ro console=tty0
        /boot/loader/entries/0123-older.conf: |
          title EL 9
          options root=/dev/sda1 ro console=tty0
        /etc/kolla/nova-compute/nova.conf: |
          [DEFAULT]
          debug = False
        /etc/modprobe.d/README: ''
        /proc/cmdline: BOOT_IMAGE=/vmlinuz root=/dev/sda1 ro console=tty0
        /proc/cpuinfo: "processor\t: 0\nvendor_id\t: AuthenticAMD\nmodel name\t: Example EPYC\nflags\t\t: fpu svm pdpe1gb\n\n"
        /proc/irq/default_smp_affinity: ffff
        /proc/meminfo: |
          MemTotal: 131936024 kB
          MemAvailable: 16777216 kB
        /proc/sys/kernel/hostname: "hci1\n"
        /proc/sys/kernel/osrelease: "6.8.0-51-generic\n"
        /standins/capabilities.xml: <capabilities><host><topology><cells><cell id='0'><pages unit='KiB' size='4'>1000</pages><pages unit='KiB' size='2048'>0</pages><pages
          unit='KiB' size='1048576'>0</pages><cpus><cpu id='0' siblings='0'/><cpu id='1' siblings='1'/><cpu id='2' siblings='2'/><cpu id='3' siblings='3'/><cpu
          id='4' siblings='4'/><cpu id='5' siblings='5'/><cpu id='6' siblings='6'/><cpu id='7' siblings='7'/></cpus></cell><cell id='1'><pages unit='KiB'
          size='4'>1000</pages><pages unit='KiB' size='2048'>0</pages><pages unit='KiB' size='1048576'>0</pages><cpus><cpu id='8' siblings='8'/><cpu id='9'
          siblings='9'/><cpu id='10' siblings='10'/><cpu id='11' siblings='11'/><cpu id='12' siblings='12'/><cpu id='13' siblings='13'/><cpu id='14' siblings='14'/><cpu
          id='15' siblings='15'/></cpus></cell></cells></topology></host></capabilities>
        /standins/installed: "docker grub2-editenv grub2-probe grubby modprobe sync systemctl\n"
        /sys/devices/system/cpu/cpu0/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu0/topology/thread_siblings_list: "0,1\n"
        /sys/devices/system/cpu/cpu1/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu1/topology/thread_siblings_list: "0,1\n"
        /sys/devices/system/cpu/cpu10/topology/physical_package_id: "1\n"
        /sys/devices/system/cpu/cpu10/topology/thread_siblings_list: "10,11\n"
        /sys/devices/system/cpu/cpu11/topology/physical_package_id: "1\n"
        /sys/devices/system/cpu/cpu11/topology/thread_siblings_list: "10,11\n"
        /sys/devices/system/cpu/cpu12/topology/physical_package_id: "1\n"
        /sys/devices/system/cpu/cpu12/topology/thread_siblings_list: "12,13\n"
        /sys/devices/system/cpu/cpu13/topology/physical_package_id: "1\n"
        /sys/devices/system/cpu/cpu13/topology/thread_siblings_list: "12,13\n"
        /sys/devices/system/cpu/cpu14/topology/physical_package_id: "1\n"
        /sys/devices/system/cpu/cpu14/topology/thread_siblings_list: "14,15\n"
        /sys/devices/system/cpu/cpu15/topology/physical_package_id: "1\n"
        /sys/devices/system/cpu/cpu15/topology/thread_siblings_list: "14,15\n"
        /sys/devices/system/cpu/cpu2/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu2/topology/thread_siblings_list: "2,3\n"
        /sys/devices/system/cpu/cpu3/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu3/topology/thread_siblings_list: "2,3\n"
        /sys/devices/system/cpu/cpu4/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu4/topology/thread_siblings_list: "4,5\n"
        /sys/devices/system/cpu/cpu5/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu5/topology/thread_siblings_list: "4,5\n"
        /sys/devices/system/cpu/cpu6/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu6/topology/thread_siblings_list: "6,7\n"
        /sys/devices/system/cpu/cpu7/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu7/topology/thread_siblings_list: "6,7\n"
        /sys/devices/system/cpu/cpu8/topology/physical_package_id: "1\n"
        /sys/devices/system/cpu/cpu8/topology/thread_siblings_list: "8,9\n"
        /sys/devices/system/cpu/cpu9/topology/physical_package_id: "1\n"
        /sys/devices/system/cpu/cpu9/topology/thread_siblings_list: "8,9\n"
        /sys/devices/system/cpu/isolated: ''
        /sys/devices/system/cpu/nohz_full: (null)
        /sys/devices/system/cpu/online: "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
        /sys/devices/system/cpu/present: "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
        /sys/devices/system/cpu/smt/control: "on\n"
        /sys/devices/system/node/node0/cpulist: "0,1,2,3,4,5,6,7\n"
        /sys/devices/system/node/node0/hugepages/hugepages-1048576kB/nr_hugepages: '0'
        /sys/devices/system/node/node0/hugepages/hugepages-2048kB/nr_hugepages: '0'
        /sys/devices/system/node/node0/meminfo: "Node 0 MemTotal: 65968012 kB\n"
        /sys/devices/system/node/node1/cpulist: "8,9,10,11,12,13,14,15\n"
        /sys/devices/system/node/node1/hugepages/hugepages-1048576kB/nr_hugepages: '0'
        /sys/devices/system/node/node1/hugepages/hugepages-2048kB/nr_hugepages: '0'
        /sys/devices/system/node/node1/meminfo: "Node 1 MemTotal: 65968012 kB\n"
        /sys/kernel/mm/transparent_hugepage/enabled: '[always]'
        /sys/module/kvm_amd/parameters/nested: "1\n"
        /sys/module/kvm_amd/refcnt: "0\n"
        /var/lib/ceph/osd/ceph-0/type: "bluestore\n"
        /var/lib/dpkg/status: "\n"
  then:
    plan.json:
      format: 1
      hosts:
        hci1:
          status: ok
          findings:
            - severity: warning
              code: ordinary-guests-on-hugepages
              message: 'hci1: Placement counts hugepages as memory, so it offers 111104 MiB to flavors without a page size, while only 83456 MiB of ordinary
                memory is there for them. Give every flavor that can land here hw:mem_page_size (small, for ordinary memory), or keep the others away with
                an aggregate.'
              effect: out of memory
          kernel_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=1:27', transparent_hugepage=madvise, 'isolcpus=managed_irq,domain,12-15', nohz_full=12-15,
            rcu_nocbs=12-15, irqaffinity=0-11, mitigations=auto]
          nested: false
          local_storage: false
          kolla_variables: {}
          cpus: {host: 0-5, shared: 6-11, dedicated: 12-15}
          memory: {total_mb: 126976, reserved_mb: 15872, ordinary_mb: 99328}
          hugepages: [{size_kb: 1048576, pages: {'1': 27}, host_pages: {}}]
          nova_options: {DEFAULT: {reserved_host_memory_mb: ['15872'], reserved_host_cpus: ['0'], vcpu_pin_set: ['']}, compute: {cpu_shared_set: [6-11],
              cpu_dedicated_set: [12-15]}}
          arithmetic:
            - 'CPU reserve: 4 threads (a core for each of 2 nodes) + 1 OSDs x 2 = 6 threads, 6 in whole cores'
            - 'node 0: 50% of 1 guest cores = 0 dedicated'
            - 'node 1: 50% of 4 guest cores = 2 dedicated'
            - 'shared CPUs: 6-11 (6 threads)'
            - 'dedicated CPUs: 12-15 (4 threads)'
            - 'host CPUs: 0-5 (6 threads)'
            - 'memory: 63488 + 63488 = 126976 MiB, each node rounded down'
            - 'host''s need: 4096 for the system + 1 OSDs x 5120 + 13 guests of 8192 MiB x 512 overhead = 15872 MiB'
            - 'memory reserve: 15872 MiB, from novatune_reserved_memory_mb'
            - 'node 1: (63488 - 7936 MiB for the host) x 4/8 dedicated threads = 27 pages of 1G for guests'
            - '1G pages: 27 on node 1'
            - 'ordinary memory: 126976 - 27648 = 99328 MiB'
          effective:
            - {section: DEFAULT, key: reserved_host_cpus, value: '0', file: nova/hci1/nova-compute.conf, line: 4}
            - {section: DEFAULT, key: reserved_host_memory_mb, value: '15872', file: nova/hci1/nova-compute.conf, line: 3}
            - {section: DEFAULT, key: vcpu_pin_set, value: '', file: nova/hci1/nova-compute.conf, line: 5}
            - {section: compute, key: cpu_dedicated_set, value: 12-15, file: nova/hci1/nova-compute.conf, line: 8}
            - {section: compute, key: cpu_shared_set, value: 6-11, file: nova/hci1/nova-compute.conf, line: 7}
          impact:
            takes: reboot
            changes:
              - {name: cpu_shared_set, before: none, after: 6-11}
              - {name: cpu_dedicated_set, before: none, after: 12-15}
              - {name: reserved_host_memory_mb, before: '512', after: '15872'}
              - {name: 'kernel: hugepages', before: none, after: 'default_hugepagesz=1G hugepagesz=1G hugepages=1:27'}
              - {name: 'kernel: irqaffinity', before: none, after: irqaffinity=0-11}
              - {name: 'kernel: isolcpus', before: none, after: 'isolcpus=managed_irq,domain,12-15'}
              - {name: 'kernel: mitigations', before: none, after: mitigations=auto}
              - {name: 'kernel: nohz_full', before: none, after: nohz_full=12-15}
              - {name: 'kernel: rcu_nocbs', before: none, after: rcu_nocbs=12-15}
              - {name: 'kernel: transparent_hugepage', before: none, after: transparent_hugepage=madvise}
              - {name: nested, before: 'on', after: 'off'}
            before: {vcpu: 16, pcpu: 0, ordinary_mb: 128330, hugepages_mb: 0}
            after: {vcpu: 6, pcpu: 4, ordinary_mb: 85322, hugepages_mb: 27648}
          guests: {names: [], complete: true}
          aggregates: [novatune-pinned, novatune-unpinned, novatune-hugepages]
          flavors: [{flavor: d2, count: 2, reason: limited by dedicated CPUs, ordinary_count: null}, {flavor: s2, count: 12, reason: limited by shared CPUs,
              ordinary_count: null}]
      flavors:
        - {name: d2, vcpus: 2, ram: 4096, extra_specs: {'aggregate_instance_extra_specs:hugepages': 'true', 'aggregate_instance_extra_specs:pinned': 'true',
            'hw:cpu_policy': dedicated, 'hw:mem_page_size': 1GB}}
        - {name: s2, vcpus: 2, ram: 2048, extra_specs: {'aggregate_instance_extra_specs:pinned': 'false'}}
      scheduler: {status: ok, added_filters: [NUMATopologyFilter, AggregateInstanceExtraSpecsFilter], external_version: null}
      findings: []
    impact: {hci1: reboot}
    jobs:
      compute:
        hci1:
          nested: false
          kernel_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=1:27', transparent_hugepage=madvise, 'isolcpus=managed_irq,domain,12-15', nohz_full=12-15,
            rcu_nocbs=12-15, irqaffinity=0-11, mitigations=auto]
          surveyed_args: []
          cpus: 0-15
          node_memory_mb: {'1': 63488}
          surveyed_empty: true
      nova-scheduler: {}
    digests: {hci1: 4bfbabb8}
    tune: {hci1: {trial: none, nested_kvm: {changed: true, pending: false}, kernel_cmdline: {changed: true, pending: true}}}
    tune_writes:
      hci1:
        /etc/modprobe.d/zz-novatune-kvm.conf: |
          # Written by novatune.compute. Change novatune_nested, not this file.
          options kvm_amd nested=0
        /var/lib/novatune/kernel-args.json: |
          {"format": 1, "args": ["default_hugepagesz=1G", "hugepagesz=1G", "hugepages=1:27", "transparent_hugepage=madvise", "isolcpus=managed_irq,domain,12-15", "nohz_full=12-15", "rcu_nocbs=12-15", "irqaffinity=0-11", "mitigations=auto"], "replacing": null}
    writes:
      - overlays/nova/nova-scheduler.conf: |
          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          # From: Nova's defaults
          # Added: NUMATopologyFilter,AggregateInstanceExtraSpecsFilter
          [filter_scheduler]
          enabled_filters = ComputeFilter,ComputeCapabilitiesFilter,ImagePropertiesFilter,ServerGroupAntiAffinityFilter,ServerGroupAffinityFilter{{ ',BlazarFilter' if enable_blazar | default(false) | bool else '' }},NUMATopologyFilter,AggregateInstanceExtraSpecsFilter
          # END novatune.compute
      - overlays/nova/hci1/nova-compute.conf: |
          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          [DEFAULT]
          reserved_host_memory_mb = 15872
          reserved_host_cpus = 0
          vcpu_pin_set =
          [compute]
          cpu_shared_set = 6-11
          cpu_dedicated_set = 12-15
          # END novatune.compute
- moment: tuned
  given:
    run: {configured_at: 1000000001}
    surveys:
      hci1:
        format: 1
        hostname: hci1
        processor: {family: x86, vendor: AuthenticAMD, model: Example EPYC, can_virtualize: true}
        cpus: {online: 0-15, offline: '', smt_disabled: false, complete: true, cores: [0-1, 2-3, 4-5, 6-7, 8-9, 10-11, 12-13, 14-15], sockets: {'0': 0-7,
            '1': 8-15}, governors: {}}
        nodes: {'0': {cpus: 0-7, mem_kb: 65968012, hugepages: {'2048': 0, '1048576': 0}}, '1': {cpus: 8-15, mem_kb: 65968012, hugepages: {'2048': 0, '1048576': 0}}}
        hugepage_sizes_kb: [2048, 1048576]
        kernel:
          release: 6.8.0-51-generic
          nohz_full: true
          rcu_nocbs: true
          running_args: []
          foreign_boot_args: []
          own_boot_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=1:27', transparent_hugepage=madvise, 'isolcpus=managed_irq,domain,12-15', nohz_full=12-15,
            rcu_nocbs=12-15, irqaffinity=0-11, mitigations=#989c]
          pending_topics: [hugepages, irqaffinity, isolcpus, mitigations, nohz_full, rcu_nocbs, transparent_hugepage]
          isolcpus_files: []
          hugepage_sysctl_files: []
        nesting: {running: false, own_option: false, foreign_options: []}
        deployed: {}
        ceph_osds: 1
        scheduler_code: []
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
    hosts:
      hci1:
        /boot/loader/entries/0123-5.14.0-503.el9.x86_64.conf: |
          title EL 9
          options root=/dev/sda1 ro console=tty0 default_hugepagesz=1G hugepagesz=1G hugepages=1:27 transparent_hugepage=madvise isolcpus=managed_irq,domain,12-15 nohz_full=12-15 rcu_nocbs=12-15 irqaffinity=0-11 mitigations=auto
        /boot/loader/entries/0123-older.conf: |
          title EL 9
          options root=/dev/sda1 ro console=tty0 default_hugepagesz=1G hugepagesz=1G hugepages=1:27 transparent_hugepage=madvise isolcpus=managed_irq,domain,12-15 nohz_full=12-15 rcu_nocbs=12-15 irqaffinity=0-11 mitigations=auto
        /sys/module/kvm_amd/parameters/nested: "0\n"
        /etc/modprobe.d/zz-novatune-kvm.conf: |
          # Written by novatune.compute. Change novatune_nested, not this file.
          options kvm_amd nested=0
        /var/lib/novatune/kernel-args.json: |
          {"format": 1, "args": ["default_hugepagesz=1G", "hugepagesz=1G", "hugepages=1:27", "transparent_hugepage=madvise", "isolcpus=managed_irq,domain,12-15", "nohz_full=12-15", "rcu_nocbs=12-15", "irqaffinity=0-11", "mitigations=auto"], "replacing": null}
  then:
    impact: {hci1: reboot}
    jobs:
      compute:
        hci1:
          nested: false
          kernel_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=1:27', transparent_hugepage=madvise, 'isolcpus=managed_irq,domain,12-15', nohz_full=12-15,
            rcu_nocbs=12-15, irqaffinity=0-11, mitigations=auto]
          surveyed_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=1:27', transparent_hugepage=madvise, 'isolcpus=managed_irq,domain,12-15', nohz_full=12-15,
            rcu_nocbs=12-15, irqaffinity=0-11, mitigations=#989c]
          cpus: 0-15
          node_memory_mb: {'1': 63488}
          surveyed_empty: true
      nova-scheduler: {}
    digests: {hci1: 4bfbabb8}
    tune: {hci1: {trial: none, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: true}}}
    tune_writes: {}
    writes: []
- moment: finished
  given:
    run: {configured_at: 0}
    surveys:
      hci1:
        format: 1
        hostname: hci1
        processor: {family: x86, vendor: AuthenticAMD, model: Example EPYC, can_virtualize: true}
        cpus: {online: 0-15, offline: '', smt_disabled: false, complete: true, cores: [0-1, 2-3, 4-5, 6-7, 8-9, 10-11, 12-13, 14-15], sockets: {'0': 0-7,
            '1': 8-15}, governors: {}}
        nodes: {'0': {cpus: 0-7, mem_kb: 65968012, hugepages: {'2048': 0, '1048576': 0}}, '1': {cpus: 8-15, mem_kb: 65968012, hugepages: {'2048': 0, '1048576': 27}}}
        hugepage_sizes_kb: [2048, 1048576]
        kernel:
          release: 6.8.0-51-generic
          nohz_full: true
          rcu_nocbs: true
          running_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=1:27', transparent_hugepage=madvise, 'isolcpus=managed_irq,domain,12-15', nohz_full=12-15,
            rcu_nocbs=12-15, irqaffinity=0-11]
          foreign_boot_args: []
          own_boot_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=1:27', transparent_hugepage=madvise, 'isolcpus=managed_irq,domain,12-15', nohz_full=12-15,
            rcu_nocbs=12-15, irqaffinity=0-11, mitigations=#989c]
          pending_topics: []
          isolcpus_files: []
          hugepage_sysctl_files: []
        nesting: {running: false, own_option: false, foreign_options: []}
        deployed: {DEFAULT: {reserved_host_memory_mb: ['15872'], reserved_host_cpus: ['0'], vcpu_pin_set: ['']}, compute: {cpu_shared_set: [6-11], cpu_dedicated_set: [
              12-15]}}
        ceph_osds: 1
        scheduler_code: []
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
    placement: {hci1: {inventories: {VCPU: {total: 6, reserved: 0}, PCPU: {total: 4, reserved: 0}, MEMORY_MB: {total: 128843, reserved: 15872}}}}
    hosts:
      hci1:
        /etc/kolla/nova-compute/nova.conf: |-
          [DEFAULT]
          debug = False


          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          [DEFAULT]
          reserved_host_memory_mb = 15872
          reserved_host_cpus = 0
          vcpu_pin_set =
          [compute]
          cpu_shared_set = 6-11
          cpu_dedicated_set = 12-15
          # END novatune.compute
        /proc/cmdline: BOOT_IMAGE=/vmlinuz root=/dev/sda1 ro console=tty0 default_hugepagesz=1G hugepagesz=1G hugepages=1:27 transparent_hugepage=madvise
          isolcpus=managed_irq,domain,12-15 nohz_full=12-15 rcu_nocbs=12-15 irqaffinity=0-11 mitigations=auto
        /proc/irq/default_smp_affinity: fff
        /standins/capabilities.xml: <capabilities><host><topology><cells><cell id='0'><pages unit='KiB' size='4'>1000</pages><pages unit='KiB' size='2048'>0</pages><pages
          unit='KiB' size='1048576'>0</pages><cpus><cpu id='0' siblings='0'/><cpu id='1' siblings='1'/><cpu id='2' siblings='2'/><cpu id='3' siblings='3'/><cpu
          id='4' siblings='4'/><cpu id='5' siblings='5'/><cpu id='6' siblings='6'/><cpu id='7' siblings='7'/></cpus></cell><cell id='1'><pages unit='KiB'
          size='4'>1000</pages><pages unit='KiB' size='2048'>0</pages><pages unit='KiB' size='1048576'>27</pages><cpus><cpu id='8' siblings='8'/><cpu id='9'
          siblings='9'/><cpu id='10' siblings='10'/><cpu id='11' siblings='11'/><cpu id='12' siblings='12'/><cpu id='13' siblings='13'/><cpu id='14' siblings='14'/><cpu
          id='15' siblings='15'/></cpus></cell></cells></topology></host></capabilities>
        /sys/devices/system/cpu/isolated: 12-15
        /sys/devices/system/cpu/nohz_full: 12-15
        /sys/devices/system/node/node1/hugepages/hugepages-1048576kB/nr_hugepages: '27'
        /sys/kernel/mm/transparent_hugepage/enabled: '[madvise]'
  then:
    finished: true
    impact: {hci1: nothing}
    jobs:
      compute:
        hci1:
          nested: false
          kernel_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=1:27', transparent_hugepage=madvise, 'isolcpus=managed_irq,domain,12-15', nohz_full=12-15,
            rcu_nocbs=12-15, irqaffinity=0-11, mitigations=auto]
          surveyed_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=1:27', transparent_hugepage=madvise, 'isolcpus=managed_irq,domain,12-15', nohz_full=12-15,
            rcu_nocbs=12-15, irqaffinity=0-11, mitigations=#989c]
          cpus: 0-15
          node_memory_mb: {'1': 63488}
          surveyed_empty: true
      nova-scheduler: {}
    digests: {hci1: 4bfbabb8}
    verify.json:
      format: 1
      status: in-sync
      skipped: []
      hosts:
        hci1:
          status: in-sync
          checks:
            - name: kernel-args
              status: in-sync
              planned: default_hugepagesz=1G hugepagesz=1G hugepages=1:27 transparent_hugepage=madvise isolcpus=managed_irq,domain,12-15 nohz_full=12-15
                rcu_nocbs=12-15 irqaffinity=0-11 mitigations=auto
              live: default_hugepagesz=1G hugepagesz=1G hugepages=1:27 transparent_hugepage=madvise isolcpus=managed_irq,domain,12-15 nohz_full=12-15 rcu_nocbs=12-15
                irqaffinity=0-11 mitigations=auto
              remedy: ''
            - name: boot-entry
              status: in-sync
              planned: default_hugepagesz=1G hugepagesz=1G hugepages=1:27 transparent_hugepage=madvise isolcpus=managed_irq,domain,12-15 nohz_full=12-15
                rcu_nocbs=12-15 irqaffinity=0-11 mitigations=auto
              live: default_hugepagesz=1G hugepagesz=1G hugepages=1:27 transparent_hugepage=madvise isolcpus=managed_irq,domain,12-15 nohz_full=12-15 rcu_nocbs=12-15
                irqaffinity=0-11 mitigations=auto
              remedy: ''
            - {name: hugepages, status: in-sync, planned: 27 x 1G on node 1, live: 27 x 1G on node 1, remedy: ''}
            - {name: transparent-hugepages, status: in-sync, planned: madvise, live: madvise, remedy: ''}
            - {name: memory, status: in-sync, planned: 'at least 63488 MiB on node 0, 63488 MiB on node 1; 15872 MiB outside hugepages', live: '64421 MiB
                on node 0, 64421 MiB on node 1; 101194 MiB outside hugepages', remedy: ''}
            - {name: available-memory, status: in-sync, planned: at least 1587 MiB, live: 16384 MiB, remedy: ''}
            - {name: isolation, status: in-sync, planned: 'isolcpus: 12-15; nohz_full: 12-15; irqaffinity: 0-11', live: 'isolcpus: 12-15; nohz_full: 12-15;
                irqaffinity: 0-11', remedy: ''}
            - {name: nesting, status: in-sync, planned: 'off', live: 'off', remedy: ''}
            - {name: libvirt, status: in-sync, planned: CPUs 0-7 on node 0; CPUs 8-15 on node 1; 27 x 1G on node 1, live: CPUs 0-7 on node 0; CPUs 8-15
                on node 1; 27 x 1G on node 1, remedy: ''}
            - {name: nova-conf, status: in-sync, planned: cpu_dedicated_set = 12-15; cpu_shared_set = 6-11; reserved_host_memory_mb = 15872, live: cpu_dedicated_set
                = 12-15; cpu_shared_set = 6-11; reserved_host_memory_mb = 15872, remedy: ''}
            - {name: guests, status: in-sync, planned: 'unpinned on 6-11, pinned on 12-15', live: '0 running, all on those CPUs', remedy: ''}
            - {name: placement, status: in-sync, planned: '6 VCPU, 4 PCPU, 15872 MiB reserved', live: '6 VCPU, 4 PCPU, 15872 MiB reserved', remedy: ''}
    tune: {hci1: {trial: none, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: false}}}
    tune_writes: {}
    writes: []
- moment: nesting-on
  given:
    settings:
      hci1:
        novatune_dedicated_percent: 50
        novatune_reserved_spread: false
        novatune_reserved_memory_mb: auto
        novatune_typical_guest_memory_mb: 8G
        novatune_isolate_cpus: true
        novatune_hugepages: [{size: 1G, pages: auto}]
        novatune_transparent_hugepages: madvise
        novatune_nested: true
        novatune_kernel_args: [mitigations=auto]
        novatune_flavors: [{name: d2, vcpus: 2, ram: 4G, disk: 10, cpu_policy: dedicated, page_size: 1G}, {name: s2, vcpus: 2, ram: 2G}]
  then:
    impact: {hci1: restart}
    jobs:
      compute:
        hci1:
          nested: true
          kernel_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=1:27', transparent_hugepage=madvise, 'isolcpus=managed_irq,domain,12-15', nohz_full=12-15,
            rcu_nocbs=12-15, irqaffinity=0-11, mitigations=auto]
          surveyed_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=1:27', transparent_hugepage=madvise, 'isolcpus=managed_irq,domain,12-15', nohz_full=12-15,
            rcu_nocbs=12-15, irqaffinity=0-11, mitigations=#989c]
          cpus: 0-15
          node_memory_mb: {'1': 63488}
          surveyed_empty: true
      nova-scheduler: {}
    digests: {hci1: 4fb74141}
    tune: {hci1: {trial: none, nested_kvm: {changed: true, pending: false}, kernel_cmdline: {changed: false, pending: false}}}
    tune_writes:
      hci1:
        /etc/modprobe.d/zz-novatune-kvm.conf: |
          # Written by novatune.compute. Change novatune_nested, not this file.
          options kvm_amd nested=1
    writes: []
- moment: withdrawn
  given:
    settings: {hci1: {}}
  then:
    impact: {hci1: reboot}
    jobs:
      compute:
        hci1:
          kernel_args: []
          surveyed_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=1:27', transparent_hugepage=madvise, 'isolcpus=managed_irq,domain,12-15', nohz_full=12-15,
            rcu_nocbs=12-15, irqaffinity=0-11, mitigations=#989c]
          node_memory_mb: {}
          surveyed_empty: true
      nova-scheduler: {}
    digests: {hci1: 9ac3f754}
    tune: {hci1: {trial: none, nested_kvm: {changed: true, pending: false}, kernel_cmdline: {changed: true, pending: true}}}
    tune_writes:
      hci1:
        /etc/modprobe.d/zz-novatune-kvm.conf: null
        /run/novatune/withdrawn-kernel-args: |
          hugepages
          irqaffinity
          isolcpus
          mitigations
          nohz_full
          rcu_nocbs
          transparent_hugepage
        /var/lib/novatune/kernel-args.json: null
    writes: [{overlays/nova/nova-scheduler.conf: null}, {overlays/nova/hci1/nova-compute.conf: null}]
