---
# The next plan must know what the host will boot with.
- name: Survey what changed
  ansible.builtin.import_role:
    name: novatune.compute.survey
    rolespec_validate: false
  vars:
    # A dry run saves no survey, so it plans on the last one registered.
    __novatune_survey_wanted: >-
      {{ ansible_check_mode or novatune_nested_kvm_result is changed
         or novatune_ksm_result is changed or novatune_local_ssd_result is changed
         or novatune_kernel_cmdline_result is changed or __novatune_scheduler_code is changed }}
