---
- name: Commit and deploy
  novatune.compute.rollout_host:
    step: deploy
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  # The commands share one repository.
  throttle: 1
