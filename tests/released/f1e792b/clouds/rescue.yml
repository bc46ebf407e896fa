# Enterprise Linux with a rescue entry, to which this release gave our kernel arguments too.
- moment: finished
  given:
    groups: {compute: [el1], nova-scheduler: []}
    run: {now: '2026-01-01T00:10:00+00:00', configured_at: 0}
    settings: {el1: {novatune_transparent_hugepages: never}}
    variables: {}
    repository: {}
    surveys:
      el1:
        format: 1
        hostname: el1
        processor: {family: x86, vendor: GenuineIntel, model: Example Xeon, can_virtualize: true}
        cpus: {online: 0-1, offline: '', smt_disabled: false, complete: true, cores: ['0', '1'], sockets: {'0': 0-1}, governors: {}}
        nodes: {'0': {cpus: 0-1, mem_kb: 16492000, hugepages: {'2048': 0}}}
        hugepage_sizes_kb: [2048]
        kernel:
          release: 6.8.0-51-generic
          nohz_full: true
          rcu_nocbs: true
          running_args: [transparent_hugepage=never]
          foreign_boot_args: []
          own_boot_args: [transparent_hugepage=never]
          pending_topics: []
          isolcpus_files: []
          hugepage_sysctl_files: []
        nesting: {running: true, own_option: null, foreign_options: []}
        deployed: {}
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
    guests: {el1: {format: 1, read_at: '2026-01-01T00:00:00Z', gaps: [], guests: []}}
    placement: {}
    hosts:
      el1:
        /boot/grub2/grub.cfg: |
          save_env next_entry
          blscfg
        /boot/grub2/grubenv: "saved_entry=0123-5.14.0-503.el9.x86_64\n"
        /boot/loader/entries/0123-0-rescue.conf: |
          title EL 9 rescue
          options root=/dev/sda1 ro console=tty0 transparent_hugepage=never
        /boot/loader/entries/0123-5.14.0-503.el9.x86_64.conf: |
          title EL 9
          options root=/dev/sda1 ro console=tty0 transparent_hugepage=never
        /boot/loader/entries/0123-older.conf: |
          title EL 9
          options root=/dev/sda1 ro console=tty0 transparent_hugepage=never
        /etc/kolla/nova-compute/nova.conf: |
          [DEFAULT]
          debug = False
        /etc/modprobe.d/README: ''
        /proc/cmdline: BOOT_IMAGE=/vmlinuz root=/dev/sda1 ro console=tty0 transparent_hugepage=never
        /proc/cpuinfo: "processor\t: 0\nvendor_id\t: GenuineIntel\nmodel name\t: Example Xeon\nflags\t\t: fpu vmx pdpe1gb\n\n"
        /proc/irq/default_smp_affinity: '3'
        /proc/meminfo: |
          MemTotal: 16492000 kB
          MemAvailable: 16777216 kB
        /proc/sys/kernel/hostname: "el1\n"
        /proc/sys/kernel/osrelease: "6.8.0-51-generic\n"
        /standins/capabilities.xml: <capabilities><host><topology><cells><cell id='0'><pages unit='KiB' size='4'>1000</pages><pages unit='KiB' size='2048'>0</pages><cpus><cpu
          id='0' siblings='0'/><cpu id='1' siblings='1'/></cpus></cell></cells></topology></host></capabilities>
        /standins/installed: "docker grub2-editenv grub2-probe grubby modprobe sync systemctl\n"
        /sys/devices/system/cpu/cpu0/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu0/topology/thread_siblings_list: "0\n"
        /sys/devices/system/cpu/cpu1/topology/physical_package_id: "0\n"
        /sys/devices/system/cpu/cpu1/topology/thread_siblings_list: "1\n"
        /sys/devices/system/cpu/isolated: ''
        /sys/devices/system/cpu/nohz_full: (null)
        /sys/devices/system/cpu/online: "0,1\n"
        /sys/devices/system/cpu/present: "0,1\n"
        /sys/devices/system/cpu/smt/control: "notsupported\n"
        /sys/devices/system/node/node0/cpulist: "0,1\n"
        /sys/devices/system/node/node0/hugepages/hugepages-2048kB/nr_hugepages: '0'
        /sys/devices/system/node/node0/meminfo: "Node 0 MemTotal: 16492000 kB\n"
        /sys/kernel/mm/transparent_hugepage/enabled: '[never]'
        /sys/module/kvm_intel/parameters/nested: "Y\n"
        /sys/module/kvm_intel/refcnt: "0\n"
        /var/lib/dpkg/status: "\n"
        /var/lib/novatune/kernel-args.json: |
          {"format": 1, "args": ["transparent_hugepage=never"], "replacing": null}
  then:
    finished: true
    impact: {el1: nothing}
    jobs: {compute: {el1: {kernel_args: [transparent_hugepage=never], surveyed_args: [transparent_hugepage=never], node_memory_mb: {}, surveyed_empty: true}},
      nova-scheduler: {}}
    digests: {el1: 81148db8}
    tune: {el1: {trial: none, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: false}}}
    tune_writes: {}
    writes: []
