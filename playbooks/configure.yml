---
- name: Write Kolla's overlays
  hosts: compute:nova-scheduler
  gather_facts: false
  vars:
    __novatune_written:
      - "{{ __novatune_prometheus_rules }}"
      - "{{ __novatune_nova_scheduler }}"
      - "{{ __novatune_nova_compute }}"
  tasks:
    - name: Plan
      ansible.builtin.import_role:
        name: novatune.compute.plan
        tasks_from: apply

    - name: Configure the scheduler
      ansible.builtin.import_role:
        name: novatune.compute.nova_scheduler
        tasks_from: apply

    - name: Configure Prometheus
      ansible.builtin.import_role:
        name: novatune.compute.prometheus_rules
        tasks_from: apply

    - name: Configure the compute hosts
      ansible.builtin.import_role:
        name: novatune.compute.nova_compute
        tasks_from: apply

    - name: Say what to run next
      novatune.compute.show_next_steps:
        written: "{{ __novatune_written | map(attribute='written') | list }}"
      run_once: true
      when:
        - not ansible_check_mode
        - __novatune_nova_scheduler.refusals | length == 0

    - name: Fail if anything was refused
      ansible.builtin.import_role:
        name: novatune.compute.plan
        tasks_from: verdict
      vars:
        __novatune_refusals: "{{ __novatune_written | map(attribute='refusals') | combine }}"
