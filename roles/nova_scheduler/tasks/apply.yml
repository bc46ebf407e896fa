---
- name: Write the overlays of nova-scheduler
  novatune.compute.write_overlays:
    service: nova-scheduler
  run_once: true
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  register: __novatune_nova_scheduler
