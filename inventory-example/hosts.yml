---
# A made-up cloud. Kolla's own inventory has the groups compute and nova-scheduler already.
compute:
  vars:
    # These hosts do not exist, and their names must not match real ones by chance.
    ansible_host: "{{ inventory_hostname }}.invalid"
  children:
    plain:
      hosts:
        plain1:
        plain2:
    pinned:
      hosts:
        pin1:
        pin2:
        pin3:
    hyperconverged:
      hosts:
        hci1:
        hci2:
    gpu:
      hosts:
        gpu1:
    ssd:
      hosts:
        ssd1:
nova-scheduler:
  hosts:
    ctl1:
# Optional: Nomad clients, such as VMs of this cloud, for the playbook nomad_autoscaler.
nomad:
  vars:
    ansible_host: "{{ inventory_hostname }}.invalid"
  hosts:
    nomad1:
    nomad2:
    nomad3:
