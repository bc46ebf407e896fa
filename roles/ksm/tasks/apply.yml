---
- name: Set kernel samepage merging
  novatune.compute.ksm:
    enabled: "{{ __novatune_job.ksm.enabled | default(omit) }}"
  vars:
    __novatune_job: "{{ __novatune_work.jobs[__novatune_work.job_of[inventory_hostname]] }}"
  become: true
  when:
    - inventory_hostname in __novatune_work.job_of
    - "'ksm' in __novatune_job"
  register: novatune_ksm_result
