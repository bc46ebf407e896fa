---
# Guests' disks on two local SSDs. The saved survey is from after `site` has set those up.
novatune_reserved_cpus: 8
novatune_ssd_devices:
  - /dev/disk/by-id/nvme-Example_SSD_0001
  - /dev/disk/by-id/nvme-Example_SSD_0002
