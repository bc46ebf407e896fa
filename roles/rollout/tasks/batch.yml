---
# The schedule's survey may be hours old by now.
- name: Survey the hosts of this batch
  ansible.builtin.import_role:
    name: novatune.compute.survey
    rolespec_validate: false
  any_errors_fatal: true
  # With this, the actions plan these hosts, and not the whole fleet.
  vars: &in_batch
    __novatune_in_batch: true

- name: Begin
  ansible.builtin.import_tasks: begin.yml
  vars: *in_batch

# A host that resumes is alone in its batch, so all hosts here have the same steps.
- name: Change the hosts
  vars: *in_batch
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
