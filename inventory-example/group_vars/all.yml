---
novatune_config_dir: "{{ inventory_dir }}/overlays"
novatune_state_dir: "{{ inventory_dir }}/state"
# Only because the saved guests of this made-up cloud are never read again. Do not copy it.
novatune_guests_max_age: unlimited
