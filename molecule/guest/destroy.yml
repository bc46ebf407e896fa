---
- name: Destroy
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Stop the guest
      ansible.builtin.command:
        argv:
          - "{{ ansible_playbook_python }}"
          - "{{ playbook_dir }}/../../tests/guest/vm.py"
          - stop
      changed_when: true
