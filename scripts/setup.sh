#!/usr/bin/env bash
# Installs whichever of the Debian or Ubuntu packages for one purpose are missing.
set -euo pipefail

library=(gcc libc6-dev make cmake libxxhash-dev)
build=("${library[@]}" libstb-dev libyuv-dev libzip-dev libcjson-dev libexif-dev libsndfile1-dev)
opencl=(ocl-icd-opencl-dev pocl-opencl-icd)
python=(python3-dev python3-venv)
package=("${build[@]}" "${python[@]}" ocl-icd-opencl-dev libgstreamer-plugins-base1.0-dev pkg-config
    dpkg-dev file)
test=("${package[@]}" "${opencl[@]}" libcmocka-dev libsimde-dev ccache git graphviz groff-base
    gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good)
if [[ $(uname -m) == aarch64 ]]; then
    cross=(gcc-x86-64-linux-gnu libc6-dev-amd64-cross qemu-user)
else
    cross=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)
fi

case ${1:-} in
library) packages=("${library[@]}") ;;
build) packages=("${build[@]}") ;;
python) packages=("${python[@]}") ;;
package) packages=("${package[@]}") ;;
test) packages=("${test[@]}" "${cross[@]}") ;;
fuzz) packages=("${test[@]}" clang libclang-rt-dev llvm) ;;
opencl) packages=("${opencl[@]}" oclgrind) ;;
pytorch) packages=(python3-torch python3-torchvision) ;;
corpus)
    packages=(python3 ca-certificates)
    # Most copies of npm come with Node.js, and clash with the distribution's package.
    command -v npm >/dev/null || packages+=(npm)
    ;;
*)
    echo "usage: $0 library|build|python|package|test|fuzz|opencl|pytorch|corpus" >&2
    exit 2
    ;;
esac

install_missing() {
    local missing=() as_root=() package
    for package in "$@"; do
        if [[ $(dpkg-query --show --showformat '${Status}' "$package" 2>/dev/null) != *" installed"* ]]; then
            missing+=("$package")
        fi
    done
    ((${#missing[@]})) || return 0
    (($(id -u) == 0)) || as_root=(sudo)
    echo "Installing with ${as_root:+sudo }apt-get: ${missing[*]}"
    "${as_root[@]}" apt-get update --quiet
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install --quiet --yes --no-install-recommends "${missing[@]}"
}

if command -v apt-get >/dev/null; then
    install_missing "${packages[@]}"
else
    echo "There is no apt-get, so nothing is installed. Debian calls what is needed: ${packages[*]}"
fi

if [[ $1 == python ]] && ! "${PYTHON:-python3}" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "Python 3.11 or later is needed. Name one, as in: make test PYTHON=python3.12" >&2
    exit 1
fi
