#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: build_kernel.sh NAME
# Builds Debian's source as configs/NAME.config says, into the cache, as the series NAME.
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck source=selftests/vm/cache.sh
. ./cache.sh
PATH=$PATH:/usr/sbin:/sbin

name=$1
config=$(cat configs/common.config "configs/$name.config")
source=$(sed -n 's/^# source: //p' <<<"$config")
version=$(sed -n 's/^# version: //p' <<<"$config")

../packages.sh build guest kernel
tree=$(SUITE=$(suite_of "$source") cached "linux-$name" fetch_source "$source")
! cmp -s - "$tree/built.config" <<<"$config" || exit 0

echo "Building the $name kernel in $tree" >&2
# Kbuild would keep these modules, whose BTF fits only the old kernel's.
rm -rf "../../build/$name"
cd "$tree/linux"
[[ ! $version ]] ||
	sed -i -E "s/^(VERSION =).*/\1 ${version%.*}/; s/^(PATCHLEVEL =).*/\1 ${version#*.}/" Makefile
MAKEFLAGS="-s -j$(nproc)"
export MAKEFLAGS
echo "$config" >../wanted.config
make KCONFIG_ALLCONFIG=../wanted.config allnoconfig
# Kconfig drops an option whose dependencies are unmet, and says nothing.
! grep ^CONFIG_ ../wanted.config | grep -vxFf .config || die "Kconfig did not take the options above"
make bzImage modules
make INSTALL_MOD_PATH="$tree" INSTALL_MOD_STRIP=1 modules_install

release=$(make kernelrelease)
cd ..
ln -sfn linux/arch/x86/boot/bzImage vmlinuz
ln -sfn linux build
ln -sfn "lib/modules/$release" modules
echo "$release" >release
mv wanted.config built.config
