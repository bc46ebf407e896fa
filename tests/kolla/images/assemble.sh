#!/usr/bin/env bash
# Write DISK, a file system for /var/lib/docker that has the Dockerfile's images. ROOT is the
# Debian root that they are made of, and SITE the Python environment with Kolla and Ansible.
#
# An emulated guest would take very long to load them, so ROOT's own Docker does it here. It has no
# network, cannot write to /sys or /proc/sys, and starts no container.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
usage='usage: assemble.sh DISK ROOT SITE'
disk=${1:?$usage} root=${2:?$usage} site=${3:?$usage}
here=$(dirname "$(realpath "$0")")

work=$(mktemp -d "$disk.XXXXXX")
trap 'rm -rf --one-file-system "$work"' EXIT
mkdir "$work/docker"
cp -a "$root" "$work/root"

inside() {
  bwrap --unshare-net --unshare-pid --unshare-ipc --die-with-parent --cap-add ALL --clearenv \
    --setenv PATH /usr/sbin:/usr/bin --bind "$work/root" / --proc /proc --dev /dev \
    --ro-bind /proc/sys /proc/sys --ro-bind /sys /sys --tmpfs /run --tmpfs /mnt \
    --ro-bind "$here" /mnt/here --ro-bind "$site/share/kolla/docker" /mnt/kolla \
    --ro-bind "$site"/lib/python3*/site-packages/ansible_collections /mnt/collections \
    --bind "$work/docker" /mnt/docker "$@"
}

inside bash /mnt/here/lay-out.sh
# shellcheck disable=SC2016
tar -C "$work/root" --numeric-owner -c . | inside bash -euc '
  dockerd --data-root /mnt/docker --storage-driver overlay2 --log-level error \
    --bridge none --iptables=false --ip-forward=false </dev/null &
  until docker version >/dev/null 2>&1; do kill -0 $! && sleep 1 || exit; done
  docker import - root
  for name in $(sed -n "s/^FROM .* AS //p" /mnt/here/Dockerfile); do
    DOCKER_BUILDKIT=0 docker build --quiet --file /mnt/here/Dockerfile --target "$name" \
      --tag "assembled/$name:2025.1" /mnt/kolla
  done
  kill $! && wait'

# Nova counts this file system as the host's disk. The file is sparse.
mke2fs -q -t ext4 -L images -O ^has_journal -E lazy_itable_init=0 -N 400000 -d "$work/docker" "$work/disk" 40G
mv "$work/disk" "$disk"
