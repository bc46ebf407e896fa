---
- name: Survey the tuned host
  ansible.builtin.import_role:
    name: novatune.compute.survey
    rolespec_validate: false

- name: Configure the scheduler
  ansible.builtin.import_role:
    name: novatune.compute.nova_scheduler
    tasks_from: apply

- name: Configure Prometheus
  ansible.builtin.import_role:
    name: novatune.compute.prometheus_rules
    tasks_from: apply

- name: Configure the host
  ansible.builtin.import_role:
    name: novatune.compute.nova_compute
    tasks_from: apply
