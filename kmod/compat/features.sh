#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# usage: features.sh TRIALS COMPILER [FLAG]...
#
# Prints features.h. A trial is one line, and has failed if the compiler names that
# line. One run serves them all, since reading the headers is what takes the time.
set -eu
trials=$1
shift

complaints=$(LC_ALL=C "$@" -fsyntax-only -Werror=implicit-function-declaration \
	-Werror=incompatible-pointer-types -Werror=int-conversion -Wno-fatal-errors \
	-x c "$trials" 2>&1) || true
refusal=$(printf '%s\n' "$complaints" | sed -n 's/^.*compat\/config\.h.*error: [^"]*"\(.*\)"$/\1/p')
if [ -n "$refusal" ]; then
	echo "$refusal." >&2
	exit 1
fi

features=$(printf '%s\n' "$complaints" | awk -F '[:(,]' '
	NR == FNR { if ($1 ~ /trials\.h$/) failed[$2] = 1; stopped += /fatal error/; next }
	/^TRY/ && !(FNR in failed) && !stopped { print "#define FBT_HAVE_" $2 }' - "$trials")

case $features in
*THE_IMPOSSIBLE*) ;;
*HAVE_HEADERS*) printf '%s\n' "$features" && exit ;;
esac
printf '%s\n' "$complaints" "$1 cannot compile the kernel's headers; see above." >&2
exit 1
