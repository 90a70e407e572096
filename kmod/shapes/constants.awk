# SPDX-License-Identifier: GPL-2.0
# Turns constants.txt into the table of constants.c.

/^#/ {
	next
}

{
	for (i = 2; i <= NF; i++) {
		is_enumerator = sub(/^=/, "", $i)
		mask = split($i, parts, "/") > 1 ? parts[2] : parts[1]
		print is_enumerator ? "#if 1" : "#ifdef " parts[1]
		printf "CONSTANT(\"%s\", \"%s\", %s, %s)\n#endif\n", $1, parts[1], parts[1], mask
	}
}
