---
- name: Plan the compute hosts
  hosts: compute:nova-scheduler
  gather_facts: false
  strategy: linear
  tasks:
    - name: Plan
      ansible.builtin.import_role:
        name: novatune.compute.plan
        tasks_from: apply

    - name: Fail if anything was refused
      ansible.builtin.import_role:
        name: novatune.compute.plan
        tasks_from: verdict
      vars:
        __novatune_refusals: "{{ __novatune_plan.refusals }}"
