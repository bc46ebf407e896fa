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

- name: Save what the flavors need of the scheduler's filters
  novatune.compute.save_flavors:
    census: "{{ __novatune_flavors.census }}"
  run_once: true
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  register: __novatune_flavors_saved
