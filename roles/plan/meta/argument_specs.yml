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
        description: The folder that has your C(group_vars) and C(host_vars), where we write variables. If the
          config host is C(localhost), the default is the folder of the inventory file.
      novatune_config_host:
        type: raw
        default: localhost
        description: The host on which the overlay, state and inventory folders are.
      novatune_reserved_cpus:
        type: raw
        description: How many threads to keep for the host. C(auto) keeps a core for each NUMA node and two
          threads for each OSD. With CPU sets, the default is C(auto), and the host gets whole cores, the lowest
          first. Without CPU sets, the number becomes C(reserved_host_cpus).
      novatune_reserved_spread:
        type: raw
        default: true
        description: C(true) takes the host's cores from the NUMA nodes in turn. C(false) takes them from the
          first node first.
      novatune_ceph_osds:
        type: raw
        description: How many Ceph OSDs the reserves of CPUs and memory allow for. The default is the number
          that the survey found, stopped ones included.
      novatune_dedicated_percent:
        type: raw
        description: The percentage of the guests' cores that is dedicated, from 0 to 100. It applies to each
          NUMA node, and is rounded down to whole cores. The other cores form the shared set.
      novatune_cpu_dedicated_set:
        type: raw
        description: The dedicated CPUs, in Nova's syntax or as a list. This overrides the percentage. C([])
          means none.
      novatune_cpu_shared_set:
        type: raw
        description: The shared CPUs, in Nova's syntax or as a list. This overrides the percentage. C([]) means
          none.
      novatune_pmd_cpus:
        type: raw
        description: The CPUs on which Open vSwitch with DPDK polls, in Nova's syntax. The plan keeps guests
          and the host off their cores. If the host has no CPU sets, it writes a shared set for that. It does
          not configure the switch, but prints the mask to give it.
      novatune_cpu_allocation_ratio:
        type: raw
        description: How many VCPUs Placement hands out for each shared thread. Dedicated CPUs are never overcommitted.
          If you unset this later, the plan sets Placement back to Nova's initial ratio.
      novatune_ram_allocation_ratio:
        type: raw
        description: How many times Placement hands out the memory beyond the reserve. Hugepages are never overcommitted,
          so all of the overcommit falls on ordinary memory. If you unset this later, the plan sets Placement
          back to Nova's initial ratio.
      novatune_reserved_memory_mb:
        type: raw
        description: Memory kept for the host, in MiB or as a size such as C(32G). C(auto) adds up the system,
          the OSDs, C(novatune_service_memory_mb) and an overhead for each guest that the hardware could hold.
      novatune_reserve_on_nodes:
        type: raw
        default: true
        description: Whether the guard of ordinary memory also protects each NUMA node's share of the reserve,
          with lines in C(reserved_huge_pages). With C(false), the guard changes nothing on the compute host.
      novatune_service_memory_mb:
        type: raw
        description: The memory that other services on the host need, such as control, network or monitoring.
          An C(auto) reserve grows by this much. Give a size, or C(auto) for an estimate from the host's groups.
      novatune_typical_guest_memory_mb:
        type: raw
        default: 4096
        description: The memory of a typical guest. An C(auto) reserve uses it to estimate how many guests the
          host could hold.
      novatune_expected_memory_mb:
        type: raw
        description: The memory that the host is meant to have, in MiB or as a size such as C(224G). The plan
          reports a host that has less. Set it if you have taken memory out, or if a host has less than similar
          ones on purpose.
      novatune_hugepages:
        type: raw
        description: 'The hugepages, as a list such as C([{size: 1G, pages: auto}]). The first size is the kernel''s
          default. C(pages) is a total, or C({node: count}), or C(auto) for the dedicated CPUs'' share of each
          node''s memory. An entry may also have C(host_pages), as C({node: count}), for pages that Nova must
          leave to the host.'
      novatune_transparent_hugepages:
        type: raw
        description: 'The kernel''s mode for transparent hugepages: C(never), C(madvise) or C(always).'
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
        description: Whether guests can run KVM themselves, C(true) or C(false). It works on Intel and AMD.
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
        description: Whether the kernel merges identical pages (KSM), C(true) or C(false). It applies at once
          and at each boot. C(false) does not split the pages that are already merged.
      novatune_local_storage:
        type: raw
        description: Keep the guests' disks on the file system that is mounted on C(/var/lib/nova). Implied
          by C(novatune_ssd_devices).
      novatune_ssd_devices:
        type: raw
        description: The whole disks from which C(tune) makes the file system for local storage. Name them by
          their C(/dev/disk/by-id/) paths if you can.
      novatune_ssd_wipe:
        type: raw
        description: The disks of C(novatune_ssd_devices) that C(tune) may erase, although they hold something.
      novatune_ssd_filesystem:
        type: raw
        default: xfs
        description: The type of that file system, C(xfs) or C(ext4).
      novatune_ssd_raid_level:
        type: raw
        description: The RAID level, C(1) or C(10). By default two or three disks get RAID 1, and more get RAID
          10.
      novatune_scheduler_filters:
        type: raw
        description: Filters to add to Nova's C(enabled_filters). The plan joins the lists of all compute and
          scheduler hosts.
      novatune_guests_max_age:
        type: raw
        default: 1h
        description: How long the plan trusts a saved list of guests, such as C(30m), C(2d) or C(unlimited).
          After that the guests are unknown, and any change that could hurt a guest is staged.
      novatune_accept:
        type: raw
        description: The codes of findings that you accept, such as C([cpu-zero-taken]). They then show as notes.
          A finding that stops Nova, a boot or a guest cannot be accepted.
      novatune_external_scheduler:
        type: raw
        default: false
        description: Deploy the load-aware filter, the weigher and their Prometheus rules.
      novatune_guard_ordinary_memory:
        type: raw
        description: Let the scheduler admit a guest without hugepages only where ordinary memory is left for
          it. That needs no Prometheus. The default is the value of C(novatune_external_scheduler).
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
        description: The flavors to create, as a list of C({name, vcpus, ram}). An entry may also have C(disk),
          C(cpu_policy), C(page_size), C(extra_specs) and the other keys in the guide on flavors.
      novatune_images:
        type: raw
        description: A list of images in Glance, by C(name) or C(id), with the properties that they are to have.
      novatune_aggregates:
        type: raw
        description: Whether to keep aggregates of the pinned, unpinned, hugepage and local-storage hosts, and
          tie the declared flavors to them. The default is C(true) once you declare or tag flavors.
      novatune_tag_existing_flavors:
        type: raw
        default: false
        description: Whether to add C(pinned=false) to the cloud's unpinned flavors that you have not declared.
          That waits until every host is in its aggregates.
      novatune_plan_fail_on:
        type: raw
        description: What else makes C(plan) fail, as a list or one word. C(stale) is a file that C(configure)
          would change, C(staged) is a staged host, and C(warning) is any warning.
