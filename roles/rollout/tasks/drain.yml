---
- name: Move the guests away
  novatune.compute.rollout_host:
    step: drain
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  # Two drains would count on the same free memory.
  throttle: 1
  register: __novatune_drained

- name: Look where they went, and where the others may go
  ansible.builtin.import_tasks: look.yml
  vars:
    __novatune_others: "{{ __novatune_drained.survey }}"

- name: Compare their CPU sets with those hosts'
  novatune.compute.rollout_host:
    step: compare
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  when: __novatune_drained.floaters | length > 0

- name: Go on
  ansible.builtin.include_tasks: drain.yml
  when: not __novatune_drained.done
