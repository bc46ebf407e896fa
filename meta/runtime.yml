---
requires_ansible: ">=2.18.0"
plugin_routing:
  modules:
    boot_trial:
      action_plugin: novatune.compute.host_module
    host_reading:
      action_plugin: novatune.compute.host_module
    host_survey:
      action_plugin: novatune.compute.host_module
    kernel_cmdline:
      action_plugin: novatune.compute.host_module
    ksm:
      action_plugin: novatune.compute.host_module
    local_ssd:
      action_plugin: novatune.compute.host_module
    nested_kvm:
      action_plugin: novatune.compute.host_module
    scheduler_code:
      action_plugin: novatune.compute.host_module
