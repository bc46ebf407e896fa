---
- name: Plan the work on each host
  novatune.compute.host_jobs:
  run_once: true
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  register: __novatune_work
