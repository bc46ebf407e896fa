# Explicit CPU sets, two page sizes and isolation on Debian, beside the operator's own lines.
- moment: new
  given:
    groups: {compute: [cmp1], nova-scheduler: []}
    run: {now: '2026-01-01T00:10:00+00:00', configured_at: 0}
    settings:
      cmp1:
        novatune_cpu_shared_set: 1,9
        novatune_cpu_dedicated_set: 2-7,10-15
        novatune_isolate_cpus: true
        novatune_reserved_memory_mb: 8G
        novatune_hugepages: [{size: 1G, pages: {0: 8, 1: 12}, host_pages: {0: 1}}, {size: 2M, pages: 1024, host_pages: {0: 64, 1: 128}}]
        novatune_transparent_hugepages: never
        novatune_kernel_args: [iommu=pt, intel_iommu=on]
        novatune_nested: true
        novatune_scheduler_filters: [AggregateInstanceExtraSpecsFilter]
    variables: {}
    repository:
      overlays/nova/cmp1/nova-compute.conf: |
        # The operator's.
        [libvirt]
        cpu_mode = host-passthrough
      overlays/nova/nova-compute.conf: |
        [DEFAULT]
        cpu_allocation_ratio = 2.0
    surveys:
      cmp1:
        format: 1
        hostname: cmp1
        processor: {family: x86, vendor: GenuineIntel, model: Example Xeon, can_virtualize: true}
        cpus: {online: 0-15, offline: '', smt_disabled: false, complete: true, cores: ['0,8', '1,9', '2,10', '3,11', '4,12', '5,13', '6,14', '7,15'], sockets: {
            '0': '0-3,8-11', '1': '4-7,12-15'}, governors: {}}
        nodes: {'0': {cpus: '0-3,8-11', mem_kb: 32984004, hugepages: {'2048': 0, '1048576': 0}}, '1': {cpus: '4-7,12-15', mem_kb: 32984004, hugepages: {
              '2048': 0, '1048576': 0}}}
        hugepage_sizes_kb: [2048, 1048576]
        kernel: {release: 6.8.0-51-generic, nohz_full: true, rcu_nocbs: true, running_args: [], foreign_boot_args: [], own_boot_args: [], pending_topics: [],
          isolcpus_files: [], hugepage_sysctl_files: []}
        nesting: {running: true, own_option: null, foreign_options: []}
        deployed: {}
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
        /proc/irq/default_smp_affinity: ffff
        /proc/meminfo: |
          MemTotal: 65968008 kB
          MemAvailable: 16777216 kB
        /proc/sys/kernel/hostname: "cmp1\n"
        /proc/sys/kernel/osrelease: "6.8.0-51-generic\n"
        /standins/capabilities.xml: <capabilities><host><topology><cells><cell id='0'><pages unit='KiB' size='4'>1000</pages><pages unit='KiB' size='2048'>0</pages><pages
          unit='KiB' size='1048576'>0</pages><cpus><cpu id='0' siblings='0'/><cpu id='1' siblings='1'/><cpu id='2' siblings='2'/><cpu id='3' siblings='3'/><cpu
          id='8' siblings='8'/><cpu id='9' siblings='9'/><cpu id='10' siblings='10'/><cpu id='11' siblings='11'/></cpus></cell><cell id='1'><pages unit='KiB'
          size='4'>1000</pages><pages unit='KiB' size='2048'>0</pages><pages unit='KiB' size='1048576'>0</pages><cpus><cpu id='4' siblings='4'/><cpu id='5'
          siblings='5'/><cpu id='6' siblings='6'/><cpu id='7' siblings='7'/><cpu id='12' siblings='12'/><cpu id='13' siblings='13'/><cpu id='14' siblings='14'/><cpu
          id='15' siblings='15'/></cpus></cell></cells></topology></host></capabilities>
        /standins/installed: "docker grub-editenv grub-probe modprobe sync systemctl update-grub\n"
        /sys/devices/system/cpu/cpu0/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu0/topology/thread_siblings_list: "0,8\n"
        /sys/devices/system/cpu/cpu1/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu1/topology/thread_siblings_list: "1,9\n"
        /sys/devices/system/cpu/cpu10/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu10/topology/thread_siblings_list: "2,10\n"
        /sys/devices/system/cpu/cpu11/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu11/topology/thread_siblings_list: "3,11\n"
        /sys/devices/system/cpu/cpu12/topology/physical_package_id: "1\n"
        /sys/devices/system/cpu/cpu12/topology/thread_siblings_list: "4,12\n"
        /sys/devices/system/cpu/cpu13/topology/physical_package_id: "1\n"
        /sys/devices/system/cpu/cpu13/topology/thread_siblings_list: "5,13\n"
        /sys/devices/system/cpu/cpu14/topology/physical_package_id: "1\n"
        /sys/devices/system/cpu/cpu14/topology/thread_siblings_list: "6,14\n"
        /sys/devices/system/cpu/cpu15/topology/physical_package_id: "1\n"
        /sys/devices/system/cpu/cpu15/topology/thread_siblings_list: "7,15\n"
        /sys/devices/system/cpu/cpu2/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu2/topology/thread_siblings_list: "2,10\n"
        /sys/devices/system/cpu/cpu3/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu3/topology/thread_siblings_list: "3,11\n"
        /sys/devices/system/cpu/cpu4/topology/physical_package_id: "1\n"
        /sys/devices/system/cpu/cpu4/topology/thread_siblings_list: "4,12\n"
        /sys/devices/system/cpu/cpu5/topology/physical_package_id: "1\n"
        /sys/devices/system/cpu/cpu5/topology/thread_siblings_list: "5,13\n"
        /sys/devices/system/cpu/cpu6/topology/physical_package_id: "1\n"
        /sys/devices/system/cpu/cpu6/topology/thread_siblings_list: "6,14\n"
        /sys/devices/system/cpu/cpu7/topology/physical_package_id: "1\n"
        /sys/devices/system/cpu/cpu7/topology/thread_siblings_list: "7,15\n"
        /sys/devices/system/cpu/cpu8/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu8/topology/thread_siblings_list: "0,8\n"
        /sys/devices/system/cpu/cpu9/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu9/topology/thread_siblings_list: "1,9\n"
        /sys/devices/system/cpu/isolated: ''
        /sys/devices/system/cpu/nohz_full: (null)
        /sys/devices/system/cpu/online: "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
        /sys/devices/system/cpu/present: "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
        /sys/devices/system/cpu/smt/control: "on\n"
        /sys/devices/system/node/node0/cpulist: "0,1,2,3,8,9,10,11\n"
        /sys/devices/system/node/node0/hugepages/hugepages-1048576kB/nr_hugepages: '0'
        /sys/devices/system/node/node0/hugepages/hugepages-2048kB/nr_hugepages: '0'
        /sys/devices/system/node/node0/meminfo: "Node 0 MemTotal: 32984004 kB\n"
        /sys/devices/system/node/node1/cpulist: "4,5,6,7,12,13,14,15\n"
        /sys/devices/system/node/node1/hugepages/hugepages-1048576kB/nr_hugepages: '0'
        /sys/devices/system/node/node1/hugepages/hugepages-2048kB/nr_hugepages: '0'
        /sys/devices/system/node/node1/meminfo: "Node 1 MemTotal: 32984004 kB\n"
        /sys/kernel/mm/transparent_hugepage/enabled: '[always]'
        /sys/module/kvm_intel/parameters/nested: "Y\n"
        /sys/module/kvm_intel/refcnt: "0\n"
        /var/lib/dpkg/status: "\n"
  then:
    plan.json:
      format: 1
      hosts:
        cmp1:
          status: ok
          findings:
            - severity: warning
              code: reserved-memory-too-small
              message: 'cmp1: The reserve of 8192 MiB (novatune_reserved_memory_mb) is too little for a full host, whose guests risk being killed for lack
                of memory: 4096 for the system + 0 OSDs x 5120 + 12 guests of 4096 MiB x 512 overhead = 10240 MiB. Set novatune_reserved_memory_mb to auto,
                or novatune_typical_guest_memory_mb if the guests here are larger.'
              effect: out of memory
            - severity: warning
              code: ordinary-guests-on-hugepages
              message: 'cmp1: Placement counts hugepages as memory, so it offers 55296 MiB to flavors without a page size, while only 32768 MiB of ordinary
                memory is there for them. Give every flavor that can land here hw:mem_page_size (small, for ordinary memory), or keep the others away with
                an aggregate.'
              effect: out of memory
          kernel_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=0:8,1:12', hugepagesz=2M, 'hugepages=0:341,1:683', transparent_hugepage=never,
            'isolcpus=managed_irq,domain,2-7,10-15', 'nohz_full=2-7,10-15', 'rcu_nocbs=2-7,10-15', 'irqaffinity=0-1,8-9', iommu=pt, intel_iommu=on]
          nested: true
          local_storage: false
          kolla_variables: {}
          cpus: {host: '0,8', shared: '1,9', dedicated: '2-7,10-15'}
          memory: {total_mb: 63488, reserved_mb: 8192, ordinary_mb: 40960}
          hugepages: [{size_kb: 1048576, pages: {'0': 8, '1': 12}, host_pages: {'0': 1}}, {size_kb: 2048, pages: {'0': 341, '1': 683}, host_pages: {'0': 64,
                '1': 128}}]
          nova_options:
            DEFAULT: {reserved_host_memory_mb: ['8192'], reserved_host_cpus: ['0'], vcpu_pin_set: [''], reserved_huge_pages: ['node:0,size:2048,count:64',
                'node:0,size:1048576,count:1', 'node:1,size:2048,count:128']}
            compute: {cpu_shared_set: ['1,9'], cpu_dedicated_set: ['2-7,10-15']}
          arithmetic:
            - 'shared CPUs: 1,9 (2 threads)'
            - 'dedicated CPUs: 2-7,10-15 (12 threads)'
            - 'host CPUs: 0,8 (2 threads)'
            - 'memory: 31744 + 31744 = 63488 MiB, each node rounded down'
            - 'host''s need: 4096 for the system + 0 OSDs x 5120 + 12 guests of 4096 MiB x 512 overhead = 10240 MiB'
            - 'memory reserve: 8192 MiB, from novatune_reserved_memory_mb'
            - '2M pages: 1024, divided in proportion to the dedicated threads'
            - '1G pages: 8 on node 0, 12 on node 1'
            - '2M pages: 341 on node 0, 683 on node 1'
            - 'ordinary memory: 63488 - 22528 = 40960 MiB'
          effective:
            - {section: DEFAULT, key: cpu_allocation_ratio, value: '2.0', file: nova/nova-compute.conf, line: 2}
            - {section: DEFAULT, key: reserved_host_cpus, value: '0', file: nova/cmp1/nova-compute.conf, line: 8}
            - {section: DEFAULT, key: reserved_host_memory_mb, value: '8192', file: nova/cmp1/nova-compute.conf, line: 7}
            - {section: DEFAULT, key: reserved_huge_pages, value: 'node:0,size:2048,count:64', file: nova/cmp1/nova-compute.conf, line: 10}
            - {section: DEFAULT, key: reserved_huge_pages, value: 'node:0,size:1048576,count:1', file: nova/cmp1/nova-compute.conf, line: 11}
            - {section: DEFAULT, key: reserved_huge_pages, value: 'node:1,size:2048,count:128', file: nova/cmp1/nova-compute.conf, line: 12}
            - {section: DEFAULT, key: vcpu_pin_set, value: '', file: nova/cmp1/nova-compute.conf, line: 9}
            - {section: compute, key: cpu_dedicated_set, value: '2-7,10-15', file: nova/cmp1/nova-compute.conf, line: 15}
            - {section: compute, key: cpu_shared_set, value: '1,9', file: nova/cmp1/nova-compute.conf, line: 14}
            - {section: libvirt, key: cpu_mode, value: host-passthrough, file: nova/cmp1/nova-compute.conf, line: 3}
          impact:
            takes: reboot
            changes:
              - {name: cpu_shared_set, before: none, after: '1,9'}
              - {name: cpu_dedicated_set, before: none, after: '2-7,10-15'}
              - {name: reserved_host_memory_mb, before: '512', after: '8192'}
              - {name: reserved_huge_pages, before: none, after: '64 x 2M on node 0, 1 x 1G on node 0, 128 x 2M on node 1'}
              - {name: 'kernel: hugepages', before: none, after: 'default_hugepagesz=1G hugepagesz=1G hugepages=0:8,1:12 hugepagesz=2M hugepages=0:341,1:683'}
              - {name: 'kernel: intel_iommu', before: none, after: intel_iommu=on}
              - {name: 'kernel: iommu', before: none, after: iommu=pt}
              - {name: 'kernel: irqaffinity', before: none, after: 'irqaffinity=0-1,8-9'}
              - {name: 'kernel: isolcpus', before: none, after: 'isolcpus=managed_irq,domain,2-7,10-15'}
              - {name: 'kernel: nohz_full', before: none, after: 'nohz_full=2-7,10-15'}
              - {name: 'kernel: rcu_nocbs', before: none, after: 'rcu_nocbs=2-7,10-15'}
              - {name: 'kernel: transparent_hugepage', before: none, after: transparent_hugepage=never}
            before: {vcpu: 16, pcpu: 0, ordinary_mb: 63908, hugepages_mb: 0}
            after: {vcpu: 2, pcpu: 12, ordinary_mb: 33700, hugepages_mb: 21120}
          guests: {names: [], complete: true}
      flavors: []
      scheduler: {status: ok, added_filters: [NUMATopologyFilter, AggregateInstanceExtraSpecsFilter], external_version: null}
      findings: []
    impact: {cmp1: reboot}
    jobs:
      compute:
        cmp1:
          nested: true
          kernel_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=0:8,1:12', hugepagesz=2M, 'hugepages=0:341,1:683', transparent_hugepage=never,
            'isolcpus=managed_irq,domain,2-7,10-15', 'nohz_full=2-7,10-15', 'rcu_nocbs=2-7,10-15', 'irqaffinity=0-1,8-9', iommu=pt, intel_iommu=on]
          surveyed_args: []
          cpus: 0-15
          node_memory_mb: {'0': 31744, '1': 31744}
          surveyed_empty: true
      nova-scheduler: {}
    digests: {cmp1: 86408a50}
    tune: {cmp1: {trial: none, nested_kvm: {changed: true, pending: false}, kernel_cmdline: {changed: true, pending: true}}}
    tune_writes:
      cmp1:
        /etc/default/grub.d/zz-novatune.cfg: |
          # Written by novatune.compute. Change the novatune_* variables, not this file.
          GRUB_CMDLINE_LINUX_DEFAULT="$GRUB_CMDLINE_LINUX_DEFAULT default_hugepagesz=1G hugepagesz=1G hugepages=0:8,1:12 hugepagesz=2M hugepages=0:341,1:683 transparent_hugepage=never isolcpus=managed_irq,domain,2-7,10-15 nohz_full=2-7,10-15 rcu_nocbs=2-7,10-15 irqaffinity=0-1,8-9 iommu=pt intel_iommu=on"
        /etc/modprobe.d/zz-novatune-kvm.conf: |
          # Written by novatune.compute. Change novatune_nested, not this file.
          options kvm_intel nested=1
        /var/lib/novatune/kernel-args.json: |
          {"format": 1, "args": ["default_hugepagesz=1G", "hugepagesz=1G", "hugepages=0:8,1:12", "hugepagesz=2M", "hugepages=0:341,1:683", "transparent_hugepage=never", "isolcpus=managed_irq,domain,2-7,10-15", "nohz_full=2-7,10-15", "rcu_nocbs=2-7,10-15", "irqaffinity=0-1,8-9", "iommu=pt", "intel_iommu=on"], "replacing": null}
    writes:
      - overlays/nova/nova-scheduler.conf: |
          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          # From: Nova's defaults
          # Added: NUMATopologyFilter,AggregateInstanceExtraSpecsFilter
          [filter_scheduler]
          enabled_filters = ComputeFilter,ComputeCapabilitiesFilter,ImagePropertiesFilter,ServerGroupAntiAffinityFilter,ServerGroupAffinityFilter{{ ',BlazarFilter' if enable_blazar | default(false) | bool else '' }},NUMATopologyFilter,AggregateInstanceExtraSpecsFilter
          # END novatune.compute
      - overlays/nova/cmp1/nova-compute.conf: |
          # The operator's.
          [libvirt]
          cpu_mode = host-passthrough

          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          [DEFAULT]
          reserved_host_memory_mb = 8192
          reserved_host_cpus = 0
          vcpu_pin_set =
          reserved_huge_pages = node:0,size:2048,count:64
          reserved_huge_pages = node:0,size:1048576,count:1
          reserved_huge_pages = node:1,size:2048,count:128
          [compute]
          cpu_shared_set = 1,9
          cpu_dedicated_set = 2-7,10-15
          # END novatune.compute
- moment: tuned
  given:
    run: {configured_at: 1000000001}
    surveys:
      cmp1:
        format: 1
        hostname: cmp1
        processor: {family: x86, vendor: GenuineIntel, model: Example Xeon, can_virtualize: true}
        cpus: {online: 0-15, offline: '', smt_disabled: false, complete: true, cores: ['0,8', '1,9', '2,10', '3,11', '4,12', '5,13', '6,14', '7,15'], sockets: {
            '0': '0-3,8-11', '1': '4-7,12-15'}, governors: {}}
        nodes: {'0': {cpus: '0-3,8-11', mem_kb: 32984004, hugepages: {'2048': 0, '1048576': 0}}, '1': {cpus: '4-7,12-15', mem_kb: 32984004, hugepages: {
              '2048': 0, '1048576': 0}}}
        hugepage_sizes_kb: [2048, 1048576]
        kernel:
          release: 6.8.0-51-generic
          nohz_full: true
          rcu_nocbs: true
          running_args: []
          foreign_boot_args: []
          own_boot_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=0:8,1:12', hugepagesz=2M, 'hugepages=0:341,1:683', transparent_hugepage=never,
            'isolcpus=managed_irq,domain,2-7,10-15', 'nohz_full=2-7,10-15', 'rcu_nocbs=2-7,10-15', 'irqaffinity=0-1,8-9', iommu=#1d33, intel_iommu=#0056]
          pending_topics: [hugepages, intel_iommu, iommu, irqaffinity, isolcpus, nohz_full, rcu_nocbs, transparent_hugepage]
          isolcpus_files: []
          hugepage_sysctl_files: []
        nesting: {running: true, own_option: true, foreign_options: []}
        deployed: {}
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
    placement: {cmp1: {inventories: {VCPU: {total: 16, reserved: 0}, MEMORY_MB: {total: 64421, reserved: 512}}}}
    hosts:
      cmp1:
        /boot/grub/grub.cfg: "if [ \"${next_entry}\" ] ; then\n  set default=\"${next_entry}\"\n  set next_entry=\n  save_env next_entry\nelse\n  set default=\"\
          0\"\nfi\nfunction load_video {\n  insmod all_video\n}\n### BEGIN /etc/grub.d/10_linux ###\nmenuentry 'Linux' --class os $menuentry_id_option 'linux-simple'\
          \ {\n\tlinux\t/vmlinuz root=/dev/sda1 ro  quiet default_hugepagesz=1G hugepagesz=1G hugepages=0:8,1:12 hugepagesz=2M hugepages=0:341,1:683 transparent_hugepage=never\
          \ isolcpus=managed_irq,domain,2-7,10-15 nohz_full=2-7,10-15 rcu_nocbs=2-7,10-15 irqaffinity=0-1,8-9 iommu=pt intel_iommu=on $vt_handoff\n}\nsubmenu\
          \ 'Advanced' $menuentry_id_option 'linux-advanced' {\n\tmenuentry 'Recovery' {\n\t\tlinux /vmlinuz root=/dev/sda1 ro single \n\t}\n}\n### BEGIN\
          \ /etc/grub.d/40_custom ###\n### BEGIN /etc/grub.d/41_custom ###\nsource $prefix/custom.cfg\n"
        /etc/default/grub.d/zz-novatune.cfg: |
          # Written by novatune.compute. Change the novatune_* variables, not this file.
          GRUB_CMDLINE_LINUX_DEFAULT="$GRUB_CMDLINE_LINUX_DEFAULT default_hugepagesz=1G hugepagesz=1G hugepages=0:8,1:12 hugepagesz=2M hugepages=0:341,1:683 transparent_hugepage=never isolcpus=managed_irq,domain,2-7,10-15 nohz_full=2-7,10-15 rcu_nocbs=2-7,10-15 irqaffinity=0-1,8-9 iommu=pt intel_iommu=on"
        /etc/modprobe.d/zz-novatune-kvm.conf: |
          # Written by novatune.compute. Change novatune_nested, not this file.
          options kvm_intel nested=1
        /var/lib/novatune/kernel-args.json: |
          {"format": 1, "args": ["default_hugepagesz=1G", "hugepagesz=1G", "hugepages=0:8,1:12", "hugepagesz=2M", "hugepages=0:341,1:683", "transparent_hugepage=never", "isolcpus=managed_irq,domain,2-7,10-15", "nohz_full=2-7,10-15", "rcu_nocbs=2-7,10-15", "irqaffinity=0-1,8-9", "iommu=pt", "intel_iommu=on"], "replacing": null}
  then:
    impact: {cmp1: reboot}
    jobs:
      compute:
        cmp1:
          nested: true
          kernel_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=0:8,1:12', hugepagesz=2M, 'hugepages=0:341,1:683', transparent_hugepage=never,
            'isolcpus=managed_irq,domain,2-7,10-15', 'nohz_full=2-7,10-15', 'rcu_nocbs=2-7,10-15', 'irqaffinity=0-1,8-9', iommu=pt, intel_iommu=on]
          surveyed_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=0:8,1:12', hugepagesz=2M, 'hugepages=0:341,1:683', transparent_hugepage=never,
            'isolcpus=managed_irq,domain,2-7,10-15', 'nohz_full=2-7,10-15', 'rcu_nocbs=2-7,10-15', 'irqaffinity=0-1,8-9', iommu=#1d33, intel_iommu=#0056]
          cpus: 0-15
          node_memory_mb: {'0': 31744, '1': 31744}
          surveyed_empty: true
      nova-scheduler: {}
    digests: {cmp1: 86408a50}
    verify.json:
      format: 1
      status: waiting-for-reboot
      skipped: []
      hosts:
        cmp1:
          status: waiting-for-reboot
          checks:
            - name: kernel-args
              status: waiting-for-reboot
              planned: default_hugepagesz=1G hugepagesz=1G hugepages=0:8,1:12 hugepagesz=2M hugepages=0:341,1:683 transparent_hugepage=never isolcpus=managed_irq,domain,2-7,10-15
                nohz_full=2-7,10-15 rcu_nocbs=2-7,10-15 irqaffinity=0-1,8-9 iommu=pt intel_iommu=on
              live: none of these
              remedy: Drain the host and reboot it.
            - name: boot-entry
              status: in-sync
              planned: default_hugepagesz=1G hugepagesz=1G hugepages=0:8,1:12 hugepagesz=2M hugepages=0:341,1:683 transparent_hugepage=never isolcpus=managed_irq,domain,2-7,10-15
                nohz_full=2-7,10-15 rcu_nocbs=2-7,10-15 irqaffinity=0-1,8-9 iommu=pt intel_iommu=on
              live: default_hugepagesz=1G hugepagesz=1G hugepages=0:8,1:12 hugepagesz=2M hugepages=0:341,1:683 transparent_hugepage=never isolcpus=managed_irq,domain,2-7,10-15
                nohz_full=2-7,10-15 rcu_nocbs=2-7,10-15 irqaffinity=0-1,8-9 iommu=pt intel_iommu=on
              remedy: ''
            - {name: hugepages, status: waiting-for-reboot, planned: '8 x 1G on node 0, 12 x 1G on node 1, 341 x 2M on node 0, 683 x 2M on node 1', live: no
                pages, remedy: Drain the host and reboot it.}
            - {name: transparent-hugepages, status: waiting-for-reboot, planned: never, live: always, remedy: Drain the host and reboot it.}
            - {name: memory, status: in-sync, planned: 'at least 31744 MiB on node 0, 31744 MiB on node 1; 8192 MiB outside hugepages', live: '32210 MiB
                on node 0, 32210 MiB on node 1; 64420 MiB outside hugepages', remedy: ''}
            - {name: available-memory, status: in-sync, planned: at least 819 MiB, live: 16384 MiB, remedy: ''}
            - {name: isolation, status: waiting-for-reboot, planned: 'isolcpus: 2-7,10-15; nohz_full: 2-7,10-15; irqaffinity: 0-1,8-9', live: 'isolcpus:
                none; nohz_full: none; irqaffinity: 0-15', remedy: Drain the host and reboot it.}
            - {name: nesting, status: in-sync, planned: 'on', live: 'on', remedy: ''}
            - name: libvirt
              status: waiting-for-reboot
              planned: CPUs 0-3,8-11 on node 0; CPUs 4-7,12-15 on node 1; 8 x 1G on node 0, 12 x 1G on node 1, 341 x 2M on node 0, 683 x 2M on node 1
              live: CPUs 0-3,8-11 on node 0; CPUs 4-7,12-15 on node 1; no pages
              remedy: Drain the host and reboot it.
            - name: nova-conf
              status: waiting-for-deploy
              planned: cpu_dedicated_set = 2-7,10-15; cpu_shared_set = 1,9; reserved_host_memory_mb = 8192; reserved_huge_pages = 64 x 2M on node 0, 1 x
                1G on node 0, 128 x 2M on node 1
              live: cpu_dedicated_set = unset; cpu_shared_set = unset; reserved_host_memory_mb = unset; reserved_huge_pages = unset
              remedy: Deploy Nova.
            - {name: guests, status: in-sync, planned: 'unpinned on 1,9, pinned on 2-7,10-15', live: '0 running, all on those CPUs', remedy: ''}
            - {name: placement, status: waiting-for-deploy, planned: '2 VCPU, 12 PCPU, 8192 MiB reserved', live: '16 VCPU, 0 PCPU, 512 MiB reserved', remedy: Deploy
                Nova.}
    tune: {cmp1: {trial: none, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: true}}}
    tune_writes: {}
    writes: []
- moment: finished
  given:
    run: {configured_at: 0}
    surveys:
      cmp1:
        format: 1
        hostname: cmp1
        processor: {family: x86, vendor: GenuineIntel, model: Example Xeon, can_virtualize: true}
        cpus: {online: 0-15, offline: '', smt_disabled: false, complete: true, cores: ['0,8', '1,9', '2,10', '3,11', '4,12', '5,13', '6,14', '7,15'], sockets: {
            '0': '0-3,8-11', '1': '4-7,12-15'}, governors: {}}
        nodes: {'0': {cpus: '0-3,8-11', mem_kb: 32984004, hugepages: {'2048': 341, '1048576': 8}}, '1': {cpus: '4-7,12-15', mem_kb: 32984004, hugepages: {
              '2048': 683, '1048576': 12}}}
        hugepage_sizes_kb: [2048, 1048576]
        kernel:
          release: 6.8.0-51-generic
          nohz_full: true
          rcu_nocbs: true
          running_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=0:8,1:12', hugepagesz=2M, 'hugepages=0:341,1:683', transparent_hugepage=never,
            'isolcpus=managed_irq,domain,2-7,10-15', 'nohz_full=2-7,10-15', 'rcu_nocbs=2-7,10-15', 'irqaffinity=0-1,8-9']
          foreign_boot_args: []
          own_boot_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=0:8,1:12', hugepagesz=2M, 'hugepages=0:341,1:683', transparent_hugepage=never,
            'isolcpus=managed_irq,domain,2-7,10-15', 'nohz_full=2-7,10-15', 'rcu_nocbs=2-7,10-15', 'irqaffinity=0-1,8-9', iommu=#1d33, intel_iommu=#0056]
          pending_topics: []
          isolcpus_files: []
          hugepage_sysctl_files: []
        nesting: {running: true, own_option: true, foreign_options: []}
        deployed:
          DEFAULT: {cpu_allocation_ratio: ['2.0'], reserved_host_memory_mb: ['8192'], reserved_host_cpus: ['0'], vcpu_pin_set: [''], reserved_huge_pages: [
              'node:0,size:2048,count:64', 'node:0,size:1048576,count:1', 'node:1,size:2048,count:128']}
          libvirt: {cpu_mode: [host-passthrough]}
          compute: {cpu_shared_set: ['1,9'], cpu_dedicated_set: ['2-7,10-15']}
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
    placement: {cmp1: {inventories: {VCPU: {total: 2, reserved: 0}, PCPU: {total: 12, reserved: 0}, MEMORY_MB: {total: 64421, reserved: 8192}}}}
    hosts:
      cmp1:
        /etc/kolla/nova-compute/nova.conf: |-
          [DEFAULT]
          debug = False

          [DEFAULT]
          cpu_allocation_ratio = 2.0
          # The operator's.
          [libvirt]
          cpu_mode = host-passthrough

          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          [DEFAULT]
          reserved_host_memory_mb = 8192
          reserved_host_cpus = 0
          vcpu_pin_set =
          reserved_huge_pages = node:0,size:2048,count:64
          reserved_huge_pages = node:0,size:1048576,count:1
          reserved_huge_pages = node:1,size:2048,count:128
          [compute]
          cpu_shared_set = 1,9
          cpu_dedicated_set = 2-7,10-15
          # END novatune.compute
        /proc/cmdline: BOOT_IMAGE=/vmlinuz root=/dev/sda1 ro quiet default_hugepagesz=1G hugepagesz=1G hugepages=0:8,1:12 hugepagesz=2M hugepages=0:341,1:683
          transparent_hugepage=never isolcpus=managed_irq,domain,2-7,10-15 nohz_full=2-7,10-15 rcu_nocbs=2-7,10-15 irqaffinity=0-1,8-9 iommu=pt intel_iommu=on
        /proc/irq/default_smp_affinity: '303'
        /standins/capabilities.xml: <capabilities><host><topology><cells><cell id='0'><pages unit='KiB' size='4'>1000</pages><pages unit='KiB' size='2048'>341</pages><pages
          unit='KiB' size='1048576'>8</pages><cpus><cpu id='0' siblings='0'/><cpu id='1' siblings='1'/><cpu id='2' siblings='2'/><cpu id='3' siblings='3'/><cpu
          id='8' siblings='8'/><cpu id='9' siblings='9'/><cpu id='10' siblings='10'/><cpu id='11' siblings='11'/></cpus></cell><cell id='1'><pages unit='KiB'
          size='4'>1000</pages><pages unit='KiB' size='2048'>683</pages><pages unit='KiB' size='1048576'>12</pages><cpus><cpu id='4' siblings='4'/><cpu
          id='5' siblings='5'/><cpu id='6' siblings='6'/><cpu id='7' siblings='7'/><cpu id='12' siblings='12'/><cpu id='13' siblings='13'/><cpu id='14'
          siblings='14'/><cpu id='15' siblings='15'/></cpus></cell></cells></topology></host></capabilities>
        /sys/devices/system/cpu/isolated: 2-7,10-15
        /sys/devices/system/cpu/nohz_full: 2-7,10-15
        /sys/devices/system/node/node0/hugepages/hugepages-1048576kB/nr_hugepages: '8'
        /sys/devices/system/node/node0/hugepages/hugepages-2048kB/nr_hugepages: '341'
        /sys/devices/system/node/node1/hugepages/hugepages-1048576kB/nr_hugepages: '12'
        /sys/devices/system/node/node1/hugepages/hugepages-2048kB/nr_hugepages: '683'
        /sys/kernel/mm/transparent_hugepage/enabled: '[never]'
  then:
    finished: true
    impact: {cmp1: nothing}
    jobs:
      compute:
        cmp1:
          nested: true
          kernel_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=0:8,1:12', hugepagesz=2M, 'hugepages=0:341,1:683', transparent_hugepage=never,
            'isolcpus=managed_irq,domain,2-7,10-15', 'nohz_full=2-7,10-15', 'rcu_nocbs=2-7,10-15', 'irqaffinity=0-1,8-9', iommu=pt, intel_iommu=on]
          surveyed_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=0:8,1:12', hugepagesz=2M, 'hugepages=0:341,1:683', transparent_hugepage=never,
            'isolcpus=managed_irq,domain,2-7,10-15', 'nohz_full=2-7,10-15', 'rcu_nocbs=2-7,10-15', 'irqaffinity=0-1,8-9', iommu=#1d33, intel_iommu=#0056]
          cpus: 0-15
          node_memory_mb: {'0': 31744, '1': 31744}
          surveyed_empty: true
      nova-scheduler: {}
    digests: {cmp1: 86408a50}
    verify.json:
      format: 1
      status: in-sync
      skipped: []
      hosts:
        cmp1:
          status: in-sync
          checks:
            - name: kernel-args
              status: in-sync
              planned: default_hugepagesz=1G hugepagesz=1G hugepages=0:8,1:12 hugepagesz=2M hugepages=0:341,1:683 transparent_hugepage=never isolcpus=managed_irq,domain,2-7,10-15
                nohz_full=2-7,10-15 rcu_nocbs=2-7,10-15 irqaffinity=0-1,8-9 iommu=pt intel_iommu=on
              live: default_hugepagesz=1G hugepagesz=1G hugepages=0:8,1:12 hugepagesz=2M hugepages=0:341,1:683 transparent_hugepage=never isolcpus=managed_irq,domain,2-7,10-15
                nohz_full=2-7,10-15 rcu_nocbs=2-7,10-15 irqaffinity=0-1,8-9 iommu=pt intel_iommu=on
              remedy: ''
            - name: boot-entry
              status: in-sync
              planned: default_hugepagesz=1G hugepagesz=1G hugepages=0:8,1:12 hugepagesz=2M hugepages=0:341,1:683 transparent_hugepage=never isolcpus=managed_irq,domain,2-7,10-15
                nohz_full=2-7,10-15 rcu_nocbs=2-7,10-15 irqaffinity=0-1,8-9 iommu=pt intel_iommu=on
              live: default_hugepagesz=1G hugepagesz=1G hugepages=0:8,1:12 hugepagesz=2M hugepages=0:341,1:683 transparent_hugepage=never isolcpus=managed_irq,domain,2-7,10-15
                nohz_full=2-7,10-15 rcu_nocbs=2-7,10-15 irqaffinity=0-1,8-9 iommu=pt intel_iommu=on
              remedy: ''
            - {name: hugepages, status: in-sync, planned: '8 x 1G on node 0, 12 x 1G on node 1, 341 x 2M on node 0, 683 x 2M on node 1', live: '8 x 1G on
                node 0, 12 x 1G on node 1, 341 x 2M on node 0, 683 x 2M on node 1', remedy: ''}
            - {name: transparent-hugepages, status: in-sync, planned: never, live: never, remedy: ''}
            - {name: memory, status: in-sync, planned: 'at least 31744 MiB on node 0, 31744 MiB on node 1; 8192 MiB outside hugepages', live: '32210 MiB
                on node 0, 32210 MiB on node 1; 41892 MiB outside hugepages', remedy: ''}
            - {name: available-memory, status: in-sync, planned: at least 819 MiB, live: 16384 MiB, remedy: ''}
            - {name: isolation, status: in-sync, planned: 'isolcpus: 2-7,10-15; nohz_full: 2-7,10-15; irqaffinity: 0-1,8-9', live: 'isolcpus: 2-7,10-15;
                nohz_full: 2-7,10-15; irqaffinity: 0-1,8-9', remedy: ''}
            - {name: nesting, status: in-sync, planned: 'on', live: 'on', remedy: ''}
            - name: libvirt
              status: in-sync
              planned: CPUs 0-3,8-11 on node 0; CPUs 4-7,12-15 on node 1; 8 x 1G on node 0, 12 x 1G on node 1, 341 x 2M on node 0, 683 x 2M on node 1
              live: CPUs 0-3,8-11 on node 0; CPUs 4-7,12-15 on node 1; 8 x 1G on node 0, 12 x 1G on node 1, 341 x 2M on node 0, 683 x 2M on node 1
              remedy: ''
            - name: nova-conf
              status: in-sync
              planned: cpu_dedicated_set = 2-7,10-15; cpu_shared_set = 1,9; reserved_host_memory_mb = 8192; reserved_huge_pages = 64 x 2M on node 0, 1 x
                1G on node 0, 128 x 2M on node 1
              live: cpu_dedicated_set = 2-7,10-15; cpu_shared_set = 1,9; reserved_host_memory_mb = 8192; reserved_huge_pages = 64 x 2M on node 0, 1 x 1G
                on node 0, 128 x 2M on node 1
              remedy: ''
            - {name: guests, status: in-sync, planned: 'unpinned on 1,9, pinned on 2-7,10-15', live: '0 running, all on those CPUs', remedy: ''}
            - {name: placement, status: in-sync, planned: '2 VCPU, 12 PCPU, 8192 MiB reserved', live: '2 VCPU, 12 PCPU, 8192 MiB reserved', remedy: ''}
    tune: {cmp1: {trial: none, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: false}}}
    tune_writes: {}
    rollout:
      cmp1:
        - {reason: 'novatune rollout: before (run 4242-0a1b2c3d, plan 86408a50)', resumes_at: before, noout: false}
        - {reason: 'novatune rollout: drain (run 4242-0a1b2c3d, plan 86408a50)', resumes_at: drain, noout: false}
        - {reason: 'novatune rollout: tune (run 4242-0a1b2c3d, plan 86408a50)', resumes_at: tune, noout: false}
        - {reason: 'novatune rollout: tune (run 4242-0a1b2c3d, plan 86408a50, noout)', resumes_at: tune, noout: true}
        - {reason: 'novatune rollout: reboot (run 4242-0a1b2c3d, plan 86408a50, noout)', resumes_at: tune, noout: true}
        - {reason: 'novatune rollout: configure (run 4242-0a1b2c3d, plan 86408a50, noout)', resumes_at: configure, noout: true}
        - {reason: 'novatune rollout: deploy (run 4242-0a1b2c3d, plan 86408a50, noout)', resumes_at: configure, noout: true}
        - {reason: 'novatune rollout: verify (run 4242-0a1b2c3d, plan 86408a50, noout)', resumes_at: verify, noout: true}
        - {reason: 'novatune rollout: after (run 4242-0a1b2c3d, plan 86408a50, noout)', resumes_at: verify, noout: true}
        - {reason: 'novatune rollout: after (run 4242-0a1b2c3d, plan 86408a50)', resumes_at: verify, noout: false}
        - {reason: 'novatune rollout: FAILED at before (run 4242-0a1b2c3d, plan 86408a50): It broke (status 1): why?', resumes_at: before, noout: false}
        - {reason: 'novatune rollout: FAILED at drain (run 4242-0a1b2c3d, plan 86408a50): It broke (status 1): why?', resumes_at: drain, noout: false}
        - {reason: 'novatune rollout: FAILED at tune (run 4242-0a1b2c3d, plan 86408a50): It broke (status 1): why?', resumes_at: drain, noout: false}
        - {reason: 'novatune rollout: FAILED at tune (run 4242-0a1b2c3d, plan 86408a50, noout): It broke (status 1): why?', resumes_at: drain, noout: true}
        - {reason: 'novatune rollout: FAILED at reboot (run 4242-0a1b2c3d, plan 86408a50, noout): It broke (status 1): why?', resumes_at: drain, noout: true}
        - {reason: 'novatune rollout: FAILED at configure (run 4242-0a1b2c3d, plan 86408a50, noout): It broke (status 1): why?', resumes_at: configure,
          noout: true}
        - {reason: 'novatune rollout: FAILED at deploy (run 4242-0a1b2c3d, plan 86408a50, noout): It broke (status 1): why?', resumes_at: configure, noout: true}
        - {reason: 'novatune rollout: FAILED at verify (run 4242-0a1b2c3d, plan 86408a50, noout): It broke (status 1): why?', resumes_at: drain, noout: true}
        - {reason: 'novatune rollout: FAILED at after (run 4242-0a1b2c3d, plan 86408a50, noout): It broke (status 1): why?', resumes_at: verify, noout: true}
        - {reason: 'novatune rollout: FAILED at after (run 4242-0a1b2c3d, plan 86408a50): It broke (status 1): why?', resumes_at: verify, noout: false}
    writes: []
- moment: with-guests
  given:
    guests:
      cmp1:
        format: 1
        read_at: '2026-01-01T00:00:00Z'
        gaps: []
        guests:
          - {name: instance-00000001, uuid: 00000000-0000-4000-8000-000000000001, title: db, vcpus: ['2', '10'], emulator: '1,9', memory: [{mb: 4096, node: 0,
                page_kb: 1048576}], sees_nesting: true, running: true}
          - {name: instance-00000002, uuid: 00000000-0000-4000-8000-000000000002, title: web, vcpus: ['1,9', '1,9'], emulator: null, memory: [{mb: 4096,
                node: null, page_kb: null}], sees_nesting: null, running: true}
    hosts:
      cmp1:
        /proc/1001/cmdline: "/usr/bin/qemu-system-x86_64\0-name\0guest=instance-00000001,debug-threads=on"
        /proc/1001/comm: qemu-system-x86
        /proc/1002/cmdline: "/usr/bin/qemu-system-x86_64\0-name\0guest=instance-00000002,debug-threads=on"
        /proc/1002/comm: qemu-system-x86
        /run/libvirt/qemu/instance-00000001.xml: <domstatus><domain type='kvm'><name>instance-00000001</name><uuid>00000000-0000-4000-8000-000000000001</uuid><metadata><nova:instance
          xmlns:nova='http://openstack.org/xmlns/libvirt/nova/1.1'><nova:name>db</nova:name></nova:instance></metadata><memory unit='KiB'>4194304</memory><memoryBacking><hugepages><page
          size='1048576' unit='KiB' nodeset='0'/></hugepages></memoryBacking><vcpu placement='static'>2</vcpu><cputune><vcpupin vcpu='0' cpuset='2'/><vcpupin
          vcpu='1' cpuset='10'/><emulatorpin cpuset='1,9'/></cputune><numatune><memnode cellid='0' nodeset='0'/></numatune><cpu mode='custom'><feature policy='require'
          name='vmx'/><numa><cell id='0' cpus='0' memory='4194304' unit='KiB'/></numa></cpu><devices><graphics type='vnc' passwd='hunter2'/></devices></domain></domstatus>
        /run/libvirt/qemu/instance-00000002.xml: <domstatus><domain type='kvm'><name>instance-00000002</name><uuid>00000000-0000-4000-8000-000000000002</uuid><metadata><nova:instance
          xmlns:nova='http://openstack.org/xmlns/libvirt/nova/1.1'><nova:name>web</nova:name></nova:instance></metadata><memory unit='KiB'>4194304</memory><vcpu
          placement='static' cpuset='1,9'>2</vcpu><cputune></cputune><cpu></cpu><devices><graphics type='vnc' passwd='hunter2'/></devices></domain></domstatus>
        /var/lib/docker/volumes/nova_libvirt_qemu/_data/instance-00000001.xml: <domain type='kvm'><name>instance-00000001</name><uuid>00000000-0000-4000-8000-000000000001</uuid><metadata><nova:instance
          xmlns:nova='http://openstack.org/xmlns/libvirt/nova/1.1'><nova:name>db</nova:name></nova:instance></metadata><memory unit='KiB'>4194304</memory><memoryBacking><hugepages><page
          size='1048576' unit='KiB' nodeset='0'/></hugepages></memoryBacking><vcpu placement='static'>2</vcpu><cputune><vcpupin vcpu='0' cpuset='2'/><vcpupin
          vcpu='1' cpuset='10'/><emulatorpin cpuset='1,9'/></cputune><numatune><memnode cellid='0' nodeset='0'/></numatune><cpu mode='custom'><feature policy='require'
          name='vmx'/><numa><cell id='0' cpus='0' memory='4194304' unit='KiB'/></numa></cpu><devices><graphics type='vnc' passwd='hunter2'/></devices></domain>
        /var/lib/docker/volumes/nova_libvirt_qemu/_data/instance-00000002.xml: <domain type='kvm'><name>instance-00000002</name><uuid>00000000-0000-4000-8000-000000000002</uuid><metadata><nova:instance
          xmlns:nova='http://openstack.org/xmlns/libvirt/nova/1.1'><nova:name>web</nova:name></nova:instance></metadata><memory unit='KiB'>4194304</memory><vcpu
          placement='static' cpuset='1,9'>2</vcpu><cputune></cputune><cpu></cpu><devices><graphics type='vnc' passwd='hunter2'/></devices></domain>
        /var/lib/docker/volumes/nova_libvirt_qemu/_data/instance-00000003.xml: <domain type='kvm'><name>instance-00000003</name><uuid>00000000-0000-4000-8000-000000000003</uuid><metadata><nova:instance
          xmlns:nova='http://openstack.org/xmlns/libvirt/nova/1.1'><nova:name>old</nova:name></nova:instance></metadata><memory unit='KiB'>4194304</memory><vcpu
          placement='static' cpuset='1,9'>2</vcpu><cputune></cputune><cpu></cpu><devices><graphics type='vnc' passwd='hunter2'/></devices></domain>
  then:
    finished: true
    impact: {cmp1: nothing}
    jobs:
      compute:
        cmp1:
          nested: true
          kernel_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=0:8,1:12', hugepagesz=2M, 'hugepages=0:341,1:683', transparent_hugepage=never,
            'isolcpus=managed_irq,domain,2-7,10-15', 'nohz_full=2-7,10-15', 'rcu_nocbs=2-7,10-15', 'irqaffinity=0-1,8-9', iommu=pt, intel_iommu=on]
          surveyed_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=0:8,1:12', hugepagesz=2M, 'hugepages=0:341,1:683', transparent_hugepage=never,
            'isolcpus=managed_irq,domain,2-7,10-15', 'nohz_full=2-7,10-15', 'rcu_nocbs=2-7,10-15', 'irqaffinity=0-1,8-9', iommu=#1d33, intel_iommu=#0056]
          cpus: 0-15
          node_memory_mb: {'0': 31744, '1': 31744}
          surveyed_empty: false
      nova-scheduler: {}
    digests: {cmp1: 86408a50}
    tune: {cmp1: {trial: none, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: false}}}
    tune_writes: {}
    writes: []
- moment: staged
  given:
    settings:
      cmp1:
        novatune_cpu_shared_set: 1-2,9-10
        novatune_cpu_dedicated_set: 3-7,11-15
        novatune_isolate_cpus: true
        novatune_reserved_memory_mb: 8G
        novatune_hugepages: [{size: 1G, pages: {0: 8, 1: 12}, host_pages: {0: 1}}, {size: 2M, pages: 1024, host_pages: {0: 64, 1: 128}}]
        novatune_transparent_hugepages: never
        novatune_kernel_args: [iommu=pt, intel_iommu=on]
        novatune_nested: true
        novatune_scheduler_filters: [AggregateInstanceExtraSpecsFilter]
  then:
    plan.json:
      format: 1
      hosts:
        cmp1:
          status: staged
          findings:
            - severity: warning
              code: reserved-memory-too-small
              message: 'cmp1: The reserve of 8192 MiB (novatune_reserved_memory_mb) is too little for a full host, whose guests risk being killed for lack
                of memory: 4096 for the system + 0 OSDs x 5120 + 12 guests of 4096 MiB x 512 overhead = 10240 MiB. Set novatune_reserved_memory_mb to auto,
                or novatune_typical_guest_memory_mb if the guests here are larger.'
              effect: out of memory
            - severity: warning
              code: ordinary-guests-on-hugepages
              message: 'cmp1: Placement counts hugepages as memory, so it offers 55296 MiB to flavors without a page size, while only 32768 MiB of ordinary
                memory is there for them. Give every flavor that can land here hw:mem_page_size (small, for ordinary memory), or keep the others away with
                an aggregate.'
              effect: out of memory
            - {severity: warning, code: isolated-cpus-shared, message: 'cmp1: CPUs 2,10 are for shared guests, and stay isolated until the next boot. Reboot
                before Kolla deploys this host.', effect: slow}
            - severity: warning
              code: host-staged
              message: 'cmp1: Nothing is written for this host, because guests are pinned to CPUs 2,10, which would not be in the dedicated set (3-7,11-15):
                instance-00000001 (db). Drain the host, survey it and run again.'
              effect: hurts guests
          kernel_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=0:8,1:12', hugepagesz=2M, 'hugepages=0:205,1:819', transparent_hugepage=never,
            'isolcpus=managed_irq,domain,3-7,11-15', 'nohz_full=3-7,11-15', 'rcu_nocbs=3-7,11-15', 'irqaffinity=0-2,8-10', iommu=pt, intel_iommu=on]
          nested: true
          local_storage: false
          kolla_variables: {}
          cpus: {host: '0,8', shared: '1-2,9-10', dedicated: '3-7,11-15'}
          memory: {total_mb: 63488, reserved_mb: 8192, ordinary_mb: 40960}
          hugepages: [{size_kb: 1048576, pages: {'0': 8, '1': 12}, host_pages: {'0': 1}}, {size_kb: 2048, pages: {'0': 205, '1': 819}, host_pages: {'0': 64,
                '1': 128}}]
          nova_options:
            DEFAULT: {reserved_host_memory_mb: ['8192'], reserved_host_cpus: ['0'], vcpu_pin_set: [''], reserved_huge_pages: ['node:0,size:2048,count:64',
                'node:0,size:1048576,count:1', 'node:1,size:2048,count:128']}
            compute: {cpu_shared_set: ['1-2,9-10'], cpu_dedicated_set: ['3-7,11-15']}
          arithmetic:
            - 'shared CPUs: 1-2,9-10 (4 threads)'
            - 'dedicated CPUs: 3-7,11-15 (10 threads)'
            - 'host CPUs: 0,8 (2 threads)'
            - 'memory: 31744 + 31744 = 63488 MiB, each node rounded down'
            - 'host''s need: 4096 for the system + 0 OSDs x 5120 + 12 guests of 4096 MiB x 512 overhead = 10240 MiB'
            - 'memory reserve: 8192 MiB, from novatune_reserved_memory_mb'
            - '2M pages: 1024, divided in proportion to the dedicated threads'
            - '1G pages: 8 on node 0, 12 on node 1'
            - '2M pages: 205 on node 0, 819 on node 1'
            - 'ordinary memory: 63488 - 22528 = 40960 MiB'
          effective:
            - {section: DEFAULT, key: cpu_allocation_ratio, value: '2.0', file: nova/nova-compute.conf, line: 2}
            - {section: DEFAULT, key: reserved_host_cpus, value: '0', file: nova/cmp1/nova-compute.conf, line: 8}
            - {section: DEFAULT, key: reserved_host_memory_mb, value: '8192', file: nova/cmp1/nova-compute.conf, line: 7}
            - {section: DEFAULT, key: reserved_huge_pages, value: 'node:0,size:2048,count:64', file: nova/cmp1/nova-compute.conf, line: 10}
            - {section: DEFAULT, key: reserved_huge_pages, value: 'node:0,size:1048576,count:1', file: nova/cmp1/nova-compute.conf, line: 11}
            - {section: DEFAULT, key: reserved_huge_pages, value: 'node:1,size:2048,count:128', file: nova/cmp1/nova-compute.conf, line: 12}
            - {section: DEFAULT, key: vcpu_pin_set, value: '', file: nova/cmp1/nova-compute.conf, line: 9}
            - {section: compute, key: cpu_dedicated_set, value: '2-7,10-15', file: nova/cmp1/nova-compute.conf, line: 15}
            - {section: compute, key: cpu_shared_set, value: '1,9', file: nova/cmp1/nova-compute.conf, line: 14}
            - {section: libvirt, key: cpu_mode, value: host-passthrough, file: nova/cmp1/nova-compute.conf, line: 3}
          impact:
            takes: reboot
            changes:
              - {name: cpu_shared_set, before: '1,9', after: '1-2,9-10'}
              - {name: cpu_dedicated_set, before: '2-7,10-15', after: '3-7,11-15'}
              - {name: 'kernel: hugepages', before: 'default_hugepagesz=1G hugepagesz=1G hugepages=0:8,1:12 hugepagesz=2M hugepages=0:341,1:683', after: 'default_hugepagesz=1G
                  hugepagesz=1G hugepages=0:8,1:12 hugepagesz=2M hugepages=0:205,1:819'}
              - {name: 'kernel: irqaffinity', before: 'irqaffinity=0-1,8-9', after: 'irqaffinity=0-2,8-10'}
              - {name: 'kernel: isolcpus', before: 'isolcpus=managed_irq,domain,2-7,10-15', after: 'isolcpus=managed_irq,domain,3-7,11-15'}
              - {name: 'kernel: nohz_full', before: 'nohz_full=2-7,10-15', after: 'nohz_full=3-7,11-15'}
              - {name: 'kernel: rcu_nocbs', before: 'rcu_nocbs=2-7,10-15', after: 'rcu_nocbs=3-7,11-15'}
            before: {vcpu: 2, pcpu: 12, ordinary_mb: 33700, hugepages_mb: 21120}
            after: {vcpu: 4, pcpu: 10, ordinary_mb: 33700, hugepages_mb: 21120}
          guests: {names: [instance-00000001, instance-00000002], complete: true}
      flavors: []
      scheduler: {status: ok, added_filters: [NUMATopologyFilter, AggregateInstanceExtraSpecsFilter], external_version: null}
      findings: []
    impact: {cmp1: reboot}
    jobs: {compute: {}, nova-scheduler: {}}
    digests: {cmp1: c6284e26}
    writes: []
- moment: drained
  given:
    guests: {cmp1: {format: 1, read_at: '2026-01-01T00:00:00Z', gaps: [], guests: []}}
    hosts:
      cmp1:
        /proc/1001/cmdline: null
        /proc/1001/comm: null
        /proc/1002/cmdline: null
        /proc/1002/comm: null
        /run/libvirt/qemu/instance-00000001.xml: null
        /run/libvirt/qemu/instance-00000002.xml: null
        /var/lib/docker/volumes/nova_libvirt_qemu/_data/instance-00000001.xml: null
        /var/lib/docker/volumes/nova_libvirt_qemu/_data/instance-00000002.xml: null
        /var/lib/docker/volumes/nova_libvirt_qemu/_data/instance-00000003.xml: null
  then:
    impact: {cmp1: reboot}
    jobs:
      compute:
        cmp1:
          nested: true
          kernel_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=0:8,1:12', hugepagesz=2M, 'hugepages=0:205,1:819', transparent_hugepage=never,
            'isolcpus=managed_irq,domain,3-7,11-15', 'nohz_full=3-7,11-15', 'rcu_nocbs=3-7,11-15', 'irqaffinity=0-2,8-10', iommu=pt, intel_iommu=on]
          surveyed_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=0:8,1:12', hugepagesz=2M, 'hugepages=0:341,1:683', transparent_hugepage=never,
            'isolcpus=managed_irq,domain,2-7,10-15', 'nohz_full=2-7,10-15', 'rcu_nocbs=2-7,10-15', 'irqaffinity=0-1,8-9', iommu=#1d33, intel_iommu=#0056]
          cpus: 0-15
          node_memory_mb: {'0': 31744, '1': 31744}
          surveyed_empty: true
      nova-scheduler: {}
    digests: {cmp1: c6284e26}
    tune: {cmp1: {trial: none, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: true, pending: true}}}
    tune_writes:
      cmp1:
        /etc/default/grub.d/zz-novatune.cfg: |
          # Written by novatune.compute. Change the novatune_* variables, not this file.
          GRUB_CMDLINE_LINUX_DEFAULT="$GRUB_CMDLINE_LINUX_DEFAULT default_hugepagesz=1G hugepagesz=1G hugepages=0:8,1:12 hugepagesz=2M hugepages=0:205,1:819 transparent_hugepage=never isolcpus=managed_irq,domain,3-7,11-15 nohz_full=3-7,11-15 rcu_nocbs=3-7,11-15 irqaffinity=0-2,8-10 iommu=pt intel_iommu=on"
        /run/novatune/withdrawn-kernel-args: |
          hugepages
          intel_iommu
          iommu
          irqaffinity
          isolcpus
          nohz_full
          rcu_nocbs
          transparent_hugepage
        /var/lib/novatune/kernel-args.json: |
          {"format": 1, "args": ["default_hugepagesz=1G", "hugepagesz=1G", "hugepages=0:8,1:12", "hugepagesz=2M", "hugepages=0:205,1:819", "transparent_hugepage=never", "isolcpus=managed_irq,domain,3-7,11-15", "nohz_full=3-7,11-15", "rcu_nocbs=3-7,11-15", "irqaffinity=0-2,8-10", "iommu=pt", "intel_iommu=on"], "replacing": null}
    writes:
      - overlays/nova/cmp1/nova-compute.conf: |
          # The operator's.
          [libvirt]
          cpu_mode = host-passthrough

          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          [DEFAULT]
          reserved_host_memory_mb = 8192
          reserved_host_cpus = 0
          vcpu_pin_set =
          reserved_huge_pages = node:0,size:2048,count:64
          reserved_huge_pages = node:0,size:1048576,count:1
          reserved_huge_pages = node:1,size:2048,count:128
          [compute]
          cpu_shared_set = 1-2,9-10
          cpu_dedicated_set = 3-7,11-15
          # END novatune.compute
- moment: withdrawn
  given:
    run: {configured_at: 1000000001}
    settings: {cmp1: {}}
  then:
    impact: {cmp1: reboot}
    jobs:
      compute:
        cmp1:
          kernel_args: []
          surveyed_args: [default_hugepagesz=1G, hugepagesz=1G, 'hugepages=0:8,1:12', hugepagesz=2M, 'hugepages=0:341,1:683', transparent_hugepage=never,
            'isolcpus=managed_irq,domain,2-7,10-15', 'nohz_full=2-7,10-15', 'rcu_nocbs=2-7,10-15', 'irqaffinity=0-1,8-9', iommu=#1d33, intel_iommu=#0056]
          node_memory_mb: {}
          surveyed_empty: true
      nova-scheduler: {}
    digests: {cmp1: 9ac3f754}
    tune: {cmp1: {trial: none, nested_kvm: {changed: true, pending: false}, kernel_cmdline: {changed: true, pending: true}}}
    tune_writes:
      cmp1:
        /etc/default/grub.d/zz-novatune.cfg: null
        /etc/modprobe.d/zz-novatune-kvm.conf: null
        /run/novatune/withdrawn-kernel-args: |
          hugepages
          intel_iommu
          iommu
          irqaffinity
          isolcpus
          nohz_full
          rcu_nocbs
          transparent_hugepage
        /var/lib/novatune/kernel-args.json: null
    writes:
      - {overlays/nova/nova-scheduler.conf: null}
      - overlays/nova/cmp1/nova-compute.conf: |
          # The operator's.
          [libvirt]
          cpu_mode = host-passthrough
