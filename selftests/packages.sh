#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: packages.sh GROUP...
# Installs the Debian packages of each group that are missing.
set -euo pipefail

declare -A groups=(
	[build]="build-essential pkg-config libbpf-dev libkmod-dev libzstd-dev libelf-dev libdw-dev
		libzydis-dev libiberty-dev zlib1g-dev libncurses-dev"
	[guest]="busybox-static cpio debian-archive-keyring e2fsprogs kmod pahole util-linux xz-utils"
	[kernel]="bc bison flex libssl-dev"
	[test]="bpftrace gdb iproute2 procps python3 stress-ng tmux zstd"
	[programs]="clang csmith gdb git golang-go libclang-rt-dev libcsmith-dev libc++1 llvm lua5.4
		musl-tools python3 redis-server rustc sqlite3 systemtap-sdt-dev valgrind"
	[peers]="uftrace"
	[readers]="chromium fonts-dejavu-core graphviz llvm python3 trace-cmd"
	[ibt]="bochs bochs-term bochsbios genisoimage isolinux syslinux-common vgabios"
	[node]="nodejs npm"
	[bench]="bpftrace clang linux-perf python3 trace-cmd"
	[man]="help2man lowdown"
	[deb]="debhelper dh-dkms"
	[install]="bash-completion git kmod lintian man-db python3 zsh"
	[root]="debootstrap"
	[fuzz]="clang libclang-rt-dev libjansson-dev llvm python3"
	[lint]="clang-format clang-tidy flake8 git libjansson-dev shellcheck sparse"
)

if ! command -v dpkg-query >/dev/null; then
	echo "This is not Debian. Install the equivalents of:" >&2
	for group in "$@"; do echo "  ${groups[$group]}" >&2; done
	exit 1
fi

missing=()
for group in "$@"; do
	for package in ${groups[$group]}; do
		dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
			missing+=("$package")
	done
done

as_root=()
((EUID == 0)) || as_root=(sudo)

# With no lists, as in a fresh container, the mirror cannot be found either.
if ((${#missing[@]})) || [[ -z $(apt-get indextargets 'Origin: Debian') ]]; then
	"${as_root[@]}" apt-get -qq update
fi
if ((${#missing[@]})); then
	echo "Installing ${missing[*]}" >&2
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get -qq -y install --no-install-recommends "${missing[@]}" >/dev/null
fi
