---
- name: Survey the compute hosts
  hosts: compute
  gather_facts: false
  tasks:
    - name: Survey
      ansible.builtin.import_role:
        name: novatune.compute.survey
        rolespec_validate: false
