---
- name: Move the guests away
  novatune.compute.rollout_host:
    step: drain
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  # Two drains would count on the same free memory.
  throttle: 1
  register: __novatune_drained

- name: List the guests where they went
  novatune.compute.host_survey:
    sysroot: "{{ hostvars[item].novatune_sysroot | default('/', true) }}"
  loop: "{{ __novatune_drained.floaters | list }}"
  delegate_to: "{{ item }}"
  become: true
  failed_when: false
  ignore_unreachable: true
  register: __novatune_destinations

- name: Compare their CPU sets with those hosts'
  novatune.compute.rollout_host:
    step: compare
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  when: __novatune_drained.floaters | length > 0
