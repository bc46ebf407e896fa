---
- name: Write the rules for Prometheus
  novatune.compute.write_overlays:
    service: prometheus
  run_once: true
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  register: __novatune_prometheus_rules
