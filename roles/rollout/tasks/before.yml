---
- name: Run the hook before the host
  novatune.compute.rollout_host:
    step: before
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
