---
- name: Survey the tuned host
  ansible.builtin.import_role:
    name: novatune.compute.survey
    rolespec_validate: false

# These two take a plan of all hosts, so in a large cloud only some batches write them.
- name: Configure the scheduler
  ansible.builtin.import_role:
    name: novatune.compute.nova_scheduler
    tasks_from: apply
  when: __novatune_batch.shared

- name: Configure Prometheus
  ansible.builtin.import_role:
    name: novatune.compute.prometheus_rules
    tasks_from: apply
  when: __novatune_batch.shared

- name: Configure the host
  ansible.builtin.import_role:
    name: novatune.compute.nova_compute
    tasks_from: apply
