---
# This one also runs a DPDK switch, which needs cores and pages of its own.
novatune_reserved_cpus: 8
novatune_dedicated_percent: 90
novatune_hugepages:
  - size: 1G
    pages: auto
    host_pages: {0: 4, 1: 4}
novatune_kernel_args:
  - iommu=pt
