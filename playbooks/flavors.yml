---
- name: Give the cloud its aggregates, flavors and image properties
  hosts: compute:nova-scheduler
  gather_facts: false
  strategy: linear
  tasks:
    - name: Work on the API
      ansible.builtin.import_role:
        name: novatune.compute.flavors
        tasks_from: apply

    - name: Fail if anything was refused
      ansible.builtin.import_role:
        name: novatune.compute.plan
        tasks_from: verdict
      vars:
        __novatune_refusals: >-
          {{ __novatune_flavors_saved.refusals | combine(__novatune_flavors.refusals, __novatune_flavor_work.refusals) }}
