---
- name: Compare what is running with the plan
  # Ansible warns of a group that the inventory lacks.
  hosts: compute:nova-scheduler{{ ':nova-api' if 'nova-api' in groups else '' }}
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
