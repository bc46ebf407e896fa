# A host that somebody else has tuned, so that the parts of a survey that are mostly empty are filled.
- moment: found
  given:
    groups: {compute: [old1], nova-scheduler: []}
    run: {now: '2026-01-01T00:10:00+00:00', configured_at: 0}
    settings: {old1: {novatune_nested: true}}
    variables: {}
    repository:
      overlays/nova/old1/nova-compute.conf: |
        [compute]
        cpu_shared_set = 1,5
        cpu_dedicated_set = 2-3,6-7
        [libvirt]
        cpu_power_management = true
        cpu_power_management_strategy = governor
    surveys:
      old1:
        format: 1
        hostname: old1
        processor: {family: x86, vendor: GenuineIntel, model: Example Xeon, can_virtualize: true}
        cpus: {online: 0-6, offline: '7', smt_disabled: false, complete: false, cores: ['0,4', '1,5', '2,6', '3'], sockets: {'0': 0-6}, governors: {powersave: '0'}}
        nodes: {'0': {cpus: 0-6, mem_kb: 32984004, hugepages: {'2048': 1024, '1048576': 0}}}
        hugepage_sizes_kb: [2048, 1048576]
        kernel:
          release: 6.8.0-51-generic
          nohz_full: true
          rcu_nocbs: false
          running_args: ['isolcpus=1-3,6', hugepagesz=2M, hugepages=1024]
          foreign_boot_args: ['isolcpus=1-3,6', hugepagesz=2M, hugepages=1024]
          own_boot_args: []
          pending_topics: []
          isolcpus_files: [/etc/default/grub]
          hugepage_sysctl_files: [/etc/sysctl.d/pages.conf]
        nesting: {running: false, own_option: null, foreign_options: [{place: '/etc/modprobe.d/kvm.conf:1', text: nested=0, enables: false}]}
        deployed: {DEFAULT: {reserved_host_memory_mb: ['4096']}, compute: {cpu_shared_set: ['1,5'], cpu_dedicated_set: ['2-3,6-7']}}
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
    guests:
      old1:
        format: 1
        read_at: '2026-01-01T00:00:00Z'
        gaps: []
        guests: [{name: instance-00000001, uuid: 00000000-0000-4000-8000-000000000001, title: db, vcpus: ['2', '6'], emulator: null, memory: [{mb: 1024,
                node: 0, page_kb: 2048}], sees_nesting: null, running: true}]
    placement: {}
    hosts:
      old1:
        /boot/config-6.8.0-51-generic: |
          CONFIG_NO_HZ_FULL=y
          # CONFIG_RCU_NOCB_CPU is not set
        /boot/grub/grub.cfg: "if [ \"${next_entry}\" ] ; then\n  set default=\"${next_entry}\"\n  set next_entry=\n  save_env next_entry\nelse\n  set default=\"\
          0\"\nfi\nfunction load_video {\n  insmod all_video\n}\n### BEGIN /etc/grub.d/10_linux ###\nmenuentry 'Linux' --class os $menuentry_id_option 'linux-simple'\
          \ {\n\tlinux\t/vmlinuz root=/dev/sda1 ro  isolcpus=1-3,6 hugepagesz=2M hugepages=1024 $vt_handoff\n}\nsubmenu 'Advanced' $menuentry_id_option\
          \ 'linux-advanced' {\n\tmenuentry 'Recovery' {\n\t\tlinux /vmlinuz root=/dev/sda1 ro single \n\t}\n}\n### BEGIN /etc/grub.d/40_custom ###\n###\
          \ BEGIN /etc/grub.d/41_custom ###\nsource $prefix/custom.cfg\n"
        /etc/default/grub: |
          GRUB_CMDLINE_LINUX_DEFAULT="isolcpus=1-3,6 hugepagesz=2M hugepages=1024"
        /etc/kolla/nova-compute/nova.conf: |
          [DEFAULT]
          reserved_host_memory_mb = 4096
          [compute]
          cpu_shared_set = 1,5
          cpu_dedicated_set = 2-3,6-7
        /etc/modprobe.d/README: ''
        /etc/modprobe.d/kvm.conf: "options kvm_intel nested=0\n"
        /etc/sysctl.d/pages.conf: "vm.nr_hugepages = 2048\n"
        /etc/tuned/active_profile: "cpu-partitioning\n"
        /etc/tuned/cpu-partitioning-variables.conf: "isolated_cores=2-3\n"
        /proc/1001/cmdline: "/usr/bin/qemu-system-x86_64\0-name\0guest=instance-00000001,debug-threads=on\n"
        /proc/1001/comm: "qemu-system-x86\n"
        /proc/cmdline: BOOT_IMAGE=/vmlinuz root=/dev/sda1 ro isolcpus=1-3,6 hugepagesz=2M hugepages=1024
        /proc/cpuinfo: "processor\t: 0\nvendor_id\t: GenuineIntel\nmodel name\t: Example Xeon\nflags\t\t: fpu vmx pdpe1gb\n\n"
        /proc/irq/default_smp_affinity: ff
        /proc/meminfo: |
          MemTotal: 32984004 kB
          MemAvailable: 16777216 kB
        /proc/sys/kernel/hostname: "old1\n"
        /proc/sys/kernel/osrelease: "6.8.0-51-generic\n"
        /run/libvirt/qemu/instance-00000001.xml: "<domstatus><domain type='kvm'><name>instance-00000001</name><uuid>00000000-0000-4000-8000-000000000001</uuid><metadata><nova:instance\
          \ xmlns:nova='http://openstack.org/xmlns/libvirt/nova/1.1'><nova:name>db</nova:name></nova:instance></metadata><memory unit='KiB'>1048576</memory><memoryBacking><hugepages><page\
          \ size='2048' unit='KiB' nodeset='0'/></hugepages></memoryBacking><vcpu placement='static'>2</vcpu><cputune><vcpupin vcpu='0' cpuset='2'/><vcpupin\
          \ vcpu='1' cpuset='6'/></cputune><numatune><memnode cellid='0' nodeset='0'/></numatune><cpu><numa><cell id='0' cpus='0' memory='1048576' unit='KiB'/></numa></cpu><devices><graphics\
          \ type='vnc' passwd='hunter2'/></devices></domain></domstatus>\n"
        /standins/capabilities.xml: <capabilities><host><topology><cells><cell id='0'><pages unit='KiB' size='4'>1000</pages><pages unit='KiB' size='2048'>1024</pages><pages
          unit='KiB' size='1048576'>0</pages><cpus><cpu id='0' siblings='0'/><cpu id='1' siblings='1'/><cpu id='2' siblings='2'/><cpu id='3' siblings='3'/><cpu
          id='4' siblings='4'/><cpu id='5' siblings='5'/><cpu id='6' siblings='6'/></cpus></cell></cells></topology></host></capabilities>
        /standins/installed: "docker grub-editenv grub-probe modprobe sync systemctl update-grub\n"
        /sys/devices/system/cpu/cpu0/cpufreq/scaling_available_governors: "performance powersave\n"
        /sys/devices/system/cpu/cpu0/cpufreq/scaling_governor: "powersave\n"
        /sys/devices/system/cpu/cpu0/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu0/topology/thread_siblings_list: "0,4\n"
        /sys/devices/system/cpu/cpu1/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu1/topology/thread_siblings_list: "1,5\n"
        /sys/devices/system/cpu/cpu2/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu2/topology/thread_siblings_list: "2,6\n"
        /sys/devices/system/cpu/cpu3/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu3/topology/thread_siblings_list: "3\n"
        /sys/devices/system/cpu/cpu4/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu4/topology/thread_siblings_list: "0,4\n"
        /sys/devices/system/cpu/cpu5/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu5/topology/thread_siblings_list: "1,5\n"
        /sys/devices/system/cpu/cpu6/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu6/topology/thread_siblings_list: "2,6\n"
        /sys/devices/system/cpu/isolated: 1-3,6
        /sys/devices/system/cpu/nohz_full: (null)
        /sys/devices/system/cpu/online: "0,1,2,3,4,5,6\n"
        /sys/devices/system/cpu/present: "0,1,2,3,4,5,6,7\n"
        /sys/devices/system/cpu/smt/control: "on\n"
        /sys/devices/system/node/node0/cpulist: "0,1,2,3,4,5,6\n"
        /sys/devices/system/node/node0/hugepages/hugepages-1048576kB/nr_hugepages: '0'
        /sys/devices/system/node/node0/hugepages/hugepages-2048kB/nr_hugepages: '1024'
        /sys/devices/system/node/node0/meminfo: "Node 0 MemTotal: 32984004 kB\n"
        /sys/kernel/mm/transparent_hugepage/enabled: '[always]'
        /sys/module/kvm_intel/parameters/nested: "N\n"
        /sys/module/kvm_intel/refcnt: "0\n"
        /var/lib/docker/volumes/nova_libvirt_qemu/_data/instance-00000001.xml: "<domain type='kvm'><name>instance-00000001</name><uuid>00000000-0000-4000-8000-000000000001</uuid><metadata><nova:instance\
          \ xmlns:nova='http://openstack.org/xmlns/libvirt/nova/1.1'><nova:name>db</nova:name></nova:instance></metadata><memory unit='KiB'>1048576</memory><memoryBacking><hugepages><page\
          \ size='2048' unit='KiB' nodeset='0'/></hugepages></memoryBacking><vcpu placement='static'>2</vcpu><cputune><vcpupin vcpu='0' cpuset='2'/><vcpupin\
          \ vcpu='1' cpuset='6'/></cputune><numatune><memnode cellid='0' nodeset='0'/></numatune><cpu><numa><cell id='0' cpus='0' memory='1048576' unit='KiB'/></numa></cpu><devices><graphics\
          \ type='vnc' passwd='hunter2'/></devices></domain>\n"
        /var/lib/dpkg/status: "\n"
  then:
    plan.json:
      format: 1
      hosts:
        old1:
          status: ok
          findings:
            - severity: warning
              code: cpu-offline
              message: 'old1: Dedicated CPUs 7 are offline, which nova-compute accepts only with [libvirt] cpu_power_management = true and the strategy
                cpu_state, and the overlays do not plainly say so. Bring them online and survey again, or set those options.'
              effect: stops Nova
            - severity: warning
              code: reserved-memory-too-small
              message: 'old1: The reserve of 512 MiB (Nova''s default) is too little for a full host, whose guests risk being killed for lack of memory:
                4096 for the system + 0 OSDs x 5120 + 6 guests of 4096 MiB x 512 overhead = 7168 MiB. Set novatune_reserved_memory_mb to auto, or novatune_typical_guest_memory_mb
                if the guests here are larger.'
              effect: out of memory
            - severity: warning
              code: ordinary-guests-on-hugepages
              message: 'old1: Placement counts hugepages as memory, so it offers 31232 MiB to flavors without a page size, while only 29184 MiB of ordinary
                memory is there for them. Give every flavor that can land here hw:mem_page_size (small, for ordinary memory), or keep the others away with
                an aggregate.'
              effect: out of memory
            - {severity: warning, code: isolated-cpus-shared, message: 'old1: Unpinned guests may run on CPUs 1, which isolcpus= in /etc/default/grub isolates,
                so they pile up on one CPU. Isolate the dedicated set only, and reboot.', effect: slow}
            - severity: note
              code: topology-incomplete
              message: 'old1: cpu_shared_set (nova/old1/nova-compute.conf:2) and cpu_dedicated_set (nova/old1/nova-compute.conf:3): The survey does not
                show every core, so the sets could not be fully checked for split cores. Survey once while all CPUs are online.'
              effect: null
          kernel_args: []
          nested: true
          local_storage: false
          kolla_variables: {}
          cpus: null
          memory: null
          hugepages: []
          nova_options: {}
          arithmetic: []
          effective:
            - {section: compute, key: cpu_dedicated_set, value: '2-3,6-7', file: nova/old1/nova-compute.conf, line: 3}
            - {section: compute, key: cpu_shared_set, value: '1,5', file: nova/old1/nova-compute.conf, line: 2}
            - {section: libvirt, key: cpu_power_management, value: 'true', file: nova/old1/nova-compute.conf, line: 5}
            - {section: libvirt, key: cpu_power_management_strategy, value: governor, file: nova/old1/nova-compute.conf, line: 6}
          impact:
            takes: drain
            changes: [{name: reserved_host_memory_mb, before: '4096', after: '512'}, {name: nested, before: 'off', after: 'on'}]
            before: {vcpu: 2, pcpu: 4, ordinary_mb: 26066, hugepages_mb: 2048}
            after: {vcpu: 2, pcpu: 4, ordinary_mb: 29650, hugepages_mb: 2048}
          guests: {names: [instance-00000001], complete: true}
      flavors: []
      scheduler: {status: ok, added_filters: [], external_version: null}
      findings:
        - severity: warning
          code: filter-missing
          message: 'nova-scheduler: enabled_filters (Nova''s default) lacks NUMATopologyFilter, so pinned and hugepage guests are sent to hosts that cannot
            hold them, such as old1. Add it, or put it into novatune_scheduler_filters.'
          effect: null
    impact: {old1: drain}
    jobs: {compute: {old1: {nested: true, kernel_args: [], surveyed_args: [], node_memory_mb: {}, surveyed_empty: false}}, nova-scheduler: {}}
    digests: {old1: 9e6ffc4b}
    writes: []
- moment: clashing
  given:
    settings: {old1: {novatune_isolate_cpus: true, novatune_hugepages: [{size: 2M, pages: 512}]}}
  then:
    plan.json:
      format: 1
      hosts:
        old1:
          status: refused
          findings:
            - {severity: error, code: hugepages-set-elsewhere, message: 'old1: /etc/sysctl.d/pages.conf sets vm.nr_hugepages, which at boot would resize
                our pool of 2M pages to its number. Remove that line, and survey.', effect: null}
            - severity: warning
              code: reserved-memory-too-small
              message: 'old1: The reserve of 512 MiB (Nova''s default) is too little for a full host, whose guests risk being killed for lack of memory:
                4096 for the system + 0 OSDs x 5120 + 6 guests of 4096 MiB x 512 overhead = 7168 MiB. Set novatune_reserved_memory_mb to auto, or novatune_typical_guest_memory_mb
                if the guests here are larger.'
              effect: out of memory
            - severity: warning
              code: cpu-offline
              message: 'old1: Dedicated CPUs 7 are offline, which nova-compute accepts only with [libvirt] cpu_power_management = true and the strategy
                cpu_state, and the overlays do not plainly say so. Bring them online and survey again, or set those options.'
              effect: stops Nova
            - severity: warning
              code: ordinary-guests-on-hugepages
              message: 'old1: Placement counts hugepages as memory, so it offers 31232 MiB to flavors without a page size, while only 29184 MiB of ordinary
                memory is there for them. Give every flavor that can land here hw:mem_page_size (small, for ordinary memory), or keep the others away with
                an aggregate.'
              effect: out of memory
            - {severity: warning, code: isolated-cpus-shared, message: 'old1: Unpinned guests may run on CPUs 1, which isolcpus= in /etc/default/grub isolates,
                so they pile up on one CPU. Isolate the dedicated set only, and reboot.', effect: slow}
            - severity: note
              code: topology-incomplete
              message: 'old1: cpu_shared_set (nova/old1/nova-compute.conf:2) and cpu_dedicated_set (nova/old1/nova-compute.conf:3): The survey does not
                show every core, so the sets could not be fully checked for split cores. Survey once while all CPUs are online.'
              effect: null
          kernel_args: []
          effective:
            - {section: compute, key: cpu_dedicated_set, value: '2-3,6-7', file: nova/old1/nova-compute.conf, line: 3}
            - {section: compute, key: cpu_shared_set, value: '1,5', file: nova/old1/nova-compute.conf, line: 2}
            - {section: libvirt, key: cpu_power_management, value: 'true', file: nova/old1/nova-compute.conf, line: 5}
            - {section: libvirt, key: cpu_power_management_strategy, value: governor, file: nova/old1/nova-compute.conf, line: 6}
          impact: null
          guests: {names: [instance-00000001], complete: true}
      flavors: []
      scheduler: {status: ok, added_filters: [], external_version: null}
      findings:
        - severity: warning
          code: filter-missing
          message: 'nova-scheduler: enabled_filters (Nova''s default) lacks NUMATopologyFilter, so pinned and hugepage guests are sent to hosts that cannot
            hold them, such as old1. Add it, or put it into novatune_scheduler_filters.'
          effect: null
    impact: {old1: null}
    jobs: {compute: {}, nova-scheduler: {}}
    digests: {old1: '0'}
    writes: []
