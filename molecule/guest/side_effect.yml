---
- name: Verify before the reboot
  ansible.builtin.import_playbook: novatune.compute.verify

- name: Reboot into the plan
  hosts: compute
  gather_facts: false
  tasks:
    - name: Keep the plan and the verdict from before the reboot
      ansible.builtin.copy:
        src: "{{ run_dir }}/novatune/{{ item }}.json"
        dest: "{{ run_dir }}/{{ item }}-before-reboot.json"
        mode: "0644"
      delegate_to: localhost
      loop: [plan, verify]

    - name: Check that nesting came on without a reboot
      ansible.builtin.raw: grep -qx 1 /sys/module/kvm_amd/parameters/nested
      changed_when: false

    - name: Put data on the new file system
      ansible.builtin.raw: mountpoint /var/lib/nova && seq 100000 > /var/lib/nova/data
      changed_when: true

    - name: Arm a trial, although tune has already written the default entry
      novatune.compute.boot_trial:
        state: armed

    - name: Reboot
      ansible.builtin.reboot:
        reboot_timeout: 900
        connect_timeout: 30

    - name: Accept the trial, which fails unless the guest runs it
      novatune.compute.boot_trial:
        state: accepted

# The survey records the running kernel, and the plan's impact follows from that.
- name: Survey again
  ansible.builtin.import_playbook: novatune.compute.survey

- name: Plan again
  ansible.builtin.import_playbook: novatune.compute.plan
