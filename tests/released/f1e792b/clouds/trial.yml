# Trial boots on both kinds of boot loader: one that falls back, and one that boots.
- moment: armed
  given:
    groups: {compute: [deb1, el1], nova-scheduler: []}
    run: {now: '2026-01-01T00:10:00+00:00', configured_at: 0, trial: required}
    settings: {deb1: {novatune_kernel_args: [iommu=pt], novatune_transparent_hugepages: never}, el1: {novatune_kernel_args: [iommu=pt], novatune_transparent_hugepages: never}}
    variables: {}
    repository: {}
    surveys:
      deb1:
        format: 1
        hostname: deb1
        processor: {family: x86, vendor: GenuineIntel, model: Example Xeon, can_virtualize: true}
        cpus: {online: 0-1, offline: '', smt_disabled: false, complete: true, cores: ['0', '1'], sockets: {'0': 0-1}, governors: {}}
        nodes: {'0': {cpus: 0-1, mem_kb: 16492000, hugepages: {'2048': 0}}}
        hugepage_sizes_kb: [2048]
        kernel:
          release: 6.8.0-51-generic
          nohz_full: true
          rcu_nocbs: true
          running_args: []
          foreign_boot_args: []
          own_boot_args: [transparent_hugepage=never, iommu=#1d33]
          pending_topics: [transparent_hugepage]
          isolcpus_files: []
          hugepage_sysctl_files: []
        nesting: {running: true, own_option: null, foreign_options: []}
        deployed: {}
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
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
          running_args: []
          foreign_boot_args: []
          own_boot_args: [transparent_hugepage=never, iommu=#1d33]
          pending_topics: [transparent_hugepage]
          isolcpus_files: []
          hugepage_sysctl_files: []
        nesting: {running: true, own_option: null, foreign_options: []}
        deployed: {}
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
    guests: {deb1: {format: 1, read_at: '2026-01-01T00:00:00Z', gaps: [], guests: []}, el1: {format: 1, read_at: '2026-01-01T00:00:00Z', gaps: [], guests: []}}
    placement: {}
    hosts:
      deb1:
        /boot/grub/custom.cfg: |
          ### BEGIN novatune trial ###
          if [ "${default}" = 'trial~novatune' ]; then
          set fallback=0
          menuentry 'Trial boot (novatune)' --id 'trial~novatune' {
          	linux /vmlinuz root=/dev/sda1 ro quiet $vt_handoff transparent_hugepage=never iommu=pt panic=10 novatune.trial=7c31ac18
          }
          fi
          ### END novatune trial ###
        /boot/grub/grub.cfg: "if [ \"${next_entry}\" ] ; then\n  set default=\"${next_entry}\"\n  set next_entry=\n  save_env next_entry\nelse\n  set default=\"\
          0\"\nfi\nfunction load_video {\n  insmod all_video\n}\n### BEGIN /etc/grub.d/10_linux ###\nmenuentry 'Linux' --class os $menuentry_id_option 'linux-simple'\
          \ {\n\tlinux\t/vmlinuz root=/dev/sda1 ro  quiet iommu=pt $vt_handoff\n}\nsubmenu 'Advanced' $menuentry_id_option 'linux-advanced' {\n\tmenuentry\
          \ 'Recovery' {\n\t\tlinux /vmlinuz root=/dev/sda1 ro single \n\t}\n}\n### BEGIN /etc/grub.d/40_custom ###\n### BEGIN /etc/grub.d/41_custom ###\n\
          source $prefix/custom.cfg\n"
        /boot/grub/grubenv: |
          next_entry=trial~novatune
          novatune_trial=7c31ac18
        /etc/default/grub: |
          GRUB_CMDLINE_LINUX_DEFAULT="quiet"
        /etc/default/grub.d/zz-novatune.cfg: |
          # Written by novatune.compute. Change the novatune_* variables, not this file.
          GRUB_CMDLINE_LINUX_DEFAULT="$GRUB_CMDLINE_LINUX_DEFAULT iommu=pt"
        /etc/kolla/nova-compute/nova.conf: |
          [DEFAULT]
          debug = False
        /etc/modprobe.d/README: ''
        /proc/cmdline: BOOT_IMAGE=/vmlinuz root=/dev/sda1 ro quiet iommu=pt
        /proc/cpuinfo: "processor\t: 0\nvendor_id\t: GenuineIntel\nmodel name\t: Example Xeon\nflags\t\t: fpu vmx pdpe1gb\n\n"
        /proc/irq/default_smp_affinity: '3'
        /proc/meminfo: |
          MemTotal: 16492000 kB
          MemAvailable: 16777216 kB
        /proc/sys/kernel/hostname: "deb1\n"
        /proc/sys/kernel/osrelease: "6.8.0-51-generic\n"
        /standins/capabilities.xml: <capabilities><host><topology><cells><cell id='0'><pages unit='KiB' size='4'>1000</pages><pages unit='KiB' size='2048'>0</pages><cpus><cpu
          id='0' siblings='0'/><cpu id='1' siblings='1'/></cpus></cell></cells></topology></host></capabilities>
        /standins/installed: "docker grub-editenv grub-probe modprobe sync systemctl update-grub\n"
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
        /sys/kernel/mm/transparent_hugepage/enabled: '[always]'
        /sys/module/kvm_intel/parameters/nested: "Y\n"
        /sys/module/kvm_intel/refcnt: "0\n"
        /var/lib/dpkg/status: "\n"
        /var/lib/novatune/boot-trial.json: |
          {"format": 1, "args": ["transparent_hugepage=never", "iommu=pt"], "fallback": ["iommu=pt"], "token": "7c31ac18", "failed": false}
        /var/lib/novatune/kernel-args.json: |
          {"format": 1, "args": ["iommu=pt"], "replacing": null}
      el1:
        /boot/grub2/grub.cfg: |
          save_env next_entry
          blscfg
        /boot/grub2/grubenv: |
          saved_entry=0123-5.14.0-503.el9.x86_64
          next_entry=0123-5.14.0-503.el9.x86_64~novatune
          novatune_trial=9d16d4b3
        /boot/loader/entries/0123-5.14.0-503.el9.x86_64.conf: |
          title EL 9
          options root=/dev/sda1 ro console=tty0 iommu=pt
        /boot/loader/entries/0123-5.14.0-503.el9.x86_64~novatune.conf: |
          title Trial boot (novatune)
          options root=/dev/sda1 ro console=tty0 transparent_hugepage=never iommu=pt panic=10 novatune.trial=9d16d4b3
        /boot/loader/entries/0123-older.conf: |
          title EL 9
          options root=/dev/sda1 ro console=tty0 iommu=pt
        /etc/kolla/nova-compute/nova.conf: |
          [DEFAULT]
          debug = False
        /etc/modprobe.d/README: ''
        /proc/cmdline: BOOT_IMAGE=/vmlinuz root=/dev/sda1 ro console=tty0 iommu=pt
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
        /sys/kernel/mm/transparent_hugepage/enabled: '[always]'
        /sys/module/kvm_intel/parameters/nested: "Y\n"
        /sys/module/kvm_intel/refcnt: "0\n"
        /var/lib/dpkg/status: "\n"
        /var/lib/novatune/boot-trial.json: |
          {"format": 1, "args": ["transparent_hugepage=never", "iommu=pt"], "fallback": ["iommu=pt"], "token": "9d16d4b3", "failed": false}
        /var/lib/novatune/kernel-args.json: |
          {"format": 1, "args": ["iommu=pt"], "replacing": null}
  then:
    impact: {deb1: reboot, el1: reboot}
    jobs:
      compute:
        deb1: {kernel_args: [transparent_hugepage=never, iommu=pt], surveyed_args: [transparent_hugepage=never, iommu=#1d33], node_memory_mb: {}, surveyed_empty: true}
        el1: {kernel_args: [transparent_hugepage=never, iommu=pt], surveyed_args: [transparent_hugepage=never, iommu=#1d33], node_memory_mb: {}, surveyed_empty: true}
      nova-scheduler: {}
    digests: {deb1: 01efdaaa, el1: 01efdaaa}
    tune:
      deb1: {trial: armed, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: true}}
      el1: {trial: armed, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: true}}
    tune_writes: {}
- moment: fell-back
  given:
    surveys:
      deb1:
        format: 1
        hostname: deb1
        processor: {family: x86, vendor: GenuineIntel, model: Example Xeon, can_virtualize: true}
        cpus: {online: 0-1, offline: '', smt_disabled: false, complete: true, cores: ['0', '1'], sockets: {'0': 0-1}, governors: {}}
        nodes: {'0': {cpus: 0-1, mem_kb: 16492000, hugepages: {'2048': 0}}}
        hugepage_sizes_kb: [2048]
        kernel: {release: 6.8.0-51-generic, nohz_full: true, rcu_nocbs: true, running_args: [], foreign_boot_args: [], own_boot_args: [iommu=#1d33], pending_topics: [],
          isolcpus_files: [], hugepage_sysctl_files: []}
        nesting: {running: true, own_option: null, foreign_options: []}
        deployed: {}
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
      el1:
        format: 1
        hostname: el1
        processor: {family: x86, vendor: GenuineIntel, model: Example Xeon, can_virtualize: true}
        cpus: {online: 0-1, offline: '', smt_disabled: false, complete: true, cores: ['0', '1'], sockets: {'0': 0-1}, governors: {}}
        nodes: {'0': {cpus: 0-1, mem_kb: 16492000, hugepages: {'2048': 0}}}
        hugepage_sizes_kb: [2048]
        kernel: {release: 6.8.0-51-generic, nohz_full: true, rcu_nocbs: true, running_args: [], foreign_boot_args: [], own_boot_args: [iommu=#1d33], pending_topics: [],
          isolcpus_files: [], hugepage_sysctl_files: []}
        nesting: {running: true, own_option: null, foreign_options: []}
        deployed: {}
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
    hosts:
      deb1:
        /boot/grub/grubenv: |
          novatune_trial=7c31ac18
          next_entry=
      el1:
        /boot/grub2/grubenv: |
          saved_entry=0123-5.14.0-503.el9.x86_64
          novatune_trial=9d16d4b3
          next_entry=
  then:
    impact: {deb1: reboot, el1: reboot}
    jobs:
      compute:
        deb1: {kernel_args: [transparent_hugepage=never, iommu=pt], surveyed_args: [iommu=#1d33], node_memory_mb: {}, surveyed_empty: true}
        el1: {kernel_args: [transparent_hugepage=never, iommu=pt], surveyed_args: [iommu=#1d33], node_memory_mb: {}, surveyed_empty: true}
      nova-scheduler: {}
    digests: {deb1: 01efdaaa, el1: 01efdaaa}
    tune:
      deb1: {trial: fell-back, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: true}}
      el1: {trial: fell-back, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: true}}
    tune_writes: {}
- moment: abandoned
  given:
    hosts:
      deb1:
        /boot/grub/custom.cfg: null
        /boot/grub/grubenv: "next_entry=\n"
        /var/lib/novatune/boot-trial.json: |
          {"format": 1, "args": ["transparent_hugepage=never", "iommu=pt"], "fallback": ["iommu=pt"], "token": null, "failed": true}
      el1:
        /boot/grub2/grubenv: |
          saved_entry=0123-5.14.0-503.el9.x86_64
          next_entry=
        /boot/loader/entries/0123-5.14.0-503.el9.x86_64~novatune.conf: null
        /var/lib/novatune/boot-trial.json: |
          {"format": 1, "args": ["transparent_hugepage=never", "iommu=pt"], "fallback": ["iommu=pt"], "token": null, "failed": true}
  then:
    impact: {deb1: reboot, el1: reboot}
    jobs:
      compute:
        deb1: {kernel_args: [transparent_hugepage=never, iommu=pt], surveyed_args: [iommu=#1d33], node_memory_mb: {}, surveyed_empty: true}
        el1: {kernel_args: [transparent_hugepage=never, iommu=pt], surveyed_args: [iommu=#1d33], node_memory_mb: {}, surveyed_empty: true}
      nova-scheduler: {}
    digests: {deb1: 01efdaaa, el1: 01efdaaa}
    tune:
      deb1: {trial: none, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: true}}
      el1: {trial: none, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: true}}
    tune_writes: {}
- moment: on-trial
  given:
    surveys:
      deb1:
        format: 1
        hostname: deb1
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
          own_boot_args: [transparent_hugepage=never, iommu=#1d33]
          pending_topics: []
          isolcpus_files: []
          hugepage_sysctl_files: []
        nesting: {running: true, own_option: null, foreign_options: []}
        deployed: {}
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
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
          own_boot_args: [transparent_hugepage=never, iommu=#1d33]
          pending_topics: []
          isolcpus_files: []
          hugepage_sysctl_files: []
        nesting: {running: true, own_option: null, foreign_options: []}
        deployed: {}
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
    hosts:
      deb1:
        /boot/grub/grubenv: |
          novatune_trial=b0cf0305
          next_entry=
        /proc/cmdline: BOOT_IMAGE=/vmlinuz root=/dev/sda1 ro quiet transparent_hugepage=never iommu=pt panic=10 novatune.trial=b0cf0305
        /sys/kernel/mm/transparent_hugepage/enabled: '[never]'
        /var/lib/novatune/boot-trial.json: |
          {"format": 1, "args": ["transparent_hugepage=never", "iommu=pt"], "fallback": ["iommu=pt"], "token": "b0cf0305", "failed": true}
        /boot/grub/custom.cfg: |
          ### BEGIN novatune trial ###
          if [ "${default}" = 'trial~novatune' ]; then
          set fallback=0
          menuentry 'Trial boot (novatune)' --id 'trial~novatune' {
          	linux /vmlinuz root=/dev/sda1 ro quiet $vt_handoff transparent_hugepage=never iommu=pt panic=10 novatune.trial=b0cf0305
          }
          fi
          ### END novatune trial ###
      el1:
        /boot/grub2/grubenv: |
          saved_entry=0123-5.14.0-503.el9.x86_64
          novatune_trial=11ba2aec
          next_entry=
        /proc/cmdline: BOOT_IMAGE=/vmlinuz root=/dev/sda1 ro console=tty0 transparent_hugepage=never iommu=pt panic=10 novatune.trial=11ba2aec
        /sys/kernel/mm/transparent_hugepage/enabled: '[never]'
        /var/lib/novatune/boot-trial.json: |
          {"format": 1, "args": ["transparent_hugepage=never", "iommu=pt"], "fallback": ["iommu=pt"], "token": "11ba2aec", "failed": true}
        /boot/loader/entries/0123-5.14.0-503.el9.x86_64~novatune.conf: |
          title Trial boot (novatune)
          options root=/dev/sda1 ro console=tty0 transparent_hugepage=never iommu=pt panic=10 novatune.trial=11ba2aec
  then:
    impact: {deb1: nothing, el1: nothing}
    jobs:
      compute:
        deb1: {kernel_args: [transparent_hugepage=never, iommu=pt], surveyed_args: [transparent_hugepage=never, iommu=#1d33], node_memory_mb: {}, surveyed_empty: true}
        el1: {kernel_args: [transparent_hugepage=never, iommu=pt], surveyed_args: [transparent_hugepage=never, iommu=#1d33], node_memory_mb: {}, surveyed_empty: true}
      nova-scheduler: {}
    digests: {deb1: 01efdaaa, el1: 01efdaaa}
    tune:
      deb1: {trial: on-trial, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: false}}
      el1: {trial: on-trial, nested_kvm: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: false}}
    tune_writes: {}
