---
- name: Stop the refused hosts
  ansible.builtin.fail:
    msg: "{{ __novatune_refusals[inventory_hostname] }}"
  when: inventory_hostname in __novatune_refusals
