---
- name: Write Kolla's overlays
  hosts: compute:nova-scheduler
  gather_facts: false
  tasks:
    - name: Plan
      ansible.builtin.import_role:
        name: novatune.compute.plan
        tasks_from: apply

    - name: Configure the scheduler
      ansible.builtin.import_role:
        name: novatune.compute.nova_scheduler
        tasks_from: apply

    - name: Configure the compute hosts
      ansible.builtin.import_role:
        name: novatune.compute.nova_compute
        tasks_from: apply

    - name: Say what to run next
      ansible.builtin.debug:
        msg:
          - Commit the overlays and the surveys, and reboot the hosts that tune lists as pending.
          - "Then, with Kolla-Ansible: kolla-ansible reconfigure -i INVENTORY --tags nova"
          - "Or, with OSISM: osism apply nova"
      run_once: true
      when: __novatune_nova_scheduler is changed or __novatune_nova_compute is changed

    - name: Fail if anything was refused
      ansible.builtin.import_role:
        name: novatune.compute.plan
        tasks_from: verdict
      vars:
        __novatune_refusals: "{{ __novatune_nova_scheduler.refusals | combine(__novatune_nova_compute.refusals) }}"
