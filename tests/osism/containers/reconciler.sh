#!/bin/sh
# In the place of the reconciler's /run.sh. As in OSISM 8 and 9, all variables go into one file.
set -e
ansible-inventory --inventory /opt/configuration/inventory --list --yaml --output /tmp/hosts.yml
cp /tmp/hosts.yml /ansible/inventory/hosts.yml
