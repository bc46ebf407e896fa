# Local storage in a cloud on Ceph: a mirror that tune makes, and a mount of the operator's.
- moment: new
  given:
    groups: {compute: [ssd1, own1], nova-scheduler: []}
    run: {now: '2026-01-01T00:10:00+00:00', configured_at: 0}
    settings: {ssd1: {novatune_ssd_devices: [/dev/sdb, /dev/sdc], novatune_ssd_wipe: [/dev/sdc], novatune_ssd_filesystem: ext4, novatune_ssd_raid_level: 1},
      own1: {novatune_local_storage: true, novatune_reserved_memory_mb: 2048}}
    variables: {ssd1: {nova_backend_ceph: 'yes'}, own1: {nova_backend_ceph: 'yes', ansible_user: operator}}
    repository:
      inventory/host_vars/own1.yml: |
        ---
        ansible_user: operator
    surveys:
      ssd1:
        format: 1
        hostname: ssd1
        processor: {family: x86, vendor: GenuineIntel, model: Example Xeon, can_virtualize: true}
        cpus: {online: 0-1, offline: '', smt_disabled: false, complete: true, cores: ['0', '1'], sockets: {'0': 0-1}, governors: {}}
        nodes: {'0': {cpus: 0-1, mem_kb: 16492000, hugepages: {'2048': 0}}}
        hugepage_sizes_kb: [2048]
        kernel: {release: 6.8.0-51-generic, nohz_full: true, rcu_nocbs: true, running_args: [], foreign_boot_args: [], own_boot_args: [], pending_topics: [],
          isolcpus_files: [], hugepage_sysctl_files: []}
        nesting: {running: true, own_option: null, foreign_options: []}
        deployed: {}
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: null, at_boot: false, used_by_nova: false, managed: false}
      own1:
        format: 1
        hostname: own1
        processor: {family: x86, vendor: GenuineIntel, model: Example Xeon, can_virtualize: true}
        cpus: {online: 0-1, offline: '', smt_disabled: false, complete: true, cores: ['0', '1'], sockets: {'0': 0-1}, governors: {}}
        nodes: {'0': {cpus: 0-1, mem_kb: 16492000, hugepages: {'2048': 0}}}
        hugepage_sizes_kb: [2048]
        kernel: {release: 6.8.0-51-generic, nohz_full: true, rcu_nocbs: true, running_args: [], foreign_boot_args: [], own_boot_args: [], pending_topics: [],
          isolcpus_files: [], hugepage_sysctl_files: []}
        nesting: {running: true, own_option: null, foreign_options: []}
        deployed: {}
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: xfs, at_boot: true, used_by_nova: false, managed: false}
    guests: {ssd1: {format: 1, read_at: '2026-01-01T00:00:00Z', gaps: [], guests: []}, own1: {format: 1, read_at: '2026-01-01T00:00:00Z', gaps: [], guests: []}}
    placement: {}
    hosts:
      ssd1:
        /boot/grub/grub.cfg: "if [ \"${next_entry}\" ] ; then\n  set default=\"${next_entry}\"\n  set next_entry=\n  save_env next_entry\nelse\n  set default=\"\
          0\"\nfi\nfunction load_video {\n  insmod all_video\n}\n### BEGIN /etc/grub.d/10_linux ###\nmenuentry 'Linux' --class os $menuentry_id_option 'linux-simple'\
          \ {\n\tlinux\t/vmlinuz root=/dev/sda1 ro  quiet $vt_handoff\n}\nsubmenu 'Advanced' $menuentry_id_option 'linux-advanced' {\n\tmenuentry 'Recovery'\
          \ {\n\t\tlinux /vmlinuz root=/dev/sda1 ro single \n\t}\n}\n### BEGIN /etc/grub.d/40_custom ###\n### BEGIN /etc/grub.d/41_custom ###\nsource $prefix/custom.cfg\n"
        /dev/sdb: ''
        /dev/sdc: ''
        /etc/default/grub: |
          GRUB_CMDLINE_LINUX_DEFAULT="quiet"
        /etc/fstab: "/dev/sda1 / ext4 defaults 0 1\n"
        /etc/kolla/nova-compute/nova.conf: |
          [DEFAULT]
          debug = False
        /etc/mdadm/mdadm.conf: ''
        /etc/modprobe.d/README: ''
        /proc/cmdline: BOOT_IMAGE=/vmlinuz root=/dev/sda1 ro quiet
        /proc/cpuinfo: "processor\t: 0\nvendor_id\t: GenuineIntel\nmodel name\t: Example Xeon\nflags\t\t: fpu vmx pdpe1gb\n\n"
        /proc/irq/default_smp_affinity: '3'
        /proc/meminfo: |
          MemTotal: 16492000 kB
          MemAvailable: 16777216 kB
        /proc/sys/kernel/hostname: "ssd1\n"
        /proc/sys/kernel/osrelease: "6.8.0-51-generic\n"
        /standins/capabilities.xml: <capabilities><host><topology><cells><cell id='0'><pages unit='KiB' size='4'>1000</pages><pages unit='KiB' size='2048'>0</pages><cpus><cpu
          id='0' siblings='0'/><cpu id='1' siblings='1'/></cpus></cell></cells></topology></host></capabilities>
        /standins/docker-nova-folder: /volume
        /standins/installed: "chattr docker grub-editenv grub-probe mdadm mkfs.ext4 modprobe sync systemctl update-grub wipefs\n"
        /sys/class/block/sdb/size: "2097152\n"
        /sys/class/block/sdc/size: "2097152\n"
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
        /volume/compute_id: "0b1f6c1e-0000-4000-8000-000000000001\n"
      own1:
        /boot/grub/grub.cfg: "if [ \"${next_entry}\" ] ; then\n  set default=\"${next_entry}\"\n  set next_entry=\n  save_env next_entry\nelse\n  set default=\"\
          0\"\nfi\nfunction load_video {\n  insmod all_video\n}\n### BEGIN /etc/grub.d/10_linux ###\nmenuentry 'Linux' --class os $menuentry_id_option 'linux-simple'\
          \ {\n\tlinux\t/vmlinuz root=/dev/sda1 ro  quiet $vt_handoff\n}\nsubmenu 'Advanced' $menuentry_id_option 'linux-advanced' {\n\tmenuentry 'Recovery'\
          \ {\n\t\tlinux /vmlinuz root=/dev/sda1 ro single \n\t}\n}\n### BEGIN /etc/grub.d/40_custom ###\n### BEGIN /etc/grub.d/41_custom ###\nsource $prefix/custom.cfg\n"
        /etc/default/grub: |
          GRUB_CMDLINE_LINUX_DEFAULT="quiet"
        /etc/fstab: "/dev/sdb /var/lib/nova xfs defaults 0 0\n"
        /etc/kolla/nova-compute/nova.conf: |
          [DEFAULT]
          debug = False
        /etc/modprobe.d/README: ''
        /proc/cmdline: BOOT_IMAGE=/vmlinuz root=/dev/sda1 ro quiet
        /proc/cpuinfo: "processor\t: 0\nvendor_id\t: GenuineIntel\nmodel name\t: Example Xeon\nflags\t\t: fpu vmx pdpe1gb\n\n"
        /proc/irq/default_smp_affinity: '3'
        /proc/meminfo: |
          MemTotal: 16492000 kB
          MemAvailable: 16777216 kB
        /proc/self/mountinfo: "31 1 8:16 / /var/lib/nova rw shared:7 - xfs /dev/sdb rw\n"
        /proc/sys/kernel/hostname: "own1\n"
        /proc/sys/kernel/osrelease: "6.8.0-51-generic\n"
        /standins/capabilities.xml: <capabilities><host><topology><cells><cell id='0'><pages unit='KiB' size='4'>1000</pages><pages unit='KiB' size='2048'>0</pages><cpus><cpu
          id='0' siblings='0'/><cpu id='1' siblings='1'/></cpus></cell></cells></topology></host></capabilities>
        /standins/docker-nova-folder: /volume
        /standins/installed: "docker grub-editenv grub-probe modprobe sync systemctl update-grub\n"
        /sys/dev/block/8:16: ''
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
        /volume/compute_id: "0b1f6c1e-0000-4000-8000-000000000001\n"
  then:
    impact: {own1: restart, ssd1: restart}
    jobs:
      compute:
        ssd1: {storage: {state: present, devices: [/dev/sdb, /dev/sdc], wipe: [/dev/sdc], filesystem: ext4, raid_level: 1}, kernel_args: [], surveyed_args: [],
          node_memory_mb: {}, surveyed_empty: true}
        own1: {storage: {state: present}, kernel_args: [], surveyed_args: [], node_memory_mb: {}, surveyed_empty: true}
      nova-scheduler: {}
    digests: {own1: b6754cdf, ssd1: fe5b9258}
    writes:
      - overlays/nova/own1/nova-compute.conf: |
          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          [DEFAULT]
          reserved_host_memory_mb = 2048
          # END novatune.compute
- moment: tuned
  given:
    run: {configured_at: 1000000001}
    surveys:
      ssd1:
        format: 1
        hostname: ssd1
        processor: {family: x86, vendor: GenuineIntel, model: Example Xeon, can_virtualize: true}
        cpus: {online: 0-1, offline: '', smt_disabled: false, complete: true, cores: ['0', '1'], sockets: {'0': 0-1}, governors: {}}
        nodes: {'0': {cpus: 0-1, mem_kb: 16492000, hugepages: {'2048': 0}}}
        hugepage_sizes_kb: [2048]
        kernel: {release: 6.8.0-51-generic, nohz_full: true, rcu_nocbs: true, running_args: [], foreign_boot_args: [], own_boot_args: [], pending_topics: [],
          isolcpus_files: [], hugepage_sysctl_files: []}
        nesting: {running: true, own_option: null, foreign_options: []}
        deployed: {}
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: ext4, at_boot: true, used_by_nova: false, managed: true}
      own1:
        format: 1
        hostname: own1
        processor: {family: x86, vendor: GenuineIntel, model: Example Xeon, can_virtualize: true}
        cpus: {online: 0-1, offline: '', smt_disabled: false, complete: true, cores: ['0', '1'], sockets: {'0': 0-1}, governors: {}}
        nodes: {'0': {cpus: 0-1, mem_kb: 16492000, hugepages: {'2048': 0}}}
        hugepage_sizes_kb: [2048]
        kernel: {release: 6.8.0-51-generic, nohz_full: true, rcu_nocbs: true, running_args: [], foreign_boot_args: [], own_boot_args: [], pending_topics: [],
          isolcpus_files: [], hugepage_sysctl_files: []}
        nesting: {running: true, own_option: null, foreign_options: []}
        deployed: {}
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: xfs, at_boot: true, used_by_nova: false, managed: true}
    hosts:
      ssd1:
        /dev/sdb: |
          {"signatures": [{"type": "linux_raid_member", "uuid": "9604fcee-7c1a-4401-ada7-2627dbfbf007"}]}
        /dev/sdc: |
          {"signatures": [{"type": "linux_raid_member", "uuid": "9604fcee-7c1a-4401-ada7-2627dbfbf007"}]}
        /etc/fstab: |
          /dev/sda1 / ext4 defaults 0 1
          UUID=33b48127-5c96-4413-a12b-b656e704f58f /var/lib/nova ext4 noatime,nofail,x-novatune 0 2
        /dev/md127: |
          {"signatures": [{"type": "ext4", "uuid": "33b48127-5c96-4413-a12b-b656e704f58f"}]}
        /etc/mdadm/mdadm.conf.d/novatune.conf: "ARRAY /dev/md/nova-9604fcee UUID=9604fcee-7c1a-4401-ada7-2627dbfbf007\n"
        /etc/systemd/system/kolla-nova_compute-container.service.d/novatune.conf: |
          # Written by novatune.compute.
          [Unit]
          RequiresMountsFor=/var/lib/nova
          AssertPathIsMountPoint=/var/lib/nova
        /etc/systemd/system/kolla-nova_libvirt-container.service.d/novatune.conf: |
          # Written by novatune.compute.
          [Unit]
          RequiresMountsFor=/var/lib/nova
          AssertPathIsMountPoint=/var/lib/nova
        /etc/systemd/system/kolla-nova_ssh-container.service.d/novatune.conf: |
          # Written by novatune.compute.
          [Unit]
          RequiresMountsFor=/var/lib/nova
          AssertPathIsMountPoint=/var/lib/nova
        /proc/self/mountinfo: "31 1 9:127 / /var/lib/nova rw shared:7 - ext4 /dev/md127 rw\n"
        /sys/class/block/md127/md/array_state: "clean\n"
        /sys/class/block/md127/md/degraded: "0\n"
        /sys/class/block/md127/md/sync_action: "idle\n"
        /sys/class/block/md127/slaves/sdb: ''
        /sys/class/block/md127/slaves/sdc: ''
        /sys/class/block/sdb/holders/md127: ''
        /sys/class/block/sdc/holders/md127: ''
        /sys/dev/block/9:127: {link: ../../class/block/md127}
        /var/lib/nova/compute_id: "0b1f6c1e-0000-4000-8000-000000000001\n"
        /var/lib/novatune/local-ssd.json: |
          {
            "stage": "ready",
            "uuid": "33b48127-5c96-4413-a12b-b656e704f58f",
            "array_uuid": "9604fcee-7c1a-4401-ada7-2627dbfbf007",
            "filesystem": "ext4",
            "raid_level": 1
          }
      own1:
        /etc/systemd/system/kolla-nova_compute-container.service.d/novatune.conf: |
          # Written by novatune.compute.
          [Unit]
          RequiresMountsFor=/var/lib/nova
          AssertPathIsMountPoint=/var/lib/nova
        /etc/systemd/system/kolla-nova_libvirt-container.service.d/novatune.conf: |
          # Written by novatune.compute.
          [Unit]
          RequiresMountsFor=/var/lib/nova
          AssertPathIsMountPoint=/var/lib/nova
        /etc/systemd/system/kolla-nova_ssh-container.service.d/novatune.conf: |
          # Written by novatune.compute.
          [Unit]
          RequiresMountsFor=/var/lib/nova
          AssertPathIsMountPoint=/var/lib/nova
        /var/lib/nova/compute_id: "0b1f6c1e-0000-4000-8000-000000000001\n"
  then:
    plan.json:
      format: 1
      hosts:
        own1:
          status: ok
          findings:
            - severity: warning
              code: reserved-memory-too-small
              message: 'own1: The reserve of 2048 MiB (novatune_reserved_memory_mb) is too little for a full host, whose guests risk being killed for lack
                of memory: 4096 for the system + 0 OSDs x 5120 + 2 guests of 4096 MiB x 512 overhead = 5120 MiB. Set novatune_reserved_memory_mb to auto,
                or novatune_typical_guest_memory_mb if the guests here are larger.'
              effect: out of memory
          kernel_args: []
          nested: null
          local_storage: true
          kolla_variables:
            nova_instance_datadir_volume: /var/lib/nova
            nova_backend: '{{ ''rbd'' if nova_backend_ceph | bool or (glance_backend_ceph | bool and cinder_backend_ceph | bool and (node_custom_config
              ~ ''/nova/'' ~ (ceph_cluster | default(''ceph'')) ~ ''.conf'') is file and (node_custom_config ~ ''/nova/'' ~ (ceph_cluster | default(''ceph''))
              ~ ''.client.'' ~ ceph_nova_user ~ ''.keyring'') is file) else ''default'' }}'
          cpus: null
          memory: {total_mb: 15360, reserved_mb: 2048, ordinary_mb: 15360}
          hugepages: []
          nova_options:
            DEFAULT: {reserved_host_memory_mb: ['2048']}
            libvirt: {images_type: [raw]}
            glance:
              enable_rbd_download: ['{{ ''true'' if glance_backend_ceph | bool and nova_backend == ''rbd'' else ''false'' }}']
              rbd_user: ['{{ ceph_nova_user }}']
              rbd_pool: ['{{ ceph_glance_pool_name }}']
              rbd_ceph_conf: ['/etc/ceph/{{ (ceph_cluster | default(''ceph'')) }}.conf']
          arithmetic: ['memory: 15360 = 15360 MiB, each node rounded down', 'host''s need: 4096 for the system + 0 OSDs x 5120 + 2 guests of 4096 MiB x
              512 overhead = 5120 MiB', 'memory reserve: 2048 MiB, from novatune_reserved_memory_mb']
          effective: [{section: DEFAULT, key: reserved_host_memory_mb, value: '2048', file: nova/own1/nova-compute.conf, line: 3}, {section: libvirt, key: images_type,
              value: raw, file: nova/own1/nova-compute.conf, line: 10}]
          impact:
            takes: restart
            changes: [{name: reserved_host_memory_mb, before: '512', after: '2048'}, {name: local storage, before: 'off', after: 'on'}]
            before: {vcpu: 2, pcpu: 0, ordinary_mb: 15593, hugepages_mb: 0}
            after: {vcpu: 2, pcpu: 0, ordinary_mb: 14057, hugepages_mb: 0}
          guests: {names: [], complete: true}
        ssd1:
          status: ok
          findings:
            - {severity: warning, code: ssd-wipe-left, message: 'ssd1: The file system exists, and novatune_ssd_wipe would let a run erase it once the host
                is installed anew. Unset it.', effect: null}
            - severity: warning
              code: reserved-memory-too-small
              message: 'ssd1: The reserve of 512 MiB (Nova''s default) is too little for a full host, whose guests risk being killed for lack of memory:
                4096 for the system + 0 OSDs x 5120 + 2 guests of 4096 MiB x 512 overhead = 5120 MiB. Set novatune_reserved_memory_mb to auto, or novatune_typical_guest_memory_mb
                if the guests here are larger.'
              effect: out of memory
          kernel_args: []
          nested: null
          local_storage: true
          kolla_variables:
            nova_instance_datadir_volume: /var/lib/nova
            nova_backend: '{{ ''rbd'' if nova_backend_ceph | bool or (glance_backend_ceph | bool and cinder_backend_ceph | bool and (node_custom_config
              ~ ''/nova/'' ~ (ceph_cluster | default(''ceph'')) ~ ''.conf'') is file and (node_custom_config ~ ''/nova/'' ~ (ceph_cluster | default(''ceph''))
              ~ ''.client.'' ~ ceph_nova_user ~ ''.keyring'') is file) else ''default'' }}'
          cpus: null
          memory: null
          hugepages: []
          nova_options:
            libvirt: {images_type: [raw]}
            glance:
              enable_rbd_download: ['{{ ''true'' if glance_backend_ceph | bool and nova_backend == ''rbd'' else ''false'' }}']
              rbd_user: ['{{ ceph_nova_user }}']
              rbd_pool: ['{{ ceph_glance_pool_name }}']
              rbd_ceph_conf: ['/etc/ceph/{{ (ceph_cluster | default(''ceph'')) }}.conf']
          arithmetic: []
          effective: [{section: libvirt, key: images_type, value: raw, file: nova/ssd1/nova-compute.conf, line: 8}]
          impact: {takes: restart, changes: [{name: local storage, before: 'off', after: 'on'}], before: {vcpu: 2, pcpu: 0, ordinary_mb: 15593, hugepages_mb: 0},
            after: {vcpu: 2, pcpu: 0, ordinary_mb: 15593, hugepages_mb: 0}}
          guests: {names: [], complete: true}
      flavors: []
      scheduler: {status: ok, added_filters: [], external_version: null}
      findings: []
    impact: {own1: restart, ssd1: restart}
    jobs:
      compute:
        ssd1: {storage: {state: present, devices: [/dev/sdb, /dev/sdc], wipe: [/dev/sdc], filesystem: ext4, raid_level: 1}, kernel_args: [], surveyed_args: [],
          node_memory_mb: {}, surveyed_empty: true}
        own1: {storage: {state: present}, kernel_args: [], surveyed_args: [], node_memory_mb: {}, surveyed_empty: true}
      nova-scheduler: {}
    digests: {own1: c454d2f0, ssd1: f9eaaa3f}
    tune:
      ssd1: {trial: none, nested_kvm: {changed: false, pending: false}, local_ssd: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: false}}
      own1: {trial: none, nested_kvm: {changed: false, pending: false}, local_ssd: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: false}}
    tune_writes: {}
    writes:
      - inventory/host_vars/ssd1.yml: |
          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          nova_instance_datadir_volume: "/var/lib/nova"
          nova_backend: "{{ 'rbd' if nova_backend_ceph | bool or (glance_backend_ceph | bool and cinder_backend_ceph | bool and (node_custom_config ~ '/nova/' ~ (ceph_cluster | default('ceph')) ~ '.conf') is file and (node_custom_config ~ '/nova/' ~ (ceph_cluster | default('ceph')) ~ '.client.' ~ ceph_nova_user ~ '.keyring') is file) else 'default' }}"
          # END novatune.compute
        inventory/host_vars/own1.yml: |
          ---
          ansible_user: operator

          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          nova_instance_datadir_volume: "/var/lib/nova"
          nova_backend: "{{ 'rbd' if nova_backend_ceph | bool or (glance_backend_ceph | bool and cinder_backend_ceph | bool and (node_custom_config ~ '/nova/' ~ (ceph_cluster | default('ceph')) ~ '.conf') is file and (node_custom_config ~ '/nova/' ~ (ceph_cluster | default('ceph')) ~ '.client.' ~ ceph_nova_user ~ '.keyring') is file) else 'default' }}"
          # END novatune.compute
      - overlays/nova/ssd1/nova-compute.conf: |
          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          [glance]
          enable_rbd_download = {{ 'true' if glance_backend_ceph | bool and nova_backend == 'rbd' else 'false' }}
          rbd_user = {{ ceph_nova_user }}
          rbd_pool = {{ ceph_glance_pool_name }}
          rbd_ceph_conf = /etc/ceph/{{ (ceph_cluster | default('ceph')) }}.conf
          [libvirt]
          images_type = raw
          # END novatune.compute
        overlays/nova/own1/nova-compute.conf: |
          # BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost
          [DEFAULT]
          reserved_host_memory_mb = 2048
          [glance]
          enable_rbd_download = {{ 'true' if glance_backend_ceph | bool and nova_backend == 'rbd' else 'false' }}
          rbd_user = {{ ceph_nova_user }}
          rbd_pool = {{ ceph_glance_pool_name }}
          rbd_ceph_conf = /etc/ceph/{{ (ceph_cluster | default('ceph')) }}.conf
          [libvirt]
          images_type = raw
          # END novatune.compute
- moment: finished
  given:
    run: {configured_at: 0}
    variables:
      ssd1:
        nova_backend_ceph: 'yes'
        nova_instance_datadir_volume: /var/lib/nova
        nova_backend: '{{ ''rbd'' if nova_backend_ceph | bool or (glance_backend_ceph | bool and cinder_backend_ceph | bool and (node_custom_config ~ ''/nova/''
          ~ (ceph_cluster | default(''ceph'')) ~ ''.conf'') is file and (node_custom_config ~ ''/nova/'' ~ (ceph_cluster | default(''ceph'')) ~ ''.client.''
          ~ ceph_nova_user ~ ''.keyring'') is file) else ''default'' }}'
      own1:
        nova_backend_ceph: 'yes'
        ansible_user: operator
        nova_instance_datadir_volume: /var/lib/nova
        nova_backend: '{{ ''rbd'' if nova_backend_ceph | bool or (glance_backend_ceph | bool and cinder_backend_ceph | bool and (node_custom_config ~ ''/nova/''
          ~ (ceph_cluster | default(''ceph'')) ~ ''.conf'') is file and (node_custom_config ~ ''/nova/'' ~ (ceph_cluster | default(''ceph'')) ~ ''.client.''
          ~ ceph_nova_user ~ ''.keyring'') is file) else ''default'' }}'
    surveys:
      ssd1:
        format: 1
        hostname: ssd1
        processor: {family: x86, vendor: GenuineIntel, model: Example Xeon, can_virtualize: true}
        cpus: {online: 0-1, offline: '', smt_disabled: false, complete: true, cores: ['0', '1'], sockets: {'0': 0-1}, governors: {}}
        nodes: {'0': {cpus: 0-1, mem_kb: 16492000, hugepages: {'2048': 0}}}
        hugepage_sizes_kb: [2048]
        kernel: {release: 6.8.0-51-generic, nohz_full: true, rcu_nocbs: true, running_args: [], foreign_boot_args: [], own_boot_args: [], pending_topics: [],
          isolcpus_files: [], hugepage_sysctl_files: []}
        nesting: {running: true, own_option: null, foreign_options: []}
        deployed: {libvirt: {images_type: [raw]}}
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: ext4, at_boot: true, used_by_nova: true, managed: true}
      own1:
        format: 1
        hostname: own1
        processor: {family: x86, vendor: GenuineIntel, model: Example Xeon, can_virtualize: true}
        cpus: {online: 0-1, offline: '', smt_disabled: false, complete: true, cores: ['0', '1'], sockets: {'0': 0-1}, governors: {}}
        nodes: {'0': {cpus: 0-1, mem_kb: 16492000, hugepages: {'2048': 0}}}
        hugepage_sizes_kb: [2048]
        kernel: {release: 6.8.0-51-generic, nohz_full: true, rcu_nocbs: true, running_args: [], foreign_boot_args: [], own_boot_args: [], pending_topics: [],
          isolcpus_files: [], hugepage_sysctl_files: []}
        nesting: {running: true, own_option: null, foreign_options: []}
        deployed: {DEFAULT: {reserved_host_memory_mb: ['2048']}, libvirt: {images_type: [raw]}}
        ceph_osds: 0
        scheduler_code: []
        storage: {filesystem: xfs, at_boot: true, used_by_nova: true, managed: true}
    placement: {own1: {inventories: {VCPU: {total: 2, reserved: 0}, MEMORY_MB: {total: 16105, reserved: 2048}}}, ssd1: {inventories: {VCPU: {total: 2, reserved: 0},
          MEMORY_MB: {total: 16105, reserved: 512}}}}
    hosts:
      ssd1:
        /etc/kolla/nova-compute/nova.conf: "[DEFAULT]\ndebug = False\n\n\n# BEGIN novatune.compute: written from the novatune_* variables, so edits here\
          \ are lost\n[glance]\nenable_rbd_download = false\nrbd_user = \nrbd_pool = \nrbd_ceph_conf = /etc/ceph/ceph.conf\n[libvirt]\nimages_type = raw\n\
          # END novatune.compute"
        /standins/docker-nova-folder: /var/lib/nova
        /var/lib/nova/instances/compute_nodes: "{}\n"
      own1:
        /etc/kolla/nova-compute/nova.conf: "[DEFAULT]\ndebug = False\n\n\n# BEGIN novatune.compute: written from the novatune_* variables, so edits here\
          \ are lost\n[DEFAULT]\nreserved_host_memory_mb = 2048\n[glance]\nenable_rbd_download = false\nrbd_user = \nrbd_pool = \nrbd_ceph_conf = /etc/ceph/ceph.conf\n\
          [libvirt]\nimages_type = raw\n# END novatune.compute"
        /standins/docker-nova-folder: /var/lib/nova
        /var/lib/nova/instances/compute_nodes: "{}\n"
  then:
    finished: true
    impact: {own1: nothing, ssd1: nothing}
    jobs:
      compute:
        ssd1: {storage: {state: present, devices: [/dev/sdb, /dev/sdc], wipe: [/dev/sdc], filesystem: ext4, raid_level: 1}, kernel_args: [], surveyed_args: [],
          node_memory_mb: {}, surveyed_empty: true}
        own1: {storage: {state: present}, kernel_args: [], surveyed_args: [], node_memory_mb: {}, surveyed_empty: true}
      nova-scheduler: {}
    digests: {own1: c454d2f0, ssd1: f9eaaa3f}
    verify.json:
      format: 1
      status: in-sync
      skipped: []
      hosts:
        own1:
          status: in-sync
          checks:
            - {name: memory, status: in-sync, planned: at least 15360 MiB on node 0; 2048 MiB outside hugepages, live: 16105 MiB on node 0; 16105 MiB outside
                hugepages, remedy: ''}
            - {name: available-memory, status: in-sync, planned: at least 204 MiB, live: 16384 MiB, remedy: ''}
            - {name: mount, status: in-sync, planned: '/var/lib/nova is mounted now and at boot, and Nova needs it to start', live: xfs is mounted, remedy: ''}
            - {name: nova-volume, status: in-sync, planned: /var/lib/nova, live: /var/lib/nova, remedy: ''}
            - {name: nova-conf, status: in-sync, planned: reserved_host_memory_mb = 2048; images_type = raw, live: reserved_host_memory_mb = 2048; images_type
                = raw, remedy: ''}
            - {name: placement, status: in-sync, planned: '2 VCPU, 0 PCPU, 2048 MiB reserved', live: '2 VCPU, 0 PCPU, 2048 MiB reserved', remedy: ''}
        ssd1:
          status: in-sync
          checks:
            - {name: mount, status: in-sync, planned: '/var/lib/nova is mounted now and at boot, and Nova needs it to start', live: ext4 is mounted, remedy: ''}
            - {name: raid, status: in-sync, planned: no disk is missing, live: md127 is clean, remedy: ''}
            - {name: nova-volume, status: in-sync, planned: /var/lib/nova, live: /var/lib/nova, remedy: ''}
            - {name: nova-conf, status: in-sync, planned: images_type = raw, live: images_type = raw, remedy: ''}
            - {name: placement, status: in-sync, planned: '2 VCPU, 0 PCPU, 512 MiB reserved', live: '2 VCPU, 0 PCPU, 512 MiB reserved', remedy: ''}
    tune:
      ssd1: {trial: none, nested_kvm: {changed: false, pending: false}, local_ssd: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: false}}
      own1: {trial: none, nested_kvm: {changed: false, pending: false}, local_ssd: {changed: false, pending: false}, kernel_cmdline: {changed: false, pending: false}}
    tune_writes: {}
    writes: []
- moment: withdrawn
  given:
    settings: {ssd1: {}, own1: {}}
  then:
    impact: {own1: restart, ssd1: restart}
    jobs:
      compute: {ssd1: {storage: {state: leaving}, kernel_args: [], surveyed_args: [], node_memory_mb: {}, surveyed_empty: true}, own1: {storage: {state: leaving},
          kernel_args: [], surveyed_args: [], node_memory_mb: {}, surveyed_empty: true}}
      nova-scheduler: {}
    digests: {own1: 9ac3f754, ssd1: 9ac3f754}
    tune:
      ssd1: {trial: none, nested_kvm: {changed: false, pending: false}, local_ssd: {changed: false, pending: true}, kernel_cmdline: {changed: false, pending: false}}
      own1: {trial: none, nested_kvm: {changed: false, pending: false}, local_ssd: {changed: false, pending: true}, kernel_cmdline: {changed: false, pending: false}}
    tune_writes: {}
    writes:
      - {overlays/nova/ssd1/nova-compute.conf: null, overlays/nova/own1/nova-compute.conf: null}
      - inventory/host_vars/ssd1.yml: null
        inventory/host_vars/own1.yml: |
          ---
          ansible_user: operator
