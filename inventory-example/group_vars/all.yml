---
novatune_config_dir: "{{ inventory_dir }}/overlays"
novatune_state_dir: "{{ inventory_dir }}/state"
