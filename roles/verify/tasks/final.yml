---
- name: Do the work
  ansible.builtin.import_tasks: apply.yml
  vars:
    __novatune_verify_final: true

# Each host would otherwise go through the whole result for its one entry.
- name: Note the hosts that fail
  ansible.builtin.set_fact:
    __novatune_verify_refusals: "{{ novatune_verify_result.refusals }}"
  run_once: true
