#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: layers.sh FILE...
# Checks that includes point one way, and prints each one that does not.
set -euo pipefail

# What each directory may include, besides its own files.
declare -A below=(
	[include/fbtrace]=""
	[kmod]="compat fire text"
	[kmod/text]="compat fire alloc.h"
	[kmod/fire]="compat"
	[kmod/compat]=""
	[kmod/shapes]=""
	[user]="base cmd lang"
	[user/cmd]="base trace lang kernel process arm record source view export"
	[user/source]="base trace kernel process arm record"
	[user/arm]="base trace lang kernel view"
	[user/record]="base trace process"
	[user/process]="base"
	[user/export]="base trace view"
	[user/view]="base trace"
	[user/kernel]="base trace"
	[user/lang]="base trace"
	[user/trace]="base"
	[user/base]=""
)

status=0
while IFS=: read -r file line text; do
	dir=${file%/*} header=${text#*\"} header=${header%%\"*}
	# The module's top directory is the one whose headers go by their bare names.
	[[ $dir == kmod && $header != */* ]] && continue
	if [[ ! -v below[$dir] || $header == *..* ||
		" ${dir##*/} ${below[$dir]} " != *" ${header%%/*} "* ]]; then
		echo "$file:$line: $dir may not include $header"
		status=1
	fi
done < <(grep -Hn '^# *include "' "$@")
exit $status
