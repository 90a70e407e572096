# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A minimal Debian in a directory.

# inside ROOT COMMAND: its mounts and processes end with it, and it cannot load a module.
# It is no chroot, in which nobody could make a user namespace.
inside() {
	# shellcheck disable=SC2016 # for the inner shell
	unshare --mount --pid --fork sh -ec 'mount --bind "$0" "$0"; cd "$0"; mount -t proc proc proc
		mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
		pivot_root . mnt; umount -l /mnt; cd /; exec "$@"' "$1" \
		setpriv --bounding-set -sys_module \
		env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/root \
		DEBIAN_FRONTEND=noninteractive bash -euo pipefail -c "$2" </dev/null
}

bootstrap() {
	local mirror suite

	read -r _ _ mirror suite _ < <(debian_sources | awk '$4 !~ /-/')
	debootstrap --variant=minbase "$suite" "$1" "$mirror"
	debian_sources | grep -v -- -backports >"$1/etc/apt/sources.list"
	echo 'APT::Install-Recommends "false";' >"$1/etc/apt/apt.conf.d/minimal"
	echo force-unsafe-io >"$1/etc/dpkg/dpkg.cfg.d/minimal"
}

# For `cached`: with a guest kernel and its headers installed.
fetch_root() {
	local tree=$1 release=$3

	bootstrap "$tree"
	# Guests bring their own initramfs.
	inside "$tree" "apt-get -q update
		INITRD=No apt-get -qy install linux-image-$release linux-headers-$release
		apt-get clean"
}

# In a cache of its own, so that other tests need not wait for the lock meanwhile.
root_dir() {
	CACHE=$CACHE/roots cached "$1" fetch_root "$1"
}
