---
- name: Write the overlays of nova-compute
  novatune.compute.write_overlays:
    service: nova-compute
  run_once: true
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  register: __novatune_nova_compute
