---
- name: Plan
  novatune.compute.plan:
  run_once: true
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  register: __novatune_plan
