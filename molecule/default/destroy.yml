---
- name: Destroy
  hosts: nova-scheduler
  gather_facts: false
  tasks:
    - name: Remove the machines and the configuration
      ansible.builtin.file:
        path: "{{ work_dir }}"
        state: absent
