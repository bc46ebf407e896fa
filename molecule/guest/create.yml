---
- name: Create
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start the guest
      ansible.builtin.command:
        argv:
          - "{{ ansible_playbook_python }}"
          - "{{ playbook_dir }}/../../tests/guest/vm.py"
          - start
      changed_when: true
