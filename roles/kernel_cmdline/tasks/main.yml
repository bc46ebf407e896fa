---
- name: Plan
  ansible.builtin.import_role:
    name: novatune.compute.plan
    tasks_from: host_jobs

- name: Do the work
  ansible.builtin.import_tasks: apply.yml

# A later configure must know what the host will boot with.
- name: Survey what changed
  ansible.builtin.import_role:
    name: novatune.compute.survey
    rolespec_validate: false
  vars:
    __novatune_survey_wanted: "{{ novatune_kernel_cmdline_result is changed }}"
  when: not ansible_check_mode

- name: Stop the refused hosts
  ansible.builtin.import_role:
    name: novatune.compute.plan
    tasks_from: stop_refused
  vars:
    __novatune_refusals: "{{ __novatune_work.refusals }}"
