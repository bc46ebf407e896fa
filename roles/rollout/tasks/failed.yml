---
- name: Leave the cause in Nova
  novatune.compute.rollout_host:
    step: fail
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  failed_when: false
  register: __novatune_stopped

- name: Look at the trial
  novatune.compute.boot_trial:
    state: probe
  become: true
  failed_when: false
  ignore_unreachable: true
  register: __novatune_trial

- name: Clear away a trial that did not boot
  novatune.compute.boot_trial:
    state: abandoned
  become: true
  ignore_unreachable: true
  when: __novatune_trial.phase | default('none') in ('armed', 'fell-back')
