---
# `site` over SSH on a real kernel, through a reboot.
prerun: false
dependency:
  enabled: false
ansible:
  cfg:
    ssh_connection:
      pipelining: true
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory/hosts.yml
verifier:
  name: testinfra
  options:
    ansible-inventory: ${MOLECULE_SCENARIO_DIRECTORY}/inventory/hosts.yml
    p: "no:xdist"
scenario:
  test_sequence:
    - destroy
    - create
    - prepare
    - converge
    - side_effect
    - idempotence
    - verify
    - destroy
