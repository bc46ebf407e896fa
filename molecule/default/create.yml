---
- name: Create
  hosts: compute
  gather_facts: false
  tasks:
    - name: Write the files of a made-up machine
      ansible.builtin.command:
        argv:
          - "{{ ansible_playbook_python }}"
          - -m
          - tests.support.machines
          - "{{ inventory_hostname }}"
          - "{{ novatune_sysroot }}"
        chdir: "{{ playbook_dir }}/../.."
        creates: "{{ novatune_sysroot }}"
