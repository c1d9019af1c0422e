#!/usr/bin/env bash
# Makes these targets in a fresh clone of HEAD, in a minimal Debian 12 that has only git and make.
# It needs root and debootstrap. The system is made anew in build-root/, and nothing stays mounted.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD/build-root

rm -rf --one-file-system "$root"
debootstrap --variant=minbase --include=git,make bookworm "$root" >/dev/null
git clone --quiet . "$root/pinnace"
# The network may need the authorities that this machine trusts.
mkdir -p "$root/usr/local/share"
cp -r /usr/local/share/ca-certificates "$root/usr/local/share"

# shellcheck disable=SC2016
unshare --mount --pid --fork bash -ec '
    mount --types proc proc "$0/proc"
    mount --rbind /dev "$0/dev"
    mount --rbind /sys "$0/sys"
    chroot "$0" env -i HOME=/root PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 make -C /pinnace "$@"
' "$root" "$@"
