---
- name: Prepare
  hosts: compute
  gather_facts: false
  tasks:
    # kvm_amd nests by default, which would prove nothing. No container engine runs in the guest,
    # so a script stands in for docker and notes its calls. One raw task spares three slow modules.
    - name: Switch nesting off, and add another writer of GRUB's defaults
      ansible.builtin.raw: |
        set -e
        echo 'options kvm-amd nested=0' > /etc/modprobe.d/kvm.conf
        modprobe -r kvm_amd
        modprobe kvm_amd
        grep -qx 0 /sys/module/kvm_amd/parameters/nested
        printf '#!/bin/sh\necho "$*" >> /var/log/docker-calls\necho true\n' > /usr/local/bin/docker
        chmod +x /usr/local/bin/docker
        echo 'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX `echo swapaccount=1`"' > /etc/default/grub.d/ansible.cfg
      changed_when: true
