#!/usr/bin/env bash
# Build FOLDER/disk.raw, a Debian disk that boots through BIOS and GRUB, and FOLDER/key, which logs
# in to it. The disk has the files under FILES and the further packages. Nothing is mounted and no
# loop device is used. Without root, mmdebstrap needs subordinate user ids.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

usage='usage: build-image.sh FOLDER RELEASE FILES [PACKAGE...]'
out=$(realpath -m "${1:?$usage}")
release=${2:?$usage}
files=${3:?$usage}
shift 3
uuid=6e6f7661-7475-4e65-8000-000000000001
size_mib=2048

mkdir -p "$out"
work=$(mktemp -d "$out/build.XXXXXX")
trap 'rm -rf "$work"' EXIT
ssh-keygen -q -t ed25519 -N '' -C guest -f "$work/key"

# Files go in as an archive, which mmdebstrap can read from any user namespace.
cp -R "$files" "$work/extra"
install -D -m 600 "$work/key.pub" "$work/extra/etc/ssh/authorized_keys"
echo "UUID=$uuid / ext4 defaults 0 0" > "$work/extra/etc/fstab"
chmod -R go-w,a+rX "$work/extra"
tar -C "$work/extra" --owner=0 --group=0 -cf "$work/extra.tar" .

# grub-pc-bin rather than grub-pc, whose scripts would run grub-install on this machine.
packages=(
  linux-image-cloud-amd64 initramfs-tools zstd grub-pc-bin grub2-common
  systemd-sysv dbus udev kmod openssh-server python3 procps e2fsprogs "$@"
)
# A mount namespace keeps the build's /proc, /sys and /dev from outliving it.
if [ "$(id -u)" = 0 ]; then
  bootstrap=(unshare --mount mmdebstrap --mode=root)
else
  bootstrap=(mmdebstrap --mode=unshare)
fi
# shellcheck disable=SC2016  # $1 is the hook's own argument
"${bootstrap[@]}" --quiet --variant=apt --include="${packages[*]}" \
  --dpkgopt=force-unsafe-io \
  --dpkgopt='path-exclude=/usr/share/doc/*' \
  --dpkgopt='path-exclude=/usr/share/locale/*' \
  --dpkgopt='path-exclude=/usr/share/man/*' \
  --essential-hook="tar-in $work/extra.tar /" \
  --customize-hook='chroot "$1" sh /usr/local/sbin/finish-image' \
  "$release" "$work/root.tar"

truncate -s "${size_mib}M" "$work/disk.raw"
mkdir "$work/root"
# shellcheck disable=SC2016
fakeroot sh -ec '
  tar -C "$1/root" --exclude="./dev/*" -xf "$1/root.tar"
  mke2fs -q -F -t ext4 -U "$2" -E offset=1048576 -d "$1/root" "$1/disk.raw" "$3"
' sh "$work" "$uuid" "$((size_mib - 1))M"

# The first MiB: GRUB's boot code, a table with one partition, and GRUB's core.
python3 - "$work" <<'END'
import struct
import sys
from pathlib import Path

work = Path(sys.argv[1])
grub = work / "root/boot/grub/i386-pc"
disk = work / "disk.raw"
start, lba_only = 2048, b"\xfe\xff\xff"
length = disk.stat().st_size // 512 - start
sector = bytearray((grub / "boot.img").read_bytes())
sector[440:510] = bytes(70)
struct.pack_into("<B3sB3sII", sector, 446, 0x80, lba_only, 0x83, lba_only, start, length)
with disk.open("r+b") as image:
    image.write(sector + (grub / "core.img").read_bytes())
END

mv "$work/key" "$work/disk.raw" "$out/"
