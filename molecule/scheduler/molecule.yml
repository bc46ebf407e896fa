---
# The scheduler plugin and its rules through install, upgrade and removal, on a folder that plays
# a controller under bubblewrap.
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
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.cache/molecule-scheduler/cloud/hosts.yml
verifier:
  name: testinfra
  options:
    p: "no:xdist"
scenario:
  test_sequence:
    - destroy
    - create
    - converge
    - idempotence
    - verify
    - destroy
