---
# A cloud with no hot host costs one action, and no connection to a compute host.
- name: Read the load
  novatune.compute.rebalance:
    step: look
  run_once: true
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  register: __novatune_load

- name: Survey the hosts that the moves may concern
  ansible.builtin.import_role:
    name: novatune.compute.rollout
    tasks_from: look
  run_once: true
  vars:
    __novatune_others: "{{ __novatune_load.survey }}"

- name: Move guests
  novatune.compute.rebalance:
    step: move
  run_once: true
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  when: not __novatune_load.done
  register: __novatune_moved

# The plan goes by the guests of the last survey.
- name: Survey the hosts whose guests have changed
  ansible.builtin.import_role:
    name: novatune.compute.rollout
    tasks_from: look
  run_once: true
  vars:
    __novatune_others: "{{ __novatune_moved.survey | default([]) }}"
