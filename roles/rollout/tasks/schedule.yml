---
- name: Ask for consent
  novatune.compute.rollout_fleet:
    step: consent
    alone: "{{ __novatune_alone | default(false) }}"
  run_once: true
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false

- name: Survey
  ansible.builtin.import_role:
    name: novatune.compute.survey
    rolespec_validate: false

- name: Ask whether a boot can be a trial
  novatune.compute.boot_trial:
    state: probe
  become: true
  when: novatune_sysroot | default('/', true) == '/'
  register: __novatune_trial

- name: Schedule the hosts
  novatune.compute.rollout_fleet:
    step: schedule
    alone: "{{ __novatune_alone | default(false) }}"
  run_once: true
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  register: __novatune_schedule
