---
# All roles that change a host, from one plan.
- name: Plan
  ansible.builtin.import_tasks: host_jobs.yml

- name: Set nested virtualisation
  ansible.builtin.import_role:
    name: novatune.compute.nested_kvm
    tasks_from: apply

- name: Set kernel samepage merging
  ansible.builtin.import_role:
    name: novatune.compute.ksm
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
