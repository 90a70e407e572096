#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: prepare.sh SERIES [fixtures]
# Builds what a guest of this kernel series needs, under build/SERIES.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=selftests/vm/cache.sh
. selftests/vm/cache.sh
PATH=$PATH:/usr/sbin:/sbin

series=$1
kernel=$(kernel_dir "$series")
release=$(<"$kernel/release")
build=build/$series

BOOT_MODULES=(virtio_pci 9pnet_virtio 9p overlay)
INSTALLED_MODULES=(dummy ext4 loop)

# Prints the files of the modules and of what they need, in the order to load them.
module_files() {
	modprobe -C /dev/null -d "$kernel" -S "$release" -a --show-depends "$@" |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }'
}

make_initramfs() {
	local tree=$build/initramfs file number=10

	mkdir -p "$tree"/{bin,modules}
	cp /bin/busybox "$tree/bin/"
	cp selftests/vm/init "$tree/"
	for file in $(module_files "${BOOT_MODULES[@]}"); do
		xz -dcf "$file" >"$tree/modules/$number.ko"
		number=$((number + 1))
	done
	(cd "$tree" && find . | cpio --quiet -o -H newc) >"$build/initramfs.cpio"
	rm -r "$tree"
}

# The guest's /lib/modules. All of Debian's would make libkmod slow under emulation.
install_modules() {
	local tree=$build/installed/lib/modules/$release file files

	rm -rf "$build/installed"
	mkdir -p "$tree"
	files=$(module_files "${INSTALLED_MODULES[@]}")
	for file in $files; do
		cp "$file" "$tree"
	done
	cp "$kernel"/modules/modules.{order,builtin,builtin.modinfo} "$tree"
	cp "$kernel/build/.config" "$tree/config"
	cp "$build/fbtrace.ko" "$tree"
	depmod -b "$build/installed" "$release"
}

# Kbuild makes a module's BTF only if the headers have a vmlinux, and 6.1's have none.
add_btf() {
	local base=$build/vmlinux-$release sectors offset size module

	if [[ ! -e $base ]]; then
		# The boot protocol's setup_sects, payload_offset and payload_length.
		read -r sectors < <(od -An -tu1 -j $((0x1f1)) -N 1 "$kernel/vmlinuz")
		read -r offset size < <(od -An -tu4 -j $((0x248)) -N 8 "$kernel/vmlinuz")
		dd if="$kernel/vmlinuz" iflag=skip_bytes,count_bytes bs=1M status=none \
			skip=$(((sectors + 1) * 512 + offset)) count="$size" |
			xz -d --single-stream >"$base.part"
		mv "$base.part" "$base"
	fi
	for module in "$@"; do
		[[ $(readelf -SW "$module") == *" .BTF "* ]] ||
			LLVM_OBJCOPY=objcopy pahole -J --btf_gen_floats --btf_base "$base" "$module"
	done
}

jobs=-j$(nproc)
build_module "$series" . "$build/module" -s "$jobs"
strip --strip-debug -o "$build/fbtrace.ko" "$build/module/fbtrace.ko"
if [[ ${2-} == fixtures ]]; then
	client=(-s "$jobs" "KCFLAGS=-I$PWD/include" "KBUILD_EXTRA_SYMBOLS=$PWD/$build/module/Module.symvers")
	build_module "$series" examples "$build/examples" "${client[@]}"
	# objtool knows nothing of GCC's return sleds, and the bare returns and calls are on purpose.
	EXPECTED_OUTPUT='sleds.o: warning: objtool|call without frame pointer|^Skipping BTF' \
		build_module "$series" selftests/fixtures "$build/fixtures" "${client[@]}" CONFIG_OBJTOOL_WERROR=
	[[ -e $kernel/build/vmlinux ]] || add_btf "$build"/fixtures/*.ko
fi
make_initramfs
install_modules
qemu_path >/dev/null
