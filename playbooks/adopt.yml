---
- name: Adopt the hosts' present tuning
  hosts: compute
  gather_facts: false
  strategy: linear
  tasks:
    - name: Write the variables that reproduce it
      novatune.compute.adopt:
      run_once: true
      delegate_to: "{{ novatune_config_host | default('localhost', true) }}"
      become: false
