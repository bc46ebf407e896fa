---
all:
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    # The jobs that change a host become root. Should one ever run here, that fails.
    ansible_become_user: nobody
    ansible_become_exe: /bin/false
    work_dir: "{{ inventory_dir }}/../../../.cache/molecule-default"
    novatune_config_dir: "{{ work_dir }}/config"
    novatune_sysroot: "{{ work_dir }}/hosts/{{ inventory_hostname }}"
compute:
  vars:
    novatune_reserved_memory_mb: auto
  hosts:
    plain1:
    hci1:
      novatune_dedicated_percent: 50
      novatune_hugepages: [{size: 1G, pages: auto}]
nova-scheduler:
  hosts:
    ctl1:
