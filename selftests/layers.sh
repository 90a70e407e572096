#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: layers.sh FILE...
# Checks that includes point one way, between directories and between files, and prints those
# that do not. A source file and its header count as one.
set -euo pipefail

# What each directory may include, besides its own files.
declare -A below=(
	[include/fbtrace]=""
	[core]=""
	[agent]="core"
	[lib]=""
	[kmod]="base compat fire text provider recording"
	[kmod/recording]="core base compat fire text provider"
	[kmod/provider]="base compat fire text"
	[kmod/text]="core base compat fire"
	[kmod/fire]="core compat"
	[kmod/base]=""
	[kmod/compat]=""
	[kmod/shapes]=""
	[user]="base cmd lang rehearse"
	[user/cmd]="base trace lang kernel process binary program arm record source view browse export rehearse"
	[user/rehearse]="base kernel"
	[user/source]="agent core base trace kernel process program inject follow drain arm record"
	[user/drain]="agent core base trace process inject record"
	[user/follow]="agent base trace process binary program inject"
	[user/program]="agent base trace lang kernel process binary inject"
	[user/inject]="agent base process"
	[user/binary]="agent lib base"
	[user/arm]="base trace lang kernel view"
	[user/record]="core base trace process"
	[user/process]="base"
	[user/browse]="base trace view"
	[user/export]="base trace view"
	[user/view]="base trace"
	[user/kernel]="base trace"
	[user/lang]="base trace"
	[user/trace]="base"
	[user/base]=""
)

status=0
edges=()
while IFS=: read -r file line text; do
	dir=${file%/*} header=${text#*\"} header=${header%%\"*}
	[[ $header == core/* || $header == agent/* || $header == lib/* ]] && path=$header || path=${file%%/*}/$header
	edges+=("${file%.*} ${path%.*}")
	# The module's top directory is the one whose headers go by their bare names.
	[[ $dir == kmod && $header != */* ]] && continue
	if [[ ! -v below[$dir] || $header == *..* ||
		" ${dir##*/} ${below[$dir]} " != *" ${header%%/*} "* ]]; then
		echo "$file:$line: $dir may not include $header"
		status=1
	fi
done < <(grep -Hn '^# *include "' "$@")

# It names the files of each circle that it finds.
printf '%s\n' "${edges[@]}" | tsort >/dev/null || status=1
exit $status
