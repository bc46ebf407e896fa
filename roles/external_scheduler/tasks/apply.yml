---
- name: Install or remove the scheduler's code
  novatune.compute.scheduler_code:
    bundle: "{{ __novatune_work.bundle | default(omit) }}"
    keep: "{{ __novatune_work.scheduler_jobs[inventory_hostname] }}"
  become: true
  when: inventory_hostname in __novatune_work.scheduler_jobs
  register: __novatune_scheduler_code

- name: List the hosts that keep former code
  novatune.compute.show_pending:
    registered: __novatune_scheduler_code
  run_once: true
