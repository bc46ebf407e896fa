#!/usr/bin/env bash
# Become the init of one machine, in namespaces that the caller has made. Print its process id
# once it can be entered, and end it, with all that runs there, when standard input closes.
set -euo pipefail
root=${1:?usage: boot-node.sh ROOT WORK NAME} work=$2 name=$3
here=$(dirname "$(realpath "$0")")
read -r outer_pid _ < /proc/self/stat

# All that the machine writes is in memory, but for its logs and the folder that all share.
mkdir -p "$work/mnt" "$work/logs/$name" "$work/shared"
mount -t tmpfs -o size=20G,mode=755 memory "$work/mnt"
cd "$work/mnt"
mkdir upper work root
ln -s "$root" lower
mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work root root
cd root
cp -R "$here/node/etc" .
cp -R "$here/node/bin" usr/local
cp -R "$here/node/neutron" srv
chmod -R a+rX etc/{ceph,mysql/conf.d,rabbitmq}
cp "$work/hosts" etc/hosts
tr -d - < /proc/sys/kernel/random/uuid > etc/machine-id
install -D -m 600 -t root/.ssh "$work/id_ed25519" "$work/authorized_keys"
mkdir -p var/log/kolla srv/shared
mount --bind "$work/logs/$name" var/log/kolla
mount --bind "$work/shared" srv/shared
echo "$name" > /proc/sys/kernel/hostname

# The real kernel can be read but not tuned. It shows no cgroup, no disk and no /dev/kvm.
mount -t proc proc proc
for part in proc/sys proc/irq; do mount --bind -o ro $part $part; done
mount -t sysfs -o ro sysfs sys
mount -t tmpfs -o mode=755 run run
mount -t tmpfs -o mode=755 dev dev
cp -a /dev/{null,zero,full,random,urandom,tty,fd,stdin,stdout,stderr} dev
mkdir -m 1777 dev/pts dev/shm run/lock
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx

pivot_root . mnt
exec dumb-init sh -ec "umount --lazy /mnt; echo $outer_pid; exec cat"
