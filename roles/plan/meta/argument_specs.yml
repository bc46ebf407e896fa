--- # Written by `make docs` from the declarations in plugins/plugin_utils.
argument_specs:
  main:
    short_description: Derive and check each host's tuning
    description:
      - Prints the plan and its findings, and writes C(plan.json) in the state folder.
      - Intent belongs in the inventory or in extra vars. Unset, null or empty means not managed.
    options:
      novatune_config_dir:
        type: raw
        default: /etc/kolla/config
        description: Kolla's overlay folder, its C(node_custom_config).
      novatune_state_dir:
        type: raw
        description: The folder for surveys and C(plan.json). By default C(novatune), beside the overlay folder.
      novatune_inventory_dir:
        type: raw
        description: The folder whose C(host_vars) receive Kolla variables. By default that of the inventory
          file, if the config host is C(localhost).
      novatune_config_host:
        type: raw
        default: localhost
        description: The host that has those folders.
      novatune_reserved_cpus:
        type: raw
        description: 'Threads kept for the host, or C(auto): a core per node and two threads per OSD. With CPU
          sets it is C(auto) unless given, and is rounded up to whole cores, lowest first. Without them it becomes
          C(reserved_host_cpus).'
      novatune_reserved_spread:
        type: raw
        default: true
        description: Take the host's cores from the NUMA nodes in turn, or else fill the first node first.
      novatune_ceph_osds:
        type: raw
        description: Ceph OSDs on the host, for the reserves of CPUs and memory. By default as surveyed, stopped
          ones included.
      novatune_dedicated_percent:
        type: raw
        description: The share of each node's guest cores that is dedicated, from 0 to 100 and rounded down
          to whole cores. The rest is the shared set.
      novatune_cpu_dedicated_set:
        type: raw
        description: The dedicated CPUs, in Nova's syntax or as a list. It wins over the percentage and passes
          the same checks. C([]) means none.
      novatune_cpu_shared_set:
        type: raw
        description: The shared CPUs, likewise.
      novatune_pmd_cpus:
        type: raw
        description: 'The CPUs on which Open vSwitch with DPDK polls, in Nova''s syntax. Neither guests nor
          the host get their cores, and a host without CPU sets gets a shared set for that. It moves no thread:
          the plan gives the mask for the switch.'
      novatune_cpu_allocation_ratio:
        type: raw
        description: How many VCPUs Placement hands out for each shared thread. Dedicated CPUs are never overcommitted.
          Once it is taken away, the plan sets Placement back to Nova's initial ratio.
      novatune_ram_allocation_ratio:
        type: raw
        description: How many times Placement hands out the memory beyond the reserve, likewise. Hugepages are
          never overcommitted, so all that exceeds 1 falls on ordinary memory.
      novatune_reserved_memory_mb:
        type: raw
        description: Memory kept for the host, in MiB or as a size such as C(32G). C(auto) adds up the system,
          the OSDs, C(novatune_service_memory_mb) and an overhead for each guest that the hardware could hold.
      novatune_service_memory_mb:
        type: raw
        description: What other services on the host need, such as control, network or monitoring. It is added
          to an C(auto) reserve. C(auto) estimates it from the host's groups.
      novatune_typical_guest_memory_mb:
        type: raw
        default: 4096
        description: The guest size by which that number of guests is estimated.
      novatune_expected_memory_mb:
        type: raw
        description: The memory that the host is meant to have, in MiB or as a size such as C(224G). Set it
          where a host has less than it had, or than its twins, on purpose. A host with less is named.
      novatune_hugepages:
        type: raw
        description: 'A list of C({size: 1G, pages: P, host_pages: H}), whose first size is the default. P is
          C(auto) (each node''s dedicated share of its guest memory), a total, or C({node: count}). H is optional,
          and is C({node: count}) of those pages that are kept from Nova.'
      novatune_transparent_hugepages:
        type: raw
        description: C(never), C(madvise) or C(always).
      novatune_isolate_cpus:
        type: raw
        default: false
        description: Keep the host's work off the dedicated set and C(novatune_pmd_cpus), with C(isolcpus),
          C(nohz_full), C(rcu_nocbs) and C(irqaffinity), as far as the kernel has them.
      novatune_pci_devices:
        type: raw
        description: 'The PCI devices that guests may have, such as C([{name: a100, id: "10de:20b5"}]). An entry
          may also have C(addresses), to offer only those, and C(numa_policy), which is C(required), C(legacy),
          C(socket) or C(preferred).'
      novatune_kernel_args:
        type: raw
        description: A list of further kernel arguments. Put one that has a comma in quotes.
      novatune_nested:
        type: raw
        description: C(true) or C(false), for nested virtualisation on Intel and AMD.
      novatune_cpu_model:
        type: raw
        description: 'The CPU that guests get: C(auto), the name of one of libvirt''s models, C(host-model)
          or C(host-passthrough). C(auto) picks the best model that all hosts of the pool can run, and then
          keeps it.'
      novatune_cpu_pool:
        type: raw
        description: 'A name for the hosts between which guests are to migrate. The hosts that have C(novatune_cpu_model:
          auto) and no such name form one pool.'
      novatune_ksm:
        type: raw
        description: C(true) or C(false), for kernel samepage merging, now and at each boot. C(false) leaves
          merged pages as they are.
      novatune_local_storage:
        type: raw
        description: Keep the guests' disks on the file system that is mounted on C(/var/lib/nova). Implied
          by C(novatune_ssd_devices).
      novatune_ssd_devices:
        type: raw
        description: Whole disks to make that file system from, best as C(/dev/disk/by-id/) paths.
      novatune_ssd_wipe:
        type: raw
        description: Those of the disks that may be erased.
      novatune_ssd_filesystem:
        type: raw
        default: xfs
        description: C(xfs) or C(ext4).
      novatune_ssd_raid_level:
        type: raw
        description: C(1) or C(10). Unset, two or three disks get RAID 1, and more get RAID 10.
      novatune_scheduler_filters:
        type: raw
        description: Filters to add to those in force. The lists of all compute and scheduler hosts are joined.
      novatune_guests_max_age:
        type: raw
        default: 1h
        description: How long a survey's list of guests is trusted, such as C(30m) or C(2d), or C(unlimited).
          After that the guests count as unknown, and a change that could hurt any is staged.
      novatune_accept:
        type: raw
        description: The codes of findings that you accept, such as C([cpu-zero-taken]). They then show as notes.
          A finding that stops Nova, a boot or a guest cannot be accepted.
      novatune_external_scheduler:
        type: raw
        default: false
        description: Deploy the load-aware filter, the weigher and their Prometheus rules. This and the variables
          below hold for the whole cloud, on whichever hosts they are set.
      novatune_external_scheduler_shadow:
        type: raw
        description: Let the plugin log its decisions without applying them.
      novatune_external_scheduler_config_file:
        type: raw
        description: The path, on the controller, of a C(plugin.conf) written for nova-ext-sched.
      novatune_external_scheduler_plugins:
        type: raw
        description: 'Further plugins to deliver, as paths on the controller: wheels, or folders that C(pip
          install --no-deps --target) has filled.'
      novatune_prometheus_window:
        type: raw
        default: 3d
        description: How far back the rules look at a host's load.
      novatune_prometheus_quantile:
        type: raw
        default: 0.99
        description: The quantile of the load in that window that counts as the host's peak.
      novatune_prometheus_overload_percent:
        type: raw
        default: 85
        description: The load of the shared CPUs above which an alert fires, after 15 minutes.
      novatune_cloud:
        type: raw
        description: The admin's entry in C(clouds.yaml). By default C(OS_CLOUD) and the like decide.
      novatune_flavors:
        type: raw
        description: A list of C({name, vcpus, ram}), each optionally with C(disk), C(cpu_policy), C(page_size),
          C(extra_specs) and the other keys of the page on flavors.
      novatune_images:
        type: raw
        description: A list of images in Glance, by C(name) or C(id), with the properties that they are to have.
      novatune_aggregates:
        type: raw
        description: Keep aggregates of the pinned, unpinned, hugepage and local-storage hosts, and lead the
          declared flavors to them. By default C(true) once there are flavors to declare or tag.
      novatune_tag_existing_flavors:
        type: raw
        default: false
        description: Give the unpinned flavors that are not declared C(pinned=false), once every host is in
          its aggregates.
      novatune_plan_fail_on:
        type: raw
        description: Any of C(stale), C(staged) and C(warning), as a list or one word. C(plan) then fails on
          files that C(configure) would change, on staged hosts, or on warnings.
