---
- name: Schedule the rollout
  hosts: compute
  gather_facts: false
  strategy: linear
  tasks:
    - name: Schedule
      ansible.builtin.import_role:
        name: novatune.compute.rollout
        tasks_from: schedule

    # The next play's keywords cannot know which of the hosts are in this run.
    - name: Hand the schedule to the next play
      ansible.builtin.set_fact:
        __novatune_order: "{{ __novatune_schedule }}"
      run_once: true
      delegate_to: localhost
      delegate_facts: true

- name: Roll out
  hosts: "{{ hostvars.localhost.__novatune_order.hosts | default('!all', true) }}"
  serial: "{{ hostvars.localhost.__novatune_order.sizes | default([1], true) }}"
  gather_facts: false
  strategy: linear
  tasks:
    - name: Take these hosts through
      ansible.builtin.import_role:
        name: novatune.compute.rollout
        tasks_from: batch
