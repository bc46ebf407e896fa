---
- name: See whether this host is due
  ansible.builtin.import_tasks: schedule.yml
  vars:
    __novatune_alone: true

- name: Take it through
  ansible.builtin.include_tasks: batch.yml
  when: inventory_hostname in __novatune_schedule.hosts
