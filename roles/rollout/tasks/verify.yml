---
- name: Survey the deployed host
  ansible.builtin.import_role:
    name: novatune.compute.survey
    rolespec_validate: false

- name: Verify until the host passes, or the time is up
  ansible.builtin.import_tasks: judge.yml
