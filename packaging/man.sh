#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: man.sh OUTPUT
# Makes the man pages: one for each command from its --help, and the others from docs/.
set -euo pipefail
cd "$(dirname "$0")/.."

output=$1
source=$(./fbtrace --version)
date=$(date -u -d "@${SOURCE_DATE_EPOCH:-$EPOCHSECONDS}" +%F)

declare -A pages=([usage]=fbtrace.1 [format]=fbtrace-format.5)
for topic in cookbook events export flight inside install language library programs providers \
	safety viewer views; do
	pages[$topic]=fbtrace-$topic.7
done

# Prints "NAME SUMMARY" for each.
commands() {
	./fbtrace --help | sed -n '/^Example/q; s/^  \([a-z]\)/\1/p'
}

# A link to another page names it, and any other leaves only its text.
resolve_links() {
	local script=(-e '/^<!--/,/-->/d; /^!\[/d') topic page

	for topic in "${!pages[@]}"; do
		page=${pages[$topic]}
		script+=(-e "s/\[([^][]+)\]\($topic\.md[^)]*\)/\1 (see **${page%.*}**(${page##*.}))/g")
	done
	sed -zE 's/(\[[^][\n]*)\n([^][\n]*\]\()/\1 \2/g' |
		sed -E "${script[@]}" -e 's/\[([^][]+)\]\([^)]*(#|\.md)[^)]*\)/\1/g'
}

# The docs' tables are too wide for a terminal, so a row becomes an entry of a list.
tables_to_lists() {
	awk '
	!/^\|/ { rows = 0; print; next }
	{
		gsub(/\\\|/, "\001")
		count = split(substr($0, 3, length($0) - 4), cells, / ?\| ?/)
		for (i = 1; i <= count; i++)
			gsub("\001", "|", cells[i])
	}
	++rows == 1 { for (i = 1; i <= count; i++) heads[i] = cells[i] }
	rows > 2 {
		printf "%s%s\n:", cells[1] ~ /^[0-9]/ ? heads[1] " " : "", cells[1]
		for (i = 2; i <= count; i++) {
			if (cells[i] != "")
				printf " %s%s%s", (count > 2 && heads[i] != "" ? "*" heads[i] ":* " : ""),
					cells[i], cells[i] ~ /[.?]$/ ? "" : "."
		}
		print "\n"
	}'
}

see_also() {
	printf '\n## SEE ALSO\n\n'
	if [[ $1 == fbtrace.1 ]]; then
		commands | sed 's/ .*/.1/; s/^/fbtrace-/'
		printf '%s\n' "${pages[@]}" | grep -vx "$1" | sort
	else
		echo fbtrace.1
	fi | sed -E 's/(.*)\.(.)/**\1**(\2),/; $s/,$//'
}

topic_page() {
	local doc=docs/$1.md page=${pages[$1]} title

	title=$(sed -n '1s/^# //p' "$doc")
	[[ $1 != usage ]] || title=$(./fbtrace --help | sed -n '/^$/{n; s/\.$//p; q}')
	{
		printf '## NAME\n\n%s - %s\n\n' "${page%.*}" "${title,}"
		[[ $1 != usage ]] || printf '## SYNOPSIS\n\n%s\n\n' \
			"$(./fbtrace --help | sed '/^$/Q; s/^.......//; s/^/    /')"
		echo '## DESCRIPTION'
		sed '1d; s/^## .*/\U&/' "$doc" | resolve_links | tables_to_lists
		see_also "$page"
	} | sed 's/^##/#/' | lowdown -s -Tman --out-no-smarty --parse-no-super --parse-no-metadata \
		--parse-no-intraemph \
		-M "title=$(tr '[:lower:]' '[:upper:]' <<<"${page%.*}")" -M "section=${page##*.}" \
		-M "date=$date" -M "source=$source" >"$output/man${page##*.}/$page"
}

command_page() {
	# shellcheck disable=SC2016 # the dollars are for sed
	local gnu_spelling='s/^usage:/Usage:/; 1,/^$/s/^   */  or: /; s/^Example:/Examples:/
		/^Examples:/,$s/^  /\n  $ /'

	# help2man gives the option to a shell.
	printf '[SEE ALSO]\n.BR fbtrace (1)\n' |
		help2man --no-info --name "${2,}" --source "$source" --version-string "${source#* }" \
			--include /dev/stdin --help-option "help $1 | sed '$gnu_spelling'" ./fbtrace |
		sed "s/^\.TH FBTRACE/&-${1^^}/; s/^fbtrace \\\\- /fbtrace-$1 \\\\- /" \
			>"$output/man1/fbtrace-$1.1"
}

rm -rf "$output"
mkdir -p "$output"/man{1,5,7}
commands | while read -r name summary; do
	command_page "$name" "$summary"
done
for topic in "${!pages[@]}"; do
	topic_page "$topic"
done
