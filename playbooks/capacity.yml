---
- name: Say how many hosts each aggregate needs
  hosts: compute
  gather_facts: false
  strategy: linear
  tasks:
    - name: Size
      ansible.builtin.import_role:
        name: novatune.compute.capacity
        rolespec_validate: false
