---
- name: Plan the aggregates, flavors and images
  novatune.compute.flavor_work:
  run_once: true
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  register: __novatune_flavor_work

- name: Change the aggregates, flavors and images
  novatune.compute.apply_flavors:
    wanted: "{{ __novatune_flavor_work.wanted }}"
  run_once: true
  delegate_to: localhost
  become: false
  register: __novatune_flavors
