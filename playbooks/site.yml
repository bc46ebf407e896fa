---
- name: Survey and tune the hosts
  hosts: compute:nova-scheduler
  gather_facts: false
  strategy: linear
  tasks:
    - name: Survey
      ansible.builtin.import_role:
        name: novatune.compute.survey
        rolespec_validate: false

    - name: Tune
      ansible.builtin.import_role:
        name: novatune.compute.plan
        tasks_from: tune
      vars:
        __novatune_plan_follows: true

    - name: Survey what changed
      ansible.builtin.import_role:
        name: novatune.compute.plan
        tasks_from: resurvey

# Refused hosts have been passed over so far. They fail at the end of this one.
- name: Write Kolla's overlays
  ansible.builtin.import_playbook: configure.yml
