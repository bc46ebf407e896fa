# Reserves without CPU sets, a single node on ARM, and a host that is refused.
- moment: new
  given:
    groups: {compute: [cmp1, arm1], nova-scheduler: []}
    run: {now: '2026-01-01T00:10:00+00:00', configured_at: 0}
    settings:
      cmp1: {novatune_reserved_cpus: 2, novatune_reserved_memory_mb: 4096}
      arm1: {novatune_reserved_cpus: auto, novatune_reserved_memory_mb: auto, novatune_ceph_osds: 1, novatune_hugepages: [{size: 2M, pages: 2048}], novatune_transparent_hugepages: always,
        novatune_guests_max_age: unlimited}
    variables: {}
    repository: {}
    surveys:
      cmp1:
        format: 1
        hostname: cmp1
        processor: {family: x86, vendor: GenuineIntel, model: Example Xeon, can_virtualize: true}
        cpus: {online: 0-7, offline: '', smt_disabled: false, complete: true, cores: ['0,4', '1,5', '2,6', '3,7'], sockets: {'0': '0,2,4,6', '1': '1,3,5,7'},
          governors: {}}
        nodes: {'0': {cpus: '0,2,4,6', mem_kb: 32984004, hugepages: {'2048': 0, '1048576': 0}}, '1': {cpus: '1,3,5,7', mem_kb: 32984004, hugepages: {'2048': 0,
              '1048576': 0}}}
        hugepage_sizes_kb: [2048, 1048576]
        kernel: {release: 6.8.0-51-generic, nohz_full: true, rcu_nocbs: true, running_args: [], foreign_boot_args: [], own_boot_args: [], pending_topics: [],
          isolcpus_files: [], hugepage_sysctl_files: []}
        nesting: {running: true, own_option: null, foreign_options: []}
        deployed: {}
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
      arm1:
        format: 1
        hostname: arm1
        processor: {family: arm, vendor: '0x41', model: '0xd0c', can_virtualize: null}
        cpus: {online: 0-5, offline: '', smt_disabled: false, complete: true, cores: ['0', '1', '2', '3', '4', '5'], sockets: {'0': 0-5}, governors: {}}
        nodes: {'0': {cpus: 0-5, mem_kb: 65968012, hugepages: {'2048': 0, '1048576': 0}}}
        hugepage_sizes_kb: [2048, 1048576]
        kernel: {release: 6.8.0-51-generic, nohz_full: true, rcu_nocbs: true, running_args: [], foreign_boot_args: [], own_boot_args: [], pending_topics: [],
          isolcpus_files: [], hugepage_sysctl_files: []}
        nesting: {running: null, own_option: null, foreign_options: []}
        deployed: {}
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
    guests: {cmp1: {format: 1, read_at: '2026-01-01T00:00:00Z', gaps: [], guests: []}, arm1: {format: 1, read_at: '2026-01-01T00:00:00Z', gaps: [], guests: []}}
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
          MemTotal: 65968008 kB
          MemAvailable: 16777216 kB
        /proc/sys/kernel/hostname: "cmp1\n"
        /proc/sys/kernel/osrelease: "6.8.0-51-generic\n"
        /standins/capabilities.xml: <capabilities><host><topology><cells><cell id='0'><pages unit='KiB' size='4'>1000</pages><pages unit='KiB' size='2048'>0</pages><pages
          unit='KiB' size='1048576'>0</pages><cpus><cpu id='0' siblings='0'/><cpu id='2' siblings='2'/><cpu id='4' siblings='4'/><cpu id='6' siblings='6'/></cpus></cell><cell
          id='1'><pages unit='KiB' size='4'>1000</pages><pages unit='KiB' size='2048'>0</pages><pages unit='KiB' size='1048576'>0</pages><cpus><cpu id='1'
          siblings='1'/><cpu id='3' siblings='3'/><cpu id='5' siblings='5'/><cpu id='7' siblings='7'/></cpus></cell></cells></topology></host></capabilities>
        /standins/installed: "docker grub-editenv grub-probe modprobe sync systemctl update-grub\n"
        /sys/devices/system/cpu/cpu0/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu0/topology/thread_siblings_list: "0,4\n"
        /sys/devices/system/cpu/cpu1/topology/physical_package_id: "1\n"
        /sys/devices/system/cpu/cpu1/topology/thread_siblings_list: "1,5\n"
        /sys/devices/system/cpu/cpu2/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu2/topology/thread_siblings_list: "2,6\n"
        /sys/devices/system/cpu/cpu3/topology/physical_package_id: "1\n"
        /sys/devices/system/cpu/cpu3/topology/thread_siblings_list: "3,7\n"
        /sys/devices/system/cpu/cpu4/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu4/topology/thread_siblings_list: "0,4\n"
        /sys/devices/system/cpu/cpu5/topology/physical_package_id: "1\n"
        /sys/devices/system/cpu/cpu5/topology/thread_siblings_list: "1,5\n"
        /sys/devices/system/cpu/cpu6/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu6/topology/thread_siblings_list: "2,6\n"
        /sys/devices/system/cpu/cpu7/topology/physical_package_id: "1\n"
        /sys/devices/system/cpu/cpu7/topology/thread_siblings_list: "3,7\n"
        /sys/devices/system/cpu/isolated: ''
        /sys/devices/system/cpu/nohz_full: (null)
        /sys/devices/system/cpu/online: "0,1,2,3,4,5,6,7\n"
        /sys/devices/system/cpu/present: "0,1,2,3,4,5,6,7\n"
        /sys/devices/system/cpu/smt/control: "on\n"
        /sys/devices/system/node/node0/cpulist: "0,2,4,6\n"
        /sys/devices/system/node/node0/hugepages/hugepages-1048576kB/nr_hugepages: '0'
        /sys/devices/system/node/node0/hugepages/hugepages-2048kB/nr_hugepages: '0'
        /sys/devices/system/node/node0/meminfo: "Node 0 MemTotal: 32984004 kB\n"
        /sys/devices/system/node/node1/cpulist: "1,3,5,7\n"
        /sys/devices/system/node/node1/hugepages/hugepages-1048576kB/nr_hugepages: '0'
        /sys/devices/system/node/node1/hugepages/hugepages-2048kB/nr_hugepages: '0'
        /sys/devices/system/node/node1/meminfo: "Node 1 MemTotal: 32984004 kB\n"
        /sys/kernel/mm/transparent_hugepage/enabled: '[always]'
        /sys/module/kvm_intel/parameters/nested: "Y\n"
        /sys/module/kvm_intel/refcnt: "0\n"
        /var/lib/dpkg/status: "\n"
      arm1:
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
        /proc/cpuinfo: "processor\t: 0\nBogoMIPS\t: 50.00\nFeatures\t: fp asimd\nCPU implementer\t: 0x41\nCPU part\t: 0xd0c\n\n"
        /proc/irq/default_smp_affinity: 3f
        /proc/meminfo: |
          MemTotal: 65968012 kB
          MemAvailable: 16777216 kB
        /proc/sys/kernel/hostname: "arm1\n"
        /proc/sys/kernel/osrelease: "6.8.0-51-generic\n"
        /standins/capabilities.xml: <capabilities><host><topology><cells><cell id='0'><pages unit='KiB' size='4'>1000</pages><pages unit='KiB' size='2048'>0</pages><pages
          unit='KiB' size='1048576'>0</pages><cpus><cpu id='0' siblings='0'/><cpu id='1' siblings='1'/><cpu id='2' siblings='2'/><cpu id='3' siblings='3'/><cpu
          id='4' siblings='4'/><cpu id='5' siblings='5'/></cpus></cell></cells></topology></host></capabilities>
        /standins/installed: "docker grub-editenv grub-probe modprobe sync systemctl update-grub\n"
        /sys/devices/system/cpu/cpu0/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu0/topology/thread_siblings_list: "0\n"
        /sys/devices/system/cpu/cpu1/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu1/topology/thread_siblings_list: "1\n"
        /sys/devices/system/cpu/cpu2/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu2/topology/thread_siblings_list: "2\n"
        /sys/devices/system/cpu/cpu3/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu3/topology/thread_siblings_list: "3\n"
        /sys/devices/system/cpu/cpu4/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu4/topology/thread_siblings_list: "4\n"
        /sys/devices/system/cpu/cpu5/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu5/topology/thread_siblings_list: "5\n"
        /sys/devices/system/cpu/isolated: ''
        /sys/devices/system/cpu/nohz_full: (null)
        /sys/devices/system/cpu/online: "0,1,2,3,4,5\n"
        /sys/devices/system/cpu/present: "0,1,2,3,4,5\n"
        /sys/devices/system/cpu/smt/control: "notsupported\n"
        /sys/devices/system/node/node0/cpulist: "0,1,2,3,4,5\n"
        /sys/devices/system/node/node0/hugepages/hugepages-1048576kB/nr_hugepages: '0'
        /sys/devices/system/node/node0/hugepages/hugepages-2048kB/nr_hugepages: '0'
        /sys/devices/system/node/node0/meminfo: "Node 0 MemTotal: 65968012 kB\n"
        /sys/kernel/mm/transparent_hugepage/enabled: '[always]'
        /var/lib/dpkg/status: "\n"
  then:
    plan.json:
      format: 1
      hosts:
        arm1:
          status: ok
          findings:
            - severity: warning
              code: ordinary-guests-on-hugepages
              message: 'arm1: Placement counts hugepages as memory, so it offers 48640 MiB to flavors without a page size, while only 44544 MiB of ordinary
                memory is there for them. Give every flavor that can land here hw:mem_page_size (small, for ordinary memory), or keep the others away with
                an aggregate.'
              effect: out of memory
          kernel_args: [default_hugepagesz=2M, hugepagesz=2M, hugepages=2048, transparent_hugepage=always]
          nested: null
          local_storage: false
          kolla_variables: {}
          cpus: null
          memory: {total_mb: 63488, reserved_mb: 14848, ordinary_mb: 59392}
          hugepages: [{size_kb: 2048, pages: {'0': 2048}, host_pages: {}}]
          nova_options: {DEFAULT: {reserved_host_memory_mb: ['14848'], reserved_host_cpus: ['3']}}
          arithmetic:
            - 'CPU reserve: 1 threads (a core for each of 1 nodes) + 1 OSDs x 2 = 3 threads, 3 in whole cores'
            - 'VCPUs: 6 threads - 3 reserved = 3'
            - 'memory: 63488 = 63488 MiB, each node rounded down'
            - 'host''s need: 4096 for the system + 1 OSDs x 5120 + 11 guests of 4096 MiB x 512 overhead = 14848 MiB'
            - 'memory reserve: 14848 MiB, from novatune_reserved_memory_mb'
            - '2M pages: 2048, divided evenly'
            - '2M pages: 2048 on node 0'
            - 'ordinary memory: 63488 - 4096 = 59392 MiB'
          effective: [{section: DEFAULT, key: reserved_host_cpus, value: '3', file: nova/arm1/nova-compute.conf, line: 4}, {section: DEFAULT, key: reserved_host_memory_mb,
              value: '14848', file: nova/arm1/nova-compute.conf, line: 3}]
          impact:
            takes: reboot
            changes:
              - {name: reserved_host_cpus, before: '0', after: '3'}
              - {name: reserved_host_memory_mb, before: '512', after: '14848'}
              - {name: 'kernel: hugepages', before: none, after: default_hugepagesz=2M hugepagesz=2M hugepages=2048}
              - {name: 'kernel: transparent_hugepage', before: none, after: transparent_hugepage=always}
            before: {vcpu: 6, pcpu: 0, ordinary_mb: 63909, hugepages_mb: 0}
            after: {vcpu: 3, pcpu: 0, ordinary_mb: 45477, hugepages_mb: 4096}
          guests: {names: [], complete: true}
        cmp1:
          status: ok
          findings:
            - severity: warning
              code: reserved-memory-too-small
              message: 'cmp1: The reserve of 4096 MiB (novatune_reserved_memory_mb) is too little for a full host, whose guests risk being killed for lack
                of memory: 4096 for the system + 0 OSDs x 5120 + 12 guests of 4096 MiB x 512 overhead = 10240 MiB. Set novatune_reserved_memory_mb to auto,
                or novatune_typical_guest_memory_mb if the guests here are larger.'
              effect: out of memory
          kernel_args: []
          nested: null
          local_storage: false
          kolla_variables: {}
          cpus: null
          memory: {total_mb: 63488, reserved_mb: 4096, ordinary_mb: 63488}
          hugepages: []
          nova_options: {DEFAULT: {reserved_host_memory_mb: ['4096'], reserved_host_cpus: ['2']}}
          arithmetic:
            - 'VCPUs: 8 threads - 2 reserved = 6'
            - 'memory: 31744 + 31744 = 63488 MiB, each node rounded down'
            - 'host''s need: 4096 for the system + 0 OSDs x 5120 + 12 guests of 4096 MiB x 512 overhead = 10240 MiB'
            - 'memory reserve: 4096 MiB, from novatune_reserved_memory_mb'
          effective: [{section: DEFAULT, key: reserved_host_cpus, value: '2', file: nova/cmp1/nova-compute.conf, line: 4}, {section: DEFAULT, key: reserved_host_memory_mb,
              value: '4096', file: nova/cmp1/nova-compute.conf, line: 3}]
          impact:
            takes: restart
            changes: [{name: reserved_host_cpus, before: '0', after: '2'}, {name: reserved_host_memory_mb, before: '512', after: '4096'}]
            before: {vcpu: 8, pcpu: 0, ordinary_mb: 63908, hugepages_mb: 0}
            after: {vcpu: 6, pcpu: 0, ordinary_mb: 60324, hugepages_mb: 0}
          guests: {names: [], complete: true}
      flavors: []
      scheduler: {status: ok, added_filters: [NUMATopologyFilter], external_version: null}
      findings: []
    impact: {arm1: reboot, cmp1: restart}
    jobs:
      compute:
        cmp1: {kernel_args: [], surveyed_args: [], node_memory_mb: {}, surveyed_empty: true}
        arm1: {kernel_args: [default_hugepagesz=2M, hugepagesz=2M, hugepages=2048, transparent_hugepage=always], surveyed_args: [], node_memory_mb: {'0': 63488},
          surveyed_empty: true}
      nova-scheduler: {}
    digests: {arm1: 4568104c, cmp1: 7d04d04a}
    tune:
      cmp1: {trial: none, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: false}}
      arm1: {trial: none, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: true, pending: true}}
    tune_writes:
      arm1:
        /etc/default/grub.d/zz-novatune.cfg: |
          # Written by novatune.compute. Change the novatune_* variables, not this file.
          GRUB_CMDLINE_LINUX_DEFAULT="$GRUB_CMDLINE_LINUX_DEFAULT default_hugepagesz=2M hugepagesz=2M hugepages=2048 transparent_hugepage=always"
        /var/lib/novatune/kernel-args.json: |
          {"format": 1, "args": ["default_hugepagesz=2M", "hugepagesz=2M", "hugepages=2048", "transparent_hugepage=always"], "replacing": null}
    writes:
      - overlays/nova/nova-scheduler.conf: |
          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          # From: Nova's defaults
          # Added: NUMATopologyFilter
          [filter_scheduler]
          enabled_filters = ComputeFilter,ComputeCapabilitiesFilter,ImagePropertiesFilter,ServerGroupAntiAffinityFilter,ServerGroupAffinityFilter{{ ',BlazarFilter' if enable_blazar | default(false) | bool else '' }},NUMATopologyFilter
          # END novatune.compute
      - overlays/nova/cmp1/nova-compute.conf: |
          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          [DEFAULT]
          reserved_host_memory_mb = 4096
          reserved_host_cpus = 2
          # END novatune.compute
        overlays/nova/arm1/nova-compute.conf: |
          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          [DEFAULT]
          reserved_host_memory_mb = 14848
          reserved_host_cpus = 3
          # END novatune.compute
- moment: tuned
  given:
    run: {configured_at: 1000000001}
    surveys:
      arm1:
        format: 1
        hostname: arm1
        processor: {family: arm, vendor: '0x41', model: '0xd0c', can_virtualize: null}
        cpus: {online: 0-5, offline: '', smt_disabled: false, complete: true, cores: ['0', '1', '2', '3', '4', '5'], sockets: {'0': 0-5}, governors: {}}
        nodes: {'0': {cpus: 0-5, mem_kb: 65968012, hugepages: {'2048': 0, '1048576': 0}}}
        hugepage_sizes_kb: [2048, 1048576]
        kernel:
          release: 6.8.0-51-generic
          nohz_full: true
          rcu_nocbs: true
          running_args: []
          foreign_boot_args: []
          own_boot_args: [default_hugepagesz=2M, hugepagesz=2M, hugepages=2048, transparent_hugepage=always]
          pending_topics: [hugepages, transparent_hugepage]
          isolcpus_files: []
          hugepage_sysctl_files: []
        nesting: {running: null, own_option: null, foreign_options: []}
        deployed: {}
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
    hosts:
      arm1:
        /boot/grub/grub.cfg: "if [ \"${next_entry}\" ] ; then\n  set default=\"${next_entry}\"\n  set next_entry=\n  save_env next_entry\nelse\n  set default=\"\
          0\"\nfi\nfunction load_video {\n  insmod all_video\n}\n### BEGIN /etc/grub.d/10_linux ###\nmenuentry 'Linux' --class os $menuentry_id_option 'linux-simple'\
          \ {\n\tlinux\t/vmlinuz root=/dev/sda1 ro  quiet default_hugepagesz=2M hugepagesz=2M hugepages=2048 transparent_hugepage=always $vt_handoff\n}\n\
          submenu 'Advanced' $menuentry_id_option 'linux-advanced' {\n\tmenuentry 'Recovery' {\n\t\tlinux /vmlinuz root=/dev/sda1 ro single \n\t}\n}\n###\
          \ BEGIN /etc/grub.d/40_custom ###\n### BEGIN /etc/grub.d/41_custom ###\nsource $prefix/custom.cfg\n"
        /etc/default/grub.d/zz-novatune.cfg: |
          # Written by novatune.compute. Change the novatune_* variables, not this file.
          GRUB_CMDLINE_LINUX_DEFAULT="$GRUB_CMDLINE_LINUX_DEFAULT default_hugepagesz=2M hugepagesz=2M hugepages=2048 transparent_hugepage=always"
        /var/lib/novatune/kernel-args.json: |
          {"format": 1, "args": ["default_hugepagesz=2M", "hugepagesz=2M", "hugepages=2048", "transparent_hugepage=always"], "replacing": null}
  then:
    impact: {arm1: reboot, cmp1: restart}
    jobs:
      compute:
        cmp1: {kernel_args: [], surveyed_args: [], node_memory_mb: {}, surveyed_empty: true}
        arm1:
          kernel_args: [default_hugepagesz=2M, hugepagesz=2M, hugepages=2048, transparent_hugepage=always]
          surveyed_args: [default_hugepagesz=2M, hugepagesz=2M, hugepages=2048, transparent_hugepage=always]
          node_memory_mb: {'0': 63488}
          surveyed_empty: true
      nova-scheduler: {}
    digests: {arm1: 4568104c, cmp1: 7d04d04a}
    tune:
      cmp1: {trial: none, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: false}}
      arm1: {trial: none, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: true}}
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
        cpus: {online: 0-7, offline: '', smt_disabled: false, complete: true, cores: ['0,4', '1,5', '2,6', '3,7'], sockets: {'0': '0,2,4,6', '1': '1,3,5,7'},
          governors: {}}
        nodes: {'0': {cpus: '0,2,4,6', mem_kb: 32984004, hugepages: {'2048': 0, '1048576': 0}}, '1': {cpus: '1,3,5,7', mem_kb: 32984004, hugepages: {'2048': 0,
              '1048576': 0}}}
        hugepage_sizes_kb: [2048, 1048576]
        kernel: {release: 6.8.0-51-generic, nohz_full: true, rcu_nocbs: true, running_args: [], foreign_boot_args: [], own_boot_args: [], pending_topics: [],
          isolcpus_files: [], hugepage_sysctl_files: []}
        nesting: {running: true, own_option: null, foreign_options: []}
        deployed: {DEFAULT: {reserved_host_memory_mb: ['4096'], reserved_host_cpus: ['2']}}
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
      arm1:
        format: 1
        hostname: arm1
        processor: {family: arm, vendor: '0x41', model: '0xd0c', can_virtualize: null}
        cpus: {online: 0-5, offline: '', smt_disabled: false, complete: true, cores: ['0', '1', '2', '3', '4', '5'], sockets: {'0': 0-5}, governors: {}}
        nodes: {'0': {cpus: 0-5, mem_kb: 65968012, hugepages: {'2048': 2048, '1048576': 0}}}
        hugepage_sizes_kb: [2048, 1048576]
        kernel:
          release: 6.8.0-51-generic
          nohz_full: true
          rcu_nocbs: true
          running_args: [default_hugepagesz=2M, hugepagesz=2M, hugepages=2048, transparent_hugepage=always]
          foreign_boot_args: []
          own_boot_args: [default_hugepagesz=2M, hugepagesz=2M, hugepages=2048, transparent_hugepage=always]
          pending_topics: []
          isolcpus_files: []
          hugepage_sysctl_files: []
        nesting: {running: null, own_option: null, foreign_options: []}
        deployed: {DEFAULT: {reserved_host_memory_mb: ['14848'], reserved_host_cpus: ['3']}}
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
    placement: {arm1: {inventories: {VCPU: {total: 6, reserved: 3}, MEMORY_MB: {total: 64421, reserved: 14848}}}, cmp1: {inventories: {VCPU: {total: 8,
            reserved: 2}, MEMORY_MB: {total: 64421, reserved: 4096}}}}
    hosts:
      cmp1:
        /etc/kolla/nova-compute/nova.conf: |-
          [DEFAULT]
          debug = False


          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          [DEFAULT]
          reserved_host_memory_mb = 4096
          reserved_host_cpus = 2
          # END novatune.compute
      arm1:
        /etc/kolla/nova-compute/nova.conf: |-
          [DEFAULT]
          debug = False


          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          [DEFAULT]
          reserved_host_memory_mb = 14848
          reserved_host_cpus = 3
          # END novatune.compute
        /proc/cmdline: BOOT_IMAGE=/vmlinuz root=/dev/sda1 ro quiet default_hugepagesz=2M hugepagesz=2M hugepages=2048 transparent_hugepage=always
        /standins/capabilities.xml: <capabilities><host><topology><cells><cell id='0'><pages unit='KiB' size='4'>1000</pages><pages unit='KiB' size='2048'>2048</pages><pages
          unit='KiB' size='1048576'>0</pages><cpus><cpu id='0' siblings='0'/><cpu id='1' siblings='1'/><cpu id='2' siblings='2'/><cpu id='3' siblings='3'/><cpu
          id='4' siblings='4'/><cpu id='5' siblings='5'/></cpus></cell></cells></topology></host></capabilities>
        /sys/devices/system/node/node0/hugepages/hugepages-2048kB/nr_hugepages: '2048'
  then:
    finished: true
    impact: {arm1: nothing, cmp1: nothing}
    jobs:
      compute:
        cmp1: {kernel_args: [], surveyed_args: [], node_memory_mb: {}, surveyed_empty: true}
        arm1:
          kernel_args: [default_hugepagesz=2M, hugepagesz=2M, hugepages=2048, transparent_hugepage=always]
          surveyed_args: [default_hugepagesz=2M, hugepagesz=2M, hugepages=2048, transparent_hugepage=always]
          node_memory_mb: {'0': 63488}
          surveyed_empty: true
      nova-scheduler: {}
    digests: {arm1: 4568104c, cmp1: 7d04d04a}
    verify.json:
      format: 1
      status: in-sync
      skipped: []
      hosts:
        arm1:
          status: in-sync
          checks:
            - {name: kernel-args, status: in-sync, planned: default_hugepagesz=2M hugepagesz=2M hugepages=2048 transparent_hugepage=always, live: default_hugepagesz=2M
                hugepagesz=2M hugepages=2048 transparent_hugepage=always, remedy: ''}
            - {name: boot-entry, status: in-sync, planned: default_hugepagesz=2M hugepagesz=2M hugepages=2048 transparent_hugepage=always, live: default_hugepagesz=2M
                hugepagesz=2M hugepages=2048 transparent_hugepage=always, remedy: ''}
            - {name: hugepages, status: in-sync, planned: 2048 x 2M on node 0, live: 2048 x 2M on node 0, remedy: ''}
            - {name: transparent-hugepages, status: in-sync, planned: always, live: always, remedy: ''}
            - {name: memory, status: in-sync, planned: at least 63488 MiB on node 0; 14848 MiB outside hugepages, live: 64421 MiB on node 0; 60325 MiB outside
                hugepages, remedy: ''}
            - {name: available-memory, status: in-sync, planned: at least 1484 MiB, live: 16384 MiB, remedy: ''}
            - {name: libvirt, status: in-sync, planned: CPUs 0-5 on node 0; 2048 x 2M on node 0, live: CPUs 0-5 on node 0; 2048 x 2M on node 0, remedy: ''}
            - {name: nova-conf, status: in-sync, planned: reserved_host_cpus = 3; reserved_host_memory_mb = 14848, live: reserved_host_cpus = 3; reserved_host_memory_mb
                = 14848, remedy: ''}
            - {name: placement, status: in-sync, planned: '6 VCPU less 3, 0 PCPU, 14848 MiB reserved', live: '6 VCPU less 3, 0 PCPU, 14848 MiB reserved',
              remedy: ''}
        cmp1:
          status: in-sync
          checks:
            - {name: memory, status: in-sync, planned: 'at least 31744 MiB on node 0, 31744 MiB on node 1; 4096 MiB outside hugepages', live: '32210 MiB
                on node 0, 32210 MiB on node 1; 64420 MiB outside hugepages', remedy: ''}
            - {name: available-memory, status: in-sync, planned: at least 409 MiB, live: 16384 MiB, remedy: ''}
            - {name: nova-conf, status: in-sync, planned: reserved_host_cpus = 2; reserved_host_memory_mb = 4096, live: reserved_host_cpus = 2; reserved_host_memory_mb
                = 4096, remedy: ''}
            - {name: placement, status: in-sync, planned: '8 VCPU less 2, 0 PCPU, 4096 MiB reserved', live: '8 VCPU less 2, 0 PCPU, 4096 MiB reserved',
              remedy: ''}
    tune:
      cmp1: {trial: none, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: false}}
      arm1: {trial: none, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: false}}
    tune_writes: {}
    writes: []
- moment: changed
  given:
    settings: {cmp1: {novatune_reserved_cpus: 4, novatune_reserved_memory_mb: 4096}}
  then:
    impact: {arm1: nothing, cmp1: restart}
    jobs:
      compute:
        cmp1: {kernel_args: [], surveyed_args: [], node_memory_mb: {}, surveyed_empty: true}
        arm1:
          kernel_args: [default_hugepagesz=2M, hugepagesz=2M, hugepages=2048, transparent_hugepage=always]
          surveyed_args: [default_hugepagesz=2M, hugepagesz=2M, hugepages=2048, transparent_hugepage=always]
          node_memory_mb: {'0': 63488}
          surveyed_empty: true
      nova-scheduler: {}
    digests: {arm1: 4568104c, cmp1: dc8e16a5}
    tune:
      cmp1: {trial: none, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: false}}
      arm1: {trial: none, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: false}}
    tune_writes: {}
    writes:
      - overlays/nova/cmp1/nova-compute.conf: |
          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          [DEFAULT]
          reserved_host_memory_mb = 4096
          reserved_host_cpus = 4
          # END novatune.compute
- moment: refused
  given:
    run: {configured_at: 1000000001}
    settings: {cmp1: {novatune_reserved_cpus: 4, novatune_reserved_memory_mb: 4096, novatune_cpu_dedicated_set: 4-99}}
  then:
    impact: {arm1: nothing, cmp1: null}
    jobs:
      compute:
        arm1:
          kernel_args: [default_hugepagesz=2M, hugepagesz=2M, hugepages=2048, transparent_hugepage=always]
          surveyed_args: [default_hugepagesz=2M, hugepagesz=2M, hugepages=2048, transparent_hugepage=always]
          node_memory_mb: {'0': 63488}
          surveyed_empty: true
      nova-scheduler: {}
    digests: {arm1: 4568104c, cmp1: '0'}
    writes: []
