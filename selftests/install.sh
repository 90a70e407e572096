#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: install.sh [CHECK]...
#
# Tests what is installed, and installing it. Each check gives one verdict, and leaves its log
# in build/install. The last three need root, for a minimal Debian in a directory.
# shellcheck disable=SC2317 # the checks are called by name
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=selftests/vm/cache.sh
. selftests/vm/cache.sh
# shellcheck source=selftests/install/root.sh
. selftests/install/root.sh
PATH=$PATH:/usr/sbin:/sbin

OUT=build/install
SERIES=${KERNEL:-6.1}

# Not under the checkout, where other users may be unable to go.
make_scratch() {
	scratch=$(mktemp -d -p /var/tmp)
	trap 'rm -rf --one-file-system "$scratch"' EXIT
	chmod 755 "$scratch"
}

check_help() {
	local verb option

	./fbtrace --help | grep -A1 '^Example' | grep '^  fbtrace '
	for verb in $(./fbtrace --complete '' | sed '1d; s/\t.*//'); do
		./fbtrace "$verb" --help | grep -A1 '^Example' | grep "^  .*fbtrace $verb\b"
		# Completion offers what the help lists, so each of those must be real.
		for option in $(./fbtrace --complete "$verb" -- | sed '1d; s/\t.*//'); do
			[[ $verb != probe ]] || continue
			[[ $(./fbtrace "$verb" "$option" --help --help 2>&1) != *"unknown option"* ]]
		done
	done
}

words() {
	grep -oE '[[:alnum:]_]+' | tr '[:upper:]' '[:lower:]' | sort -u
}

# Markup that is misread loses words.
check_man() {
	local page topic

	make -s man
	for page in build/man/man?/*; do
		topic=${page##*[-/]} topic=${topic%.*}
		MANWIDTH=200 man --warnings --nh -l "$page" 2>"$scratch/warnings" | words >"$scratch/words"
		case $page in
		*/fbtrace.1) sed 1d docs/usage.md ;;
		*.1) ./fbtrace help "$topic" | sed '1s/usage//; /^Example/d' ;;
		*) cat "docs/$topic.md" ;;
		esac | sed -E '/^<!--/,/-->/d; /^(!\[|```)/d; s/\]\([^)]*\)/]/g' |
			sed '$!N; /\n|---/d; P; D' | words | comm -23 - "$scratch/words" |
			cat - "$scratch/warnings" | sed "s|^|$page: |"
	done | diff /dev/null -
}

check_completion() {
	make -s install-tool PREFIX="$scratch"
	python3 selftests/install/shells.py bash "$scratch"
	python3 selftests/install/shells.py zsh "$scratch"
}

check_destdir() {
	local kernel stage="$scratch/a stage" before

	kernel=$(kernel_dir 6.12)
	mkdir -p "$stage/opt/x/bin" "$stage/lib/modules"
	before=$(find "$stage")
	make -s -j"$(nproc)" install DESTDIR="$stage" PREFIX=/opt/x KDIR="$kernel/build" \
		MODULE_BUILD=build/6.12/module
	[[ $("$stage/opt/x/bin/fbtrace" --version) == \
		"fbtrace $(modinfo -F version "$stage/lib/modules/$(<"$kernel/release")/updates/fbtrace.ko")" ]]
	ls "$stage"/opt/x/{include/fbtrace/emit.h,share/man/man{1/fbtrace.1,5/fbtrace-format.5}}
	make -s uninstall DESTDIR="$stage" PREFIX=/opt/x
	diff <(echo "$before") <(find "$stage")
}

check_lintian() {
	make -s deb
	lintian --fail-on error,warning --allow-root build/deb/*.changes
}

name_root() {
	((!EUID)) || die "this check needs root"
	selftests/packages.sh root
	root=$scratch/root
}

copy_root() {
	name_root
	selftests/vm/prepare.sh "$SERIES"
	release=$(<"$(kernel_dir "$SERIES")/release")
	cp -a --reflink=auto "$(root_dir "$release")" "$root"
	cp selftests/install/guest.sh "$root/srv"
	inside "$root" "echo a-new-machine >/etc/hostname; apt-get -q update"
}

# Every name, and what the module index holds. DKMS makes itself a key when it first builds.
list_files() {
	(cd "$root" && find . \( -path ./srv -o -path ./var/log -o -path './var/lib/dkms/mok.*' \) \
		-prune -o -print | sort && cksum "lib/modules/$release"/modules.{dep,alias,symbols}*)
}

# try_out INSTALL REMOVE signed|unsigned
try_out() {
	list_files >"$scratch/before"
	inside "$root" "$1"
	selftests/vm/run.sh --root "$root" --timeout 300 "$SERIES" "$scratch/out" \
		"/srv/guest.sh $3" </dev/null
	inside "$root" "$2"
	list_files | diff "$scratch/before" -
}

check_packages() {
	make -s deb
	copy_root
	cp build/deb/fbtrace{,-dkms}_*.deb "$root/srv"
	# shellcheck disable=SC2016 # for the shell inside
	inside "$root" 'apt-get -qy install openssl
		for deb in /srv/*.deb; do apt-get -qy satisfy "$(dpkg-deb -f $deb Depends)"; done'
	# A new kernel gets the module if it can take it, and is installed all the same if not.
	try_out "dpkg -i /srv/*.deb
		mkdir -p /lib/modules/6.0-bare/build/include/generated
		grep -v CONFIG_KPROBES /lib/modules/$release/build/include/generated/autoconf.h \\
			>/lib/modules/6.0-bare/build/include/generated/autoconf.h
		/etc/kernel/postinst.d/dkms 6.0-bare
		rm -r /lib/modules/6.0-bare
		dkms uninstall fbtrace/$(./fbtrace --version | cut -d' ' -f2) -k $release
		/etc/kernel/postinst.d/dkms $release" "dpkg --purge fbtrace fbtrace-dkms" signed
}

# What is committed, not what is in the working tree.
check_clone() {
	copy_root
	git clone -q --bare "file://$PWD" "$root/srv/fbtrace.git"
	inside "$root" "apt-get -qy install git
		git clone file:///srv/fbtrace.git /srv/fbtrace
		/srv/fbtrace/selftests/packages.sh build"
	try_out "make -C /srv/fbtrace -j$(nproc) install KDIR=/lib/modules/$release/build" \
		"make -C /srv/fbtrace uninstall" unsigned
}

# The README's two commands, as an ordinary user who has only what it says that they need.
# $DEBIAN names another release than this machine's.
check_readme() {
	name_root
	SUITE=${DEBIAN-} bootstrap "$root"
	git clone -q --bare "file://$PWD" "$root/srv/fbtrace.git"
	inside "$root" "apt-get -q update; apt-get -qy install git make sudo
		useradd -m user; chown -R user /srv/fbtrace.git
		echo 'user ALL=NOPASSWD: ALL' >/etc/sudoers.d/user
		su - user -c 'git clone file:///srv/fbtrace.git && cd fbtrace && make demo &&
			./fbtrace report out.trace | grep ext4_file_open && make test'"
}

unset MAKEFLAGS
selftests/packages.sh build guest man install
make -s -j"$(nproc)" tool
mkdir -p $OUT
failed=0
(($#)) || set -- help man completion destdir lintian packages clone readme
for check in "$@"; do
	SECONDS=0
	# In the background, because set -e does nothing in a condition.
	(make_scratch && set -x; "check_$check") >"$OUT/$check.log" 2>&1 &
	if wait $!; then
		echo "PASS install/$check ($SECONDS s)"
	else
		tail -n 30 "$OUT/$check.log" >&2
		echo "FAIL install/$check"
		failed=1
	fi
done
exit $failed
