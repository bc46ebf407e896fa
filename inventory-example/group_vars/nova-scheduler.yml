---
# These hold for the whole cloud, on whichever hosts they are set.
novatune_cloud: admin
# The cloud has no flavors but these, so none lands on local disks by chance.
novatune_accept: [flavor-on-local-disks]
novatune_flavors:
  - {name: s4.shared, vcpus: 4, ram: 8G, disk: 20, local_storage: false}
  - {name: s4.ssd, vcpus: 4, ram: 8G, disk: 200, local_storage: true}
  - {name: d8.pinned, vcpus: 8, ram: 32G, disk: 20, cpu_policy: dedicated, page_size: 1G}
  # vCPU 0 floats, for the guest's housekeeping.
  - {name: m4.mixed, vcpus: 4, ram: 8G, disk: 20, cpu_policy: mixed, dedicated_mask: ^0, page_size: small}
  - name: n4.network
    vcpus: 4
    ram: 8G
    disk: 20
    cpu_policy: dedicated
    emulator_threads: isolate
    page_size: large
    extra_specs:
      hw:vif_multiqueue_enabled: true
  - {name: g16.a100, vcpus: 16, ram: 96G, disk: 20, cpu_policy: dedicated, page_size: 1G, devices: {a100: 1}}
