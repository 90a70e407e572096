#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The guest's half of `make demo`: a rehearsal's job, with what ../demo.sh has brought along.
set -euo pipefail
shopt -s nullglob
export TERM=dumb

show() {
	printf '\n# %s\n' "$1"
	eval "$1"
}

# Some are alternatives, for CPUs that this is not.
for module in /modules/*; do
	insmod "$module" 2>/dev/null || true
done

# A file on a real file system that is not in the page cache, if this kernel has one.
mkdir mnt
truncate -s 32M disk
probes="-p 'vfs_*'"
if mkfs.ext4 -q disk && mount -o loop disk mnt; then
	echo "hello from the guest" >mnt/file
	umount mnt
	mount -o loop,noatime disk mnt
	probes+=" -p 'ext4_*'"
else
	echo "With no ext4 on a loop device, the file is on tmpfs."
	echo "hello from the guest" >mnt/file
fi
ln -s /fbtrace.ko .

show "insmod fbtrace.ko"
for engine in "--engine int3 " ""; do
	show "fbtrace probe add ${engine}vfs_read:entry"
	show "fbtrace record -o out.trace -- head -n 1 /proc/version"
	show "fbtrace report out.trace"
	show "fbtrace probe list"
	show "fbtrace probe clear"
done

show "fbtrace record $probes -- cat mnt/file"
show "fbtrace report --tree"
