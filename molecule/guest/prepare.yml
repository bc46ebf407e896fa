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
        cat > /usr/local/bin/docker <<'END'
        #!/bin/sh
        echo "$*" >> /var/log/docker-calls
        for name; do :; done
        case "$1 $name" in
          "volume nova_compute" | "volume nova_libvirt_qemu") echo "/srv/$name" ;;
          *" nova_libvirt") echo true ;;
          *) echo "No such object: $name" >&2; exit 1 ;;
        esac
        END
        chmod +x /usr/local/bin/docker
        echo 'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX `echo swapaccount=1`"' > /etc/default/grub.d/ansible.cfg
      changed_when: true

    - name: Leave a signature on one disk, and play a host on which Kolla has deployed Nova
      ansible.builtin.raw: |
        set -e
        mkswap /dev/disk/by-id/nvme-QEMU_NVMe_Ctrl_ssd1
        mkdir -p /srv/nova_compute/instances /srv/nova_libvirt_qemu
        echo 0b1f6c1e-0000-4000-8000-000000000001 > /srv/nova_compute/compute_id
        cd /etc/systemd/system
        service='[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=%s\n'
        printf "$service" /bin/true > docker.service
        printf "[Unit]\nAfter=docker.service\nWants=docker.service\n$service" \
          '/bin/touch /var/lib/nova/started' > kolla-nova_compute-container.service
        # Like the unit of Ubuntu with KSM switched off, and late enough to beat one that does not wait.
        printf "$service" '/bin/sh -c "sleep 3; echo 0 > /sys/kernel/mm/ksm/run"' > qemu-kvm.service
        ln -s ../qemu-kvm.service multi-user.target.wants/
        ln -s ../kolla-nova_compute-container.service multi-user.target.wants/
      changed_when: true
