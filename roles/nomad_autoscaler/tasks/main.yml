---
- name: Check the variables, and write the job and its policies for review
  novatune.compute.nomad_render:
  run_once: true
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  register: __novatune_nomad
  tags: [render, clients, deploy]

- name: Configure the clients
  ansible.builtin.import_tasks: clients.yml
  tags: [clients]

- name: Deploy the Autoscaler and the jobs that it scales
  novatune.compute.nomad_deploy:
  run_once: true
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  tags: [deploy]
