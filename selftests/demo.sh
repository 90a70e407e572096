#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Traces a program here, and then the kernel in a rehearsal's guest, which leaves out.trace. That runs
# this machine's kernel if it can, and otherwise, or with KERNEL set, one of Debian's.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=selftests/vm/guest.sh
. selftests/vm/guest.sh
# shellcheck source=selftests/vm/cache.sh
. selftests/vm/cache.sh
PATH=$PATH:/usr/sbin:/sbin

JOB=build/demo
rehearsal=(./fbtrace doctor --rehearse)

is_debian() {
	grep -qsx ID=debian /etc/os-release
}

choose_host_kernel() {
	root=/ release=$(uname -r)
	[[ -z ${KERNEL-} && -f /lib/modules/$release/build/Makefile ]] || return
	make -s -j"$(nproc)" module || return
	"${rehearsal[@]}" --dry-run >$JOB.check || { cat $JOB.check && return 1; }
}

choose_debian_kernel() {
	set_up_guest
	root=$(kernel_dir "$SERIES")
	release=$(<"$root/release")
	rehearsal+=(--kernel "$root/vmlinuz" --module "build/$SERIES/fbtrace.ko")
}

# bring NAME [FILE]: a program, if this machine has it, and its libraries.
bring() {
	local file=${2:-$(type -P "$1")}

	[[ $file ]] || return 0
	cp "$file" "$JOB/bin/$1"
	{ ldd "$file" 2>/dev/null || true; } | awk '$2 == "=>" && $3 ~ /^\// { print $3 }' |
		xargs -r cp -f -t $JOB/libraries
}

# Unpacked, and numbered in the order to load them.
bring_modules() {
	local file unpack number=10

	{ modprobe -C /dev/null -d "$root" -S "$release" -a --show-depends "$@" || true; } |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | while read -r file; do
		case $file in
		*.xz) unpack=(xz -dc) ;;
		*.zst) unpack=(zstd -dc) ;;
		*.gz) unpack=(gzip -dc) ;;
		*) unpack=(cat) ;;
		esac
		"${unpack[@]}" "$file" >$JOB/modules/$number.ko || true
		number=$((number + 1))
	done
}

make_job() {
	local program busybox

	rm -rf $JOB
	mkdir -p $JOB/{bin,libraries,modules}
	cp selftests/vm/demo.sh $JOB/job
	for program in bash head insmod ln mkdir mkfs.ext4 mount truncate umount; do
		bring $program
	done
	# With a static cat, the trace holds no loading of libraries.
	if busybox=$(type -P busybox) && ! ldd "$busybox" &>/dev/null; then
		bring cat "$busybox"
	else
		bring cat
	fi
	bring_modules ext4 loop
}

unset MAKEFLAGS
if is_debian; then
	selftests/packages.sh build guest
	type -P qemu-system-x86_64 >/dev/null || rehearsal+=(--qemu "$(qemu_path)")
fi
make -s -j"$(nproc)" tool

echo "$ ./fbtrace trace --tree --graph user:main -- ./fbtrace --version"
./fbtrace trace --tree --graph user:main -- ./fbtrace --version
echo

if ! choose_host_kernel; then
	is_debian || die "only on Debian can a kernel be fetched; here the demo needs QEMU and" \
		"the running kernel's image and headers. See docs/install.md"
	choose_debian_kernel
fi
make_job
echo "Booting Linux $release in QEMU..."
"${rehearsal[@]}" --job $JOB

[[ ! -e out.trace ]] || mv out.trace out.trace.old
mv $JOB/out.trace out.trace
echo
echo "The last trace is in out.trace. Read it here with: ./fbtrace report --tree"
