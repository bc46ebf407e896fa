---
- name: Find the schedulers that need no survey
  novatune.compute.survey_targets:
  run_once: true
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  register: __novatune_targets

- name: Survey the host
  novatune.compute.host_survey:
    sysroot: "{{ novatune_sysroot | default('/', true) }}"
  # Root can read the boot menu and Ceph's folders. A copy needs no such rights.
  become: "{{ novatune_sysroot | default('/', true) == '/' }}"
  when:
    - inventory_hostname not in __novatune_targets.spared
    - __novatune_survey_wanted | default(true) | bool
  register: __novatune_survey

- name: Save the surveys
  novatune.compute.save_surveys:
  run_once: true
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  register: __novatune_saved

- name: Stop the hosts whose survey was not saved
  ansible.builtin.fail:
    msg: "{{ __novatune_saved.refusals[inventory_hostname] }}"
  when: inventory_hostname in __novatune_saved.refusals
