#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: deb.sh VERSION OUTPUT
# Builds the Debian packages from a copy of the sources, and leaves them in OUTPUT.
set -euo pipefail
cd "$(dirname "$0")/.."
unset MAKEFLAGS

version=$1 output=$2
tree=$output/fbtrace

selftests/packages.sh build man deb
rm -rf "$tree" "$output"/fbtrace*_*
mkdir -p "$tree"
cp -a CHANGELOG.md Kbuild Makefile README.md agent core docs examples include kmod lib \
	packaging tools user packaging/debian "$tree"

# The history is git's, so the changelog only carries the version.
cat >"$tree/debian/changelog" <<-EOT
	fbtrace ($version) unstable; urgency=medium

	  * Build version $version from the source tree.

	 -- $(sed -n 's/^Maintainer: //p' "$tree/debian/control")  $(date -Ru -d "@${SOURCE_DATE_EPOCH:-$EPOCHSECONDS}")
EOT

# The objects are outside the copy, so that the next build can use them.
(cd "$tree" && BUILD=../objects dpkg-buildpackage --build=binary --no-sign --no-pre-clean \
	--check-builddeps)
ls "$output"/*.deb
