#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: run.sh [OPTION]... SERIES OUT COMMAND
#
# Runs a shell command in a throwaway guest that prepare.sh has built, and exits
# with its status. It starts in the empty /run/work with fbtrace on its PATH,
# $TOP naming the checkout and $BUILD the series' build directory. The directory
# OUT is /run/out, and all that the guest can change on the host.
#
#   --smp SPEC       as QEMU's -smp (2)
#   --cpu MODEL      as QEMU's -cpu; forces emulation
#   --append TEXT    more for the kernel's command line
#   --hpet           do not tell the kernel to trust the TSC
#   --icount         one instruction is one nanosecond; implies one CPU
#   --paced          the same with any number of CPUs, so that a slow host causes no stall
#   --parallel       a host thread for each CPU, of which only one is started: patch with
#                    no more than that online
#   --can-suspend    9p does not survive a suspend, so bring what bundle.sh lists
#                    instead; of /run/out, only the file verdicts reaches the host
#   --gdb            let gdb attach, by way of the socket OUT/gdb
#   --root DIR       boot on these files, with their own modules, not on the host's
#   --timeout SECS   fail after this long (600; 0 for never)
set -euo pipefail
top=$(realpath "$(dirname "$0")/../..")
# shellcheck source=selftests/vm/cache.sh
. "$top/selftests/vm/cache.sh"

smp=2 cpu='' append='' clock=tsc=reliable timeout=600 accel=() bundled='' gdb='' root=''
while [[ $1 == --* ]]; do
	case $1 in
	--smp) smp=$2 && shift ;;
	--cpu) cpu=$2 && shift ;;
	--append) append+=" $2" && shift ;;
	--hpet) clock=tsc=unstable ;;
	--icount) smp=1 accel=(-accel tcg -icount "shift=0,sleep=off") ;;
	--can-suspend) bundled=1 ;;
	--gdb) gdb=1 ;;
	--root) root=$(realpath "$2") && shift ;;
	--parallel) accel=(-accel "tcg,thread=multi") append+=" maxcpus=1" ;;
	--paced) accel=(-accel tcg -icount shift=0) ;;
	--timeout) timeout=$2 && shift ;;
	*) die "unknown option $1" ;;
	esac
	shift
done
series=$1 command=$3
mkdir -p "$2"
out=$(realpath "$2")
kernel=$(kernel_dir "$series")
qemu=$(qemu_path)
build=$top/build/$series

# /dev/kvm can be there and not work, and then the guest hangs.
if ((!${#accel[@]})) && [[ -z $cpu && -w /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo; then
	accel=(-accel kvm) cpu=host
fi
# With a thread for each CPU, QEMU can keep running code that the guest has overwritten.
((${#accel[@]})) || accel=(-accel "tcg,thread=single")

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
[[ $root ]] || installed=$build/installed
echo "${installed-}/lib/modules/$(<"$kernel/release")" >"$scratch/installed"
{
	printf 'export TOP=%q BUILD=%q TERM=%q\n' "$top" "$build" "${TERM:-dumb}"
	printf 'export HOME=/root PAGER= PATH=%q:/usr/sbin:/usr/bin:/sbin:/bin\n' "$top"
	printf 'cd /run/work\n%s\n' "$command"
} >"$scratch/job"
(cd "$scratch" && printf '%s\n' installed job | cpio --quiet -o -H newc) |
	cat "$build/initramfs.cpio" - >"$scratch/initramfs"

share() {
	echo "local,path=${1//,/,,},mount_tag=$2,security_model=none,multidevs=remap"
}

# An alarm set inside the guest could go off before a slow suspend is over.
wake_after_each_suspend() {
	local line

	while read -r line; do
		case $line in
		*'"QMP"'*) echo '{"execute": "qmp_capabilities"}' ;;
		*'"SUSPEND"'*) echo '{"execute": "system_wakeup"}' ;;
		esac
	done
}

if [[ $bundled ]]; then
	"$top/selftests/vm/bundle.sh" "$series" >>"$scratch/initramfs"
	mkfifo "$scratch"/monitor.{in,out}
	wake_after_each_suspend <>"$scratch/monitor.out" 1<>"$scratch/monitor.in" &
	trap 'kill $!; rm -rf "$scratch"' EXIT
	devices=(-serial "file:$out/verdicts" -qmp "pipe:$scratch/monitor")
	append+=" no_console_suspend"
else
	devices=(-virtfs "$(share "${root:-/}" host),readonly=on" -virtfs "$(share "$out" out)")
fi
# A socket's path is limited to 107 bytes.
[[ ! $gdb ]] || devices+=(-gdb "unix:${2//,/,,}/gdb,server=on,wait=off")

status=0
timeout --foreground "$timeout" "$qemu" -nodefaults -display none -no-reboot \
	"${accel[@]}" -cpu "${cpu:-qemu64}" -smp "$smp" -m 2G \
	-kernel "$kernel/vmlinuz" -initrd "$scratch/initramfs" \
	-append "console=ttyS0 loglevel=4 oops=panic panic=-1 cryptomgr.notests no_timer_check $clock $append" \
	-chardev stdio,id=console,signal=off -serial chardev:console \
	-serial "file:$scratch/verdict" "${devices[@]}" || status=$?

((status != 124)) || die "the guest did not finish in $timeout seconds"
verdict=$(tr -d '\r\n' <"$scratch/verdict")
[[ $verdict =~ ^[0-9]+$ ]] || die "the guest stopped without a verdict"
exit "$verdict"
