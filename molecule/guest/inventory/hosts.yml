---
all:
  vars:
    run_dir: "{{ inventory_dir }}/../../../.cache/guest/run"
    novatune_config_dir: "{{ run_dir }}/config"
    novatune_inventory_dir: "{{ run_dir }}/inventory"
    # The guest has no containers, and no cloud around it.
    novatune_verify_skip: [libvirt, nova-volume, nova-conf, placement, scheduler-filters, api-aliases]
    # So that side_effect.yml goes on to the reboot.
    novatune_verify_fail_on: [drifted, waiting-for-deploy, unknown]
compute:
  hosts:
    guest:
      ansible_ssh_args: -F "{{ run_dir }}/ssh_config"
      ansible_user: root
      ansible_timeout: 60
      ansible_python_interpreter: /usr/bin/python3
      ansible_remote_tmp: /tmp/ansible
      novatune_nested: true
      novatune_ksm: true
      novatune_reserved_memory_mb: 1024
      novatune_reserved_cpus: 1
      novatune_dedicated_percent: 50
      novatune_isolate_cpus: true
      novatune_transparent_hugepages: never
      novatune_kernel_args: [nosoftlockup]
      novatune_pci_devices: [{name: spare, id: "1b36:0005"}]
      novatune_ssd_devices:
        - /dev/disk/by-id/nvme-QEMU_NVMe_Ctrl_ssd0
        - /dev/disk/by-id/nvme-QEMU_NVMe_Ctrl_ssd1
      novatune_ssd_wipe: [/dev/disk/by-id/nvme-QEMU_NVMe_Ctrl_ssd1]
      novatune_hugepages:
        # As many as the planner allows on these nodes, so the kernel tests that limit.
        - {size: 1G, pages: {0: 1, 1: 3}, host_pages: {1: 1}}
        - {size: 2M, pages: {1: 32}}
nova-scheduler:
  hosts:
    guest:
