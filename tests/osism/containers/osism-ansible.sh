#!/bin/sh
# In the place of /run-custom.sh, which gets a playbook's name and Ansible's options.
name=$1
shift
cd /opt/configuration/environments/custom || exit
for file in configuration.yml images.yml secrets.yml ../secrets.yml ../configuration.yml; do
    set -- --extra-vars "@$file" "$@"
done
ANSIBLE_CONFIG=../ansible.cfg ansible-playbook --inventory /ansible/inventory/hosts.yml \
    --vault-password-file ../.vault_pass "$@" "playbook-$name.yml"
