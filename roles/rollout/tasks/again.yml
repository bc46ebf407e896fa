---
- name: Tune again
  ansible.builtin.import_tasks: tune.yml

- name: Configure again
  ansible.builtin.import_tasks: configure.yml

- name: Deploy again
  ansible.builtin.import_tasks: deploy.yml

- name: Verify again
  ansible.builtin.import_tasks: verify.yml
