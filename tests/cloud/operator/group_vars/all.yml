---
ansible_user: root
ansible_python_interpreter: /usr/bin/python3
novatune_config_dir: "{{ inventory_dir }}/overlays"
novatune_state_dir: "{{ inventory_dir }}/state"
novatune_cloud: admin
novatune_allow_reboot: true
# Each compute host has an OSD and a monitor.
novatune_rollout_allow_ceph: true
novatune_rollout_ceph_timeout: 10m
