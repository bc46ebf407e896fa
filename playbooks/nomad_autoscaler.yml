---
- name: Deploy the Nomad Autoscaler
  hosts: nomad
  gather_facts: false
  strategy: linear
  tasks:
    - name: Deploy
      ansible.builtin.import_role:
        name: novatune.compute.nomad_autoscaler
        rolespec_validate: false
