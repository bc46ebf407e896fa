---
novatune_reserved_cpus: 4
