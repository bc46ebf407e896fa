---
- name: Survey the hosts
  hosts: compute:nova-scheduler
  gather_facts: false
  strategy: linear
  tasks:
    - name: Survey
      ansible.builtin.import_role:
        name: novatune.compute.survey
        rolespec_validate: false
