---
- name: Do the work
  ansible.builtin.import_tasks: apply.yml

- name: Stop the refused hosts
  ansible.builtin.import_tasks: stop_refused.yml
  vars:
    __novatune_refusals: "{{ __novatune_plan.refusals }}"
