---
- name: Run the main job
  ansible.builtin.import_playbook: novatune.compute.site
