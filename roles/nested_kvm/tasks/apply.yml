---
- name: Set nested virtualisation
  novatune.compute.nested_kvm:
    nested: "{{ __novatune_work.jobs[__novatune_work.job_of[inventory_hostname]].nested | default(omit) }}"
  become: true
  when: inventory_hostname in __novatune_work.job_of
  register: novatune_nested_kvm_result

- name: List the hosts on which nesting is pending
  novatune.compute.show_pending:
    registered: novatune_nested_kvm_result
  run_once: true
