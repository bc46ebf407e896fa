---
- name: Verify
  ansible.builtin.import_role:
    name: novatune.compute.verify
    tasks_from: apply

- name: Judge the host
  novatune.compute.rollout_host:
    step: judge
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  register: __novatune_judged

# It ends with a judgement of its own.
- name: Take a second round
  ansible.builtin.include_tasks: again.yml
  when: __novatune_judged.again

- name: Look again
  ansible.builtin.include_tasks: judge.yml
  when: not __novatune_judged.passed
