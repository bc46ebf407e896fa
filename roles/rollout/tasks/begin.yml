---
- name: Check that the guests can move, and disable the hosts
  novatune.compute.rollout_fleet:
    step: begin
  run_once: true
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  register: __novatune_batch

- name: Look at the destinations first
  when: __novatune_batch.unseen | length > 0
  block:
    - name: Look
      ansible.builtin.import_tasks: look.yml
      run_once: true
      vars:
        __novatune_others: "{{ __novatune_batch.unseen }}"

    - name: Check again
      ansible.builtin.include_tasks: begin.yml
