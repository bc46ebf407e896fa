#!/bin/sh
# In the place of Kolla's /run.sh. It notes what a deploy would have had, or fails if told to.
set -e
test ! -e /share/deploy-fails
echo "$@" >/share/deployed-with
cp /ansible/inventory/hosts.yml /share/deployed-inventory.yml
