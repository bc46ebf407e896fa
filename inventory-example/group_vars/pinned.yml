---
# Large pinned guests only, on 1G pages.
novatune_dedicated_percent: 100
novatune_isolate_cpus: true
novatune_typical_guest_memory_mb: 16G
novatune_transparent_hugepages: never
novatune_hugepages:
  - size: 1G
    pages: auto
