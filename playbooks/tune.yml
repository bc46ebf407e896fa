---
- name: Tune the hosts
  hosts: compute:nova-scheduler
  gather_facts: false
  strategy: linear
  tasks:
    - name: Tune
      ansible.builtin.import_role:
        name: novatune.compute.plan
        tasks_from: tune

    - name: Survey what changed
      ansible.builtin.import_role:
        name: novatune.compute.plan
        tasks_from: resurvey
      when: not ansible_check_mode

    - name: Fail if anything was refused
      ansible.builtin.import_role:
        name: novatune.compute.plan
        tasks_from: verdict
      vars:
        __novatune_refusals: "{{ __novatune_work.refusals }}"
