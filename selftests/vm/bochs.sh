#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: bochs.sh SERIES INITRAMFS OUT
#
# Boots a guest under Bochs, on one CPU that enforces IBT, and waits until it is off. Its first two
# serial ports become OUT/console and OUT/verdicts.
set -euo pipefail
# shellcheck source=selftests/vm/cache.sh
. "$(dirname "$0")/cache.sh"

TIMEOUT=1800
# Instructions in one of the guest's seconds. The TSC counts them, whatever CPUID says of its rate.
IPS=100000000

options=("console=ttyS0,115200" loglevel=5 oops=panic panic=-1 cryptomgr.notests tsc=reliable)
options+=("tsc_early_khz=$((IPS / 1000))")
# The guest outlives a missing endbr64, and so can say which test met it.
options+=(ibt=warn)
# Indirect branches stay where the compiler put them, as on a CPU that needs no thunks.
options+=(indirect_target_selection=off)
# The kernel warns of this model's XSAVE layout, and of its topology.
options+=(noxsave clearcpuid=ht)

kernel=$(kernel_dir "$1")
out=$(realpath "$3")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Bochs cannot load a kernel itself.
mkdir "$scratch/disc"
cp "$2" "$scratch/disc/initrd"
cd "$scratch"
cp "$kernel/vmlinuz" /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 disc
echo "default vmlinuz initrd=initrd ${options[*]}" >disc/isolinux.cfg
genisoimage -quiet -o disc.iso -b isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table disc

cat >bochsrc <<EOT
cpu: model=tigerlake, ips=$IPS, reset_on_triple_fault=0
memory: guest=768, host=768
clock: sync=none
ata0-master: type=cdrom, path=disc.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev="$out/console"
com2: enabled=1, mode=file, dev="$out/verdicts"
display_library: term
sound: driver=dummy
speaker: enabled=0
error: action=ignore
panic: action=fatal
EOT

# Debian's Bochs draws its screen on a terminal of its own, and stalls unless that is read.
drain_screen() {
	local line

	while read -r line; do
		echo "$line"
		[[ ! $line =~ connected\ to\ screen\ \"(.*)\" ]] ||
			cat "${BASH_REMATCH[1]}" &>/dev/null &
	done
}

# It also starts in its debugger.
printf 'continue\nquit\n' >commands
status=0
TERM=vt100 timeout --foreground -s KILL $TIMEOUT stdbuf -oL bochs-bin -q -f bochsrc -rc commands \
	</dev/null 2>&1 | drain_screen >"$out/bochs.log" || status=$?

# To Bochs, even switching off is a panic, so its status says nothing else.
((status != 137)) || die "the guest did not finish in $TIMEOUT seconds"
grep -q 'soft power off' "$out/bochs.log" || die "the guest did not switch off; see $out/bochs.log"
