---
- name: Find the hosts to read
  novatune.compute.verify_targets:
  run_once: true
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  register: __novatune_verify_targets

# A host that cannot be read is unknown, and stays in the play to be reported as that.
- name: Read the host
  novatune.compute.host_reading:
    topics: "{{ __novatune_verify_targets.topics }}"
    skip: "{{ __novatune_verify_targets.skip }}"
  become: true
  when: inventory_hostname not in __novatune_verify_targets.spared
  timeout: 240
  ignore_errors: true
  ignore_unreachable: true
  register: __novatune_reading

- name: Compare with the plan
  novatune.compute.verify:
    final: "{{ __novatune_verify_final | default(false) }}"
  run_once: true
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  register: novatune_verify_result
