---
- name: Survey the destinations
  novatune.compute.host_survey:
    sysroot: "{{ hostvars[item].novatune_sysroot | default('/', true) }}"
  loop: "{{ __novatune_others }}"
  delegate_to: "{{ item }}"
  become: true
  # A hung Docker there must not hold up the host that is being drained.
  timeout: 120
  failed_when: false
  ignore_errors: true
  ignore_unreachable: true
  register: __novatune_destinations

- name: Save their surveys
  novatune.compute.save_surveys:
    loop: __novatune_destinations
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  when: __novatune_others | length > 0
  register: __novatune_looked
