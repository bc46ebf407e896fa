---
- name: Set the kernel arguments
  novatune.compute.kernel_cmdline:
    args: "{{ __novatune_job.kernel_args }}"
    cpus: "{{ __novatune_job.cpus | default(omit) }}"
    node_memory_mb: "{{ __novatune_job.node_memory_mb }}"
    surveyed_args: "{{ __novatune_job.surveyed_args }}"
    surveyed_empty: "{{ __novatune_job.surveyed_empty }}"
    trial: "{{ __novatune_trial_wanted | default(omit) }}"
  vars:
    __novatune_job: "{{ __novatune_work.jobs[__novatune_work.job_of[inventory_hostname]] }}"
  become: true
  when: inventory_hostname in __novatune_work.job_of
  register: novatune_kernel_cmdline_result

- name: List the hosts that need a reboot
  novatune.compute.show_pending:
    registered: novatune_kernel_cmdline_result
  run_once: true
