---
- name: Destroy
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Remove the cloud and its controller
      ansible.builtin.file:
        path: "{{ playbook_dir }}/../../.cache/molecule-scheduler"
        state: absent
      vars:
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
