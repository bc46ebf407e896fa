---
novatune_reserved_memory_mb: auto
novatune_nested: true
