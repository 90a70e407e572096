# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Downloads guest kernels and QEMU and unpacks them into a cache. Nothing is
# installed: /boot, the package database and the apt sources stay as they are.

CACHE=${FBTRACE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/fbtrace}

# QEMU 7.2 runs "lock push" where hardware traps, so the lock engine needs this.
QEMU_MIN_MAJOR=10

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# The host's Debian sources plus backports, from the mirrors the host uses.
debian_sources() {
	local signed="[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
	local uri suite label

	# shellcheck disable=SC2016 # apt expands these fields
	apt-get indextargets --format '$(REPO_URI) $(CODENAME) $(LABEL)' 'Origin: Debian' |
		sort -u | while read -r uri suite label; do
		echo "deb $signed $uri $suite main"
		if [[ $label == Debian && $suite != *-* ]]; then
			echo "deb $signed $uri $suite-backports main"
		fi
	done
}

# Runs an apt tool on the cache's own sources and lists.
private_apt() {
	local tool=$1

	shift
	"$tool" -o Dir::Etc::SourceList="$CACHE/apt/sources.list" -o Dir::Etc::SourceParts=- \
		-o Dir::State::Lists="$CACHE/apt/lists" -o Dir::Cache="$CACHE/apt" \
		-o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)" "$@"
}

refresh_lists() {
	mkdir -p "$CACHE/apt/lists/partial" "$CACHE/apt/archives/partial"
	debian_sources >"$CACHE/apt/sources.list"
	[[ -s $CACHE/apt/sources.list ]] ||
		die "apt knows no Debian mirror; run 'apt-get update' on a Debian machine"
	private_apt apt-get -qq update >&2
}

# depends PACKAGE PATTERN: its direct dependencies that match.
depends() {
	private_apt apt-cache depends "$1" | awk -v want="$2" '/Depends:/ && $2 ~ want { print $2 }'
}

unpack_debs() {
	local deb

	for deb in "$1"/*.deb; do
		dpkg-deb -x "$deb" "$2"
		rm "$deb"
	done
}

# Debian's header trees refer to each other by absolute path.
relocate_headers() {
	local tree=$1 final=$2 link

	sed -i "s| /usr/src/| $final/usr/src/|" "$tree"/usr/src/linux-headers-*-amd64/Makefile
	find "$tree/usr/src" -type l -lname '/*' | while read -r link; do
		ln -sfn "$final$(readlink "$link")" "$link"
	done
}

# Old kernel builds leave the mirrors, so a series is named by its meta-package.
meta_package() {
	local kind=$1 series=$2

	if [[ -n $(depends "linux-$kind-$series-amd64" "^linux-$kind-" 2>/dev/null) ]]; then
		echo "linux-$kind-$series-amd64"
	elif [[ $(depends "linux-$kind-amd64" "^linux-$kind-") == "linux-$kind-$series."* ]]; then
		echo "linux-$kind-amd64"
	else
		die "this Debian release has no Linux $series"
	fi
}

# Leaves vmlinuz, build (the headers) and modules in the directory it is given.
fetch_kernel() {
	local tree=$1 final=$2 series=$3 meta image headers release packages

	meta=$(meta_package image "$series") || exit
	image=$(depends "$meta" '^linux-image-')
	release=${image#linux-image-}
	headers=linux-headers-$release
	mapfile -t packages < <(depends "$headers" '^linux-(headers|kbuild)-')
	(cd "$tree" && private_apt apt-get -qq download "$image" "$headers" "${packages[@]}")
	unpack_debs "$tree" "$tree"
	relocate_headers "$tree" "$final"

	[[ -e $tree/lib ]] || ln -s usr/lib "$tree/lib"
	PATH=$PATH:/sbin depmod -b "$tree" "$release"
	ln -s "boot/vmlinuz-$release" "$tree/vmlinuz"
	ln -s "usr/src/$headers" "$tree/build"
	ln -s "lib/modules/$release" "$tree/modules"
	echo "$release" >"$tree/release"
}

# Takes QEMU and those of its libraries that the host lacks.
fetch_qemu() {
	local tree=$1 codename

	codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	private_apt apt-get -qq -y install --download-only --reinstall --no-install-recommends \
		-t "$codename-backports" qemu-system-x86 qemu-system-common qemu-system-data seabios
	unpack_debs "$CACHE/apt/archives" "$tree"
	cat >"$tree/qemu" <<-'EOT'
		#!/bin/sh
		top=$(dirname "$0")
		LD_LIBRARY_PATH=$top/usr/lib/x86_64-linux-gnu:$top/lib/x86_64-linux-gnu \
		QEMU_MODULE_DIR=$top/usr/lib/x86_64-linux-gnu/qemu \
		exec "$top/usr/bin/qemu-system-x86_64" -L "$top/usr/share/qemu" \
			-L "$top/usr/share/seabios" "$@"
	EOT
	chmod +x "$tree/qemu"
}

# cached NAME FETCH [ARG]...: prints the entry's directory, filling it first if
# need be. The rename keeps an interrupted download from looking complete.
cached() {
	local final=$CACHE/$1 fetch=$2

	shift 2
	mkdir -p "$CACHE"
	(
		set -e
		flock 9
		[[ ! -d $final ]] || exit 0
		echo "Fetching ${final##*/} into $CACHE"
		rm -rf "$final.part"
		mkdir "$final.part"
		refresh_lists
		"$fetch" "$final.part" "$final" "$@"
		mv "$final.part" "$final"
	) 9>"$CACHE/lock" >&2
	# Not "|| die": that would switch set -e off in the subshell.
	[[ -d $final ]] || die "could not fetch ${final##*/}"
	echo "$final"
}

kernel_dir() {
	cached "linux-$1" fetch_kernel "$1"
}

qemu_path() {
	local major dir

	major=$(qemu-system-x86_64 --version 2>/dev/null | sed -n '1s/.*version \([0-9]*\).*/\1/p') ||
		major=0
	if ((${major:-0} >= QEMU_MIN_MAJOR)); then
		command -v qemu-system-x86_64
	else
		dir=$(cached qemu fetch_qemu)
		[[ -n $dir ]] && echo "$dir/qemu"
	fi
}
