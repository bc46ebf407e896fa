---
- name: Compare what is running with the plan
  hosts: compute:nova-scheduler
  gather_facts: false
  strategy: linear
  tasks:
    - name: Verify
      ansible.builtin.import_role:
        name: novatune.compute.verify
        tasks_from: final

    - name: Fail if anything is not in sync
      ansible.builtin.import_role:
        name: novatune.compute.plan
        tasks_from: verdict
      vars:
        __novatune_refusals: "{{ __novatune_verify_refusals }}"
