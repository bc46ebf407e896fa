---
- name: Move guests off hot hosts
  hosts: compute
  gather_facts: false
  strategy: linear
  tasks:
    - name: Rebalance
      ansible.builtin.import_role:
        name: novatune.compute.rebalance
        rolespec_validate: false
