---
# Each guest with a GPU has its cores and pages on that GPU's node.
novatune_pci_devices:
  - {name: a100, id: "10de:20b5", numa_policy: required}
novatune_dedicated_percent: 100
novatune_typical_guest_memory_mb: 96G
novatune_hugepages:
  - size: 1G
    pages: auto
