---
- name: Plan
  ansible.builtin.import_role:
    name: novatune.compute.plan
    tasks_from: host_jobs

- name: Do the work
  ansible.builtin.import_tasks: apply.yml

# Only a survey that shows our unit lets a later run take it away.
- name: Survey what changed
  ansible.builtin.import_role:
    name: novatune.compute.survey
    rolespec_validate: false
  vars:
    __novatune_survey_wanted: "{{ novatune_ksm_result is changed }}"
  when: not ansible_check_mode

- name: Stop the refused hosts
  ansible.builtin.import_role:
    name: novatune.compute.plan
    tasks_from: stop_refused
  vars:
    __novatune_refusals: "{{ __novatune_work.refusals }}"
