---
# The schedule's survey may be hours old by now.
- name: List the guests
  novatune.compute.host_survey:
  become: true
  any_errors_fatal: true
  register: __novatune_survey

- name: Check that the guests can move, and disable the hosts
  novatune.compute.rollout_fleet:
    step: begin
  run_once: true
  delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
  become: false
  register: __novatune_batch

# A host that resumes is alone in its batch, so all hosts here have the same steps.
- name: Change the hosts
  block:
    - name: Take the steps
      ansible.builtin.include_tasks: "{{ __novatune_step }}.yml"
      loop: "{{ __novatune_batch.tickets[inventory_hostname].steps }}"
      loop_control:
        loop_var: __novatune_step
  rescue:
    - name: Leave the host safe
      ansible.builtin.import_tasks: failed.yml

# Only now, so that the others in the batch have finished.
- name: Stop the rollout
  ansible.builtin.fail:
    msg: The rollout has stopped at this host. The cause is above.
  any_errors_fatal: true
  when: __novatune_stopped is defined
