---
- name: Verify
  ansible.builtin.import_tasks: final.yml

- name: Stop the hosts that fail
  ansible.builtin.import_role:
    name: novatune.compute.plan
    tasks_from: stop_refused
  vars:
    __novatune_refusals: "{{ __novatune_verify_refusals }}"
