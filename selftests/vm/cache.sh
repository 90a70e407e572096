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

# The Debian release that each series comes from. Another than the host's brings its compiler.
declare -A SUITES=([5.10]=bullseye [6.1]=bookworm [6.12]=bookworm [6.12rt]=bookworm [7.2]=trixie
	[7.3]=trixie)
declare -A COMPILERS=([bookworm]="gcc-12 libssl3" [trixie]="gcc-14 libssl3t64")
TOOLCHAIN=(bash binutils coreutils dash diffutils findutils grep make mawk pahole sed sparse)

host_suite() {
	sed -n 's/^VERSION_CODENAME=//p' /etc/os-release
}

# Nothing, if that is the host's.
suite_of() {
	[[ ${SUITES[$1]-} == "$(host_suite)" ]] || echo "${SUITES[$1]-}"
}

# The host's Debian sources plus backports, or those of $SUITE, from the mirrors the host uses.
debian_sources() {
	local signed="[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
	local uri suite label

	# shellcheck disable=SC2016 # apt expands these fields
	apt-get indextargets --format '$(REPO_URI) $(CODENAME) $(LABEL)' 'Origin: Debian' |
		sort -u | while read -r uri suite label; do
		if [[ $label == Debian && $suite != *-* ]]; then
			echo "deb $signed $uri ${SUITE:-$suite} main"
			[[ ! ${COMPILERS[${SUITE:-$suite}]-} ]] || # the others have no backports
				echo "deb $signed $uri ${SUITE:-$suite}-backports main"
		elif [[ -z ${SUITE-} ]]; then
			echo "deb $signed $uri $suite main"
		fi
	done
}

apt_dir() {
	echo "$CACHE/apt${SUITE:+-$SUITE}"
}

# Runs an apt tool on the cache's own sources and lists. Of $SUITE, nothing is installed.
private_apt() {
	local tool=$1 dir other=()

	shift
	dir=$(apt_dir)
	[[ -z ${SUITE-} ]] ||
		other=(-o Dir::State::status=/dev/null -o "APT::Default-Release=/^$SUITE(-backports)?$/")
	"$tool" -o Dir::Etc::SourceList="$dir/sources.list" -o Dir::Etc::SourceParts=- \
		-o Dir::State::Lists="$dir/lists" -o Dir::Cache="$dir" "${other[@]}" \
		-o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)" "$@"
}

refresh_lists() {
	local dir

	dir=$(apt_dir)
	mkdir -p "$dir/lists/partial" "$dir/archives/partial"
	debian_sources >"$dir/sources.list"
	[[ -s $dir/sources.list ]] ||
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

	sed -i "s|\([ =]\)/usr/src/|\1$final/usr/src/|" "$tree"/usr/src/linux-headers-*-amd64/Makefile
	find "$tree/usr/src" -type l -lname '/*' | while read -r link; do
		ln -sfn "$final$(readlink "$link")" "$link"
	done
}

# Old builds leave the mirrors, so this takes the latest of the series.
image_package() {
	local version=${1%rt} flavour=amd64

	[[ $1 != *rt ]] || flavour=rt-amd64
	private_apt apt-cache pkgnames "linux-image-$version." |
		grep -E "[0-9]-$flavour\$" | sort -V | tail -n 1 | grep . ||
		die "this Debian release has no Linux $1"
}

# Leaves vmlinuz, build (the headers) and modules in the directory it is given.
fetch_kernel() {
	local tree=$1 final=$2 series=$3 image headers release packages directory

	image=$(image_package "$series") || exit
	release=${image#linux-image-}
	headers=linux-headers-$release
	mapfile -t packages < <(depends "$headers" '^linux-(headers|kbuild)-'
		depends "$image" '^linux-(base|binary|modules)-')
	(cd "$tree" && private_apt apt-get -qq download "$image" "$headers" "${packages[@]}")
	unpack_debs "$tree" "$tree"
	relocate_headers "$tree" "$final"
	if [[ ${SUITE-} && ${COMPILERS[$SUITE]-} ]]; then
		read -ra packages <<<"${COMPILERS[$SUITE]}"
		private_apt apt-get -qq -y install --download-only --no-install-recommends \
			"${TOOLCHAIN[@]}" "${packages[@]}"
		unpack_debs "$(apt_dir)/archives" "$tree/toolchain"
		# Debian 12's packages are not all under /usr yet.
		for directory in "$tree"/toolchain/{bin,sbin,lib,lib64}; do
			[[ -L $directory ]] || cp -al "$directory" "$tree/toolchain/usr"
		done
		ln -s mawk "$tree/toolchain/usr/bin/awk"
	fi

	[[ -e $tree/lib ]] || ln -s usr/lib "$tree/lib"
	PATH=$PATH:/sbin depmod -b "$tree" "$release"
	ln -s "$(cd "$tree" && find . -name 'vmlinuz*')" "$tree/vmlinuz"
	ln -s "usr/src/$headers" "$tree/build"
	ln -s "lib/modules/$release" "$tree/modules"
	echo "$release" >"$tree/release"
}

# Leaves the unpacked source in linux.
fetch_source() {
	local tree=$1 package=linux-source-$3

	(cd "$tree" && private_apt apt-get -qq download "$package")
	mkdir "$tree/linux"
	dpkg-deb --fsys-tarfile "$tree"/*.deb | tar -xO "./usr/src/$package.tar.xz" |
		tar -xJ --strip-components=1 -C "$tree/linux"
	rm "$tree"/*.deb
}

# Takes QEMU and those of its libraries that the host lacks.
fetch_qemu() {
	local tree=$1 newer=()

	[[ $(host_suite) != bookworm ]] || newer=(-t bookworm-backports)
	private_apt apt-get -qq -y install --download-only --reinstall --no-install-recommends \
		"${newer[@]}" qemu-system-x86 qemu-system-common qemu-system-data seabios
	unpack_debs "$(apt_dir)/archives" "$tree"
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
	[[ ! -d $final ]] || { echo "$final" && return; }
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
	local SUITE

	SUITE=$(suite_of "$1")
	[[ $1 == [0-9]* || -e $CACHE/linux-$1/release ]] ||
		die "'selftests/vm/build_kernel.sh $1' builds that kernel"
	cached "linux-$1" fetch_kernel "$1"
}

# build_module SERIES SOURCE OUTPUT [MAKE ARGUMENT]...
# A kernel that has a toolchain gets it in place of /usr, in a mount namespace.
build_module() {
	local kernel enter=()

	kernel=$(kernel_dir "$1")
	[[ ${SUITES[$1]-} != bullseye ]] || set -- "$@" CC=gcc
	shift
	# shellcheck disable=SC2016 # for the inner shell
	[[ ! -d $kernel/toolchain ]] || enter=(unshare --map-root-user --mount sh -c
		'mount --bind "$0" /usr && PATH=/usr/bin exec "$@"' "$kernel/toolchain/usr")
	MAKEFLAGS='' "${enter[@]}" kmod/build.sh "$kernel/build" "$@"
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
