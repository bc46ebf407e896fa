---
- name: Write Kolla's overlays
  hosts: compute:nova-scheduler
  gather_facts: false
  strategy: linear
  tasks:
    # The roles would each plan the fleet again.
    - name: Plan, and write Kolla's files
      novatune.compute.configure:
      run_once: true
      delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
      become: false
      register: __novatune_configure

    - name: Fail if anything was refused
      ansible.builtin.import_role:
        name: novatune.compute.plan
        tasks_from: verdict
      vars:
        __novatune_refusals: "{{ __novatune_configure.refusals }}"
