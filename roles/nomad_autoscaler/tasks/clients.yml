---
- name: Have Nomad validate each client's change
  novatune.compute.nomad_client: &client
    node_class: "{{ novatune_nomad_node_class | default('', true) }}"
    config_dir: "{{ novatune_nomad_config_dir | default('/etc/nomad.d', true) }}"
    prometheus: "{{ __novatune_nomad.prometheus }}"
  become: true
  check_mode: true
  changed_when: false
  register: __novatune_client

- name: Make the change and restart Nomad, one client at a time
  novatune.compute.nomad_client: *client
  become: true
  throttle: 1
  when: __novatune_client.due
