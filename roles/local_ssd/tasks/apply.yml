---
- name: Set up local storage
  novatune.compute.local_ssd:
    state: "{{ __novatune_job.storage.state }}"
    devices: "{{ __novatune_job.storage.devices | default(omit) }}"
    wipe: "{{ __novatune_job.storage.wipe | default(omit) }}"
    filesystem: "{{ __novatune_job.storage.filesystem | default(omit) }}"
    raid_level: "{{ __novatune_job.storage.raid_level | default(omit) }}"
  vars:
    __novatune_job: "{{ __novatune_work.jobs[__novatune_work.job_of[inventory_hostname]] }}"
  become: true
  when:
    - inventory_hostname in __novatune_work.job_of
    - "'storage' in __novatune_job"
  register: novatune_local_ssd_result

- name: List the hosts on which local storage is pending
  novatune.compute.show_pending:
    registered: novatune_local_ssd_result
  run_once: true
