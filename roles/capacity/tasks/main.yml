---
- name: Size the aggregates
  novatune.compute.capacity:
  run_once: true
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
