#!/usr/bin/env bash
# Install Debian 13 and these packages into FOLDER, as root. No service is started.
# shellcheck disable=SC2016  # $1 is a hook's own argument, and $(REPO_URI) is apt's
set -euo pipefail
root=${1:?usage: build-root.sh FOLDER PACKAGE...}
shift

# The mirror that this machine uses. Without one, mmdebstrap has a default.
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)

# Each of 300 packages would compile its own modules, on one core. One run at the end is quicker.
compile_later='chroot "$1" sh -ec "
  dpkg-divert --quiet --no-rename --add /usr/bin/py3compile
  ln -s true /usr/bin/py3compile"'
compile_now='chroot "$1" sh -ec "
  rm /usr/bin/py3compile
  dpkg-divert --quiet --rename --remove /usr/bin/py3compile
  python3 -m compileall -qq -j0 /usr/lib/python3/dist-packages || true"'

# A mount namespace keeps the build's /proc, /sys and /dev from outliving it.
unshare --mount mmdebstrap --quiet --mode=root --variant=apt --include="$*" \
  --aptopt='Acquire::Check-Valid-Until "false"' \
  --dpkgopt=force-unsafe-io \
  --dpkgopt='path-exclude=/usr/share/doc/*' \
  --dpkgopt='path-exclude=/usr/share/locale/*' \
  --dpkgopt='path-exclude=/usr/share/man/*' \
  --dpkgopt='path-exclude=/usr/lib/python3/dist-packages/botocore/data/*' \
  --dpkgopt='path-exclude=/usr/lib/python3/dist-packages/nova/tests/*' \
  --essential-hook="$compile_later" \
  --customize-hook="$compile_now" \
  trixie "$root" ${mirror:+"deb $mirror trixie main"}

: > "$root/etc/resolv.conf"
