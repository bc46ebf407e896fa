---
# For the end of a playbook. A task costs time for each host even where it is skipped.
- name: End here if all went well
  ansible.builtin.meta: end_play
  when:
    - __novatune_refusals | length == 0
    # end_play makes Ansible forget the hosts that have failed, and so exit with 0.
    - ansible_play_hosts | length == ansible_play_hosts_all | length

- name: Fail the run
  novatune.compute.stop_host:
    reason: "{{ __novatune_refusals[inventory_hostname] }}"
  when: inventory_hostname in __novatune_refusals
