# shellcheck shell=bash
# Debian roots for check-deb and wine. They need root, and are kept in $MEMSIM_BUILD.

set -euo pipefail
checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
work=$(realpath -m "${MEMSIM_BUILD:-$checkout/build}")
mkdir -p "$work"

step() { printf '\n== %s\n' "$*"; }
fail() { echo "FAILED: $*" >&2; exit 1; }
needs() { for tool; do command -v "$tool" >/dev/null || fail "$tool is missing; see docs/installing.md"; done; }
((EUID == 0)) || fail "chroot needs root"

# make_root FOLDER SUITE [PACKAGE...], once. DEBIAN_MIRROR replaces debootstrap's own choice.
make_root() {
    [[ -e $1/.ready ]] && return
    step "Making a minimal Debian $2 in $1"
    needs debootstrap
    rm -rf --one-file-system "$1"
    debootstrap --variant=minbase "$2" "$1" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"} >/dev/null
    apt_install "$1" "${@:3}"
    touch "$1/.ready"
}

# apt_install ROOT [PACKAGE...]
apt_install() {
    chroot "$1" apt-get -qq update
    LC_ALL=C DEBIAN_FRONTEND=noninteractive chroot "$1" apt-get -qq install -o Dpkg::Use-Pty=0 --no-install-recommends "${@:2}" >/dev/null
}

# offline ROOT COMMAND...: with only a loopback network. Whatever it starts or mounts ends with it,
# or after $minutes minutes.
offline() {
    local limit=${minutes:-30}
    needs ip
    # shellcheck disable=SC2016
    timeout --foreground --verbose --signal=KILL "${limit}m" \
        unshare --net --mount --pid --fork --kill-child --mount-proc="$1/proc" sh -ec '
        ip link set lo up
        mount -t tmpfs tmpfs "$0/dev/shm"
        chroot "$0" env -i PATH=/usr/bin:/usr/sbin LANG=C.UTF-8 "$@"
        exit  # This shell stays process 1, as which xvfb-run would hang.' "$@" </dev/null
}
