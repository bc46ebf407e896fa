---
# Shared and pinned guests beside Ceph. The survey counts the OSDs, and both reserves follow.
novatune_dedicated_percent: 50
novatune_nested: false
