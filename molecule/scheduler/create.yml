---
- name: Create
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Lay out a cloud and its controller
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, tests.support.controller]
        chdir: "{{ playbook_dir }}/../.."
        creates: .cache/molecule-scheduler
