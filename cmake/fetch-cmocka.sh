#!/bin/sh
# Unpacks this distribution's cmocka for another architecture into FOLDER, for a cross build's tests.
# apt works on private lists, so this needs no root and leaves the system's architectures alone.
set -eu

if [ $# -ne 2 ]; then
    echo "usage: $0 arm64|amd64 FOLDER" >&2
    exit 2
fi
architecture=$1
mkdir -p "$2"
folder=$(cd "$2" && pwd)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p lists/partial cache
touch status

. /etc/os-release
case "${UBUNTU_CODENAME:+ubuntu}:$architecture" in
ubuntu:arm64) archive="http://ports.ubuntu.com/ubuntu-ports $UBUNTU_CODENAME main universe" ;;
ubuntu:*) archive="http://archive.ubuntu.com/ubuntu $UBUNTU_CODENAME main universe" ;;
*) archive="http://deb.debian.org/debian $VERSION_CODENAME main" ;;
esac
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
if [ -n "${UBUNTU_CODENAME:-}" ]; then keyring=/usr/share/keyrings/ubuntu-archive-keyring.gpg; fi
echo "deb [signed-by=$keyring] $archive" >sources.list

private_apt() {
    apt-get -qq -o APT::Architecture="$architecture" -o APT::Architectures="$architecture" \
        -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o Dir::State::Lists="$work/lists" -o Dir::State::Status="$work/status" \
        -o Dir::Cache="$work/cache" -o Acquire::Languages=none -o Acquire::Retries=3 \
        -o APT::Sandbox::User="$(id -un)" "$@"
}
private_apt update
private_apt download libcmocka0 libcmocka-dev
for package in ./*.deb; do dpkg-deb --extract "$package" "$folder"; done
