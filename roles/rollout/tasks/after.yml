---
- name: Make the new kernel arguments the default
  novatune.compute.boot_trial:
    state: accepted
  become: true

- name: Wait for Ceph, run the hook, and enable the host
  novatune.compute.rollout_host:
    step: after
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
