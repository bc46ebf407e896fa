---
# After an earlier trial, `tune` has only held the new arguments back.
- name: Arm the trial
  novatune.compute.boot_trial:
    state: armed
  become: true
  when: __novatune_boot.arm

- name: Reboot the host
  novatune.compute.rollout_reboot:
    reboot_command: "{{ novatune_rollout_reboot_command | default(omit, true) }}"
    reboot_timeout: "{{ __novatune_boot.timeout }}"
  become: true

- name: Look at the trial
  novatune.compute.boot_trial:
    state: probe
  become: true
  register: __novatune_trial
