---
ansible_python_interpreter: "{{ ansible_playbook_python }}"
