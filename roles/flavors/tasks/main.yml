---
- name: Do the work
  ansible.builtin.import_tasks: apply.yml

- name: Stop the refused hosts
  ansible.builtin.import_role:
    name: novatune.compute.plan
    tasks_from: stop_refused
  vars:
    __novatune_refusals: >-
      {{ __novatune_flavors_saved.refusals | combine(__novatune_flavors.refusals, __novatune_flavor_work.refusals) }}
