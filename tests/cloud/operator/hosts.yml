---
compute:
  hosts:
    cmp1: {ansible_host: 198.51.100.11, nova_backend_ceph: true}
    cmp2: {ansible_host: 198.51.100.12, nova_backend_ceph: true}
    cmp3: {ansible_host: 198.51.100.13}
nova-scheduler:
  hosts:
    ctl1: {ansible_host: 198.51.100.10}
