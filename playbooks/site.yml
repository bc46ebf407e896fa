---
- name: Survey and tune the hosts
  hosts: compute:nova-scheduler
  gather_facts: false
  tasks:
    - name: Survey
      ansible.builtin.import_role:
        name: novatune.compute.survey
        rolespec_validate: false

    - name: Plan
      ansible.builtin.import_role:
        name: novatune.compute.plan
        tasks_from: host_jobs

    - name: Set nested virtualisation
      ansible.builtin.import_role:
        name: novatune.compute.nested_kvm
        tasks_from: apply

    - name: Set the kernel arguments
      ansible.builtin.import_role:
        name: novatune.compute.kernel_cmdline
        tasks_from: apply

    - name: Set up local storage
      ansible.builtin.import_role:
        name: novatune.compute.local_ssd
        tasks_from: apply

    - name: Put the plugin on the schedulers
      ansible.builtin.import_role:
        name: novatune.compute.external_scheduler
        tasks_from: apply

    - name: Survey what changed
      ansible.builtin.import_role:
        name: novatune.compute.survey
        rolespec_validate: false
      vars:
        # A dry run saves no survey, so it plans on the last one registered.
        __novatune_survey_wanted: >-
          {{ ansible_check_mode or novatune_nested_kvm_result is changed
             or novatune_local_ssd_result is changed
             or novatune_kernel_cmdline_result is changed or __novatune_scheduler_code is changed }}

# Refused hosts have been passed over so far. They fail at the end of this one.
- name: Write Kolla's overlays
  ansible.builtin.import_playbook: configure.yml
