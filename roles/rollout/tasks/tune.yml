---
- name: Survey the drained host
  ansible.builtin.import_role:
    name: novatune.compute.survey
    rolespec_validate: false

- name: Confirm that it is empty
  novatune.compute.rollout_host:
    step: confirm
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  register: __novatune_confirmed

- name: Tune
  ansible.builtin.import_role:
    name: novatune.compute.plan
    tasks_from: tune
  vars:
    __novatune_trial_wanted: "{{ __novatune_confirmed.trial }}"

- name: Look at the trial
  novatune.compute.boot_trial:
    state: probe
  become: true
  register: __novatune_trial

- name: Decide on the reboot
  novatune.compute.rollout_host:
    step: prepare
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  register: __novatune_boot

- name: Reboot
  ansible.builtin.include_tasks: reboot.yml
  when: __novatune_boot.reboot

- name: See how the boot went
  novatune.compute.rollout_host:
    step: booted
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
