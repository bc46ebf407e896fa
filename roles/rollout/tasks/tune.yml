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

- name: Plan
  ansible.builtin.import_role:
    name: novatune.compute.plan
    tasks_from: host_jobs

- name: Set nested virtualisation
  ansible.builtin.import_role:
    name: novatune.compute.nested_kvm
    tasks_from: apply

- name: Set the kernel arguments
  ansible.builtin.import_role:
    name: novatune.compute.kernel_cmdline
    tasks_from: apply

- name: Set up local storage
  ansible.builtin.import_role:
    name: novatune.compute.local_ssd
    tasks_from: apply

- name: Put the plugin on the schedulers
  ansible.builtin.import_role:
    name: novatune.compute.external_scheduler
    tasks_from: apply

- name: Look for an earlier trial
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
