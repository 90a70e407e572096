# SPDX-License-Identifier: GPL-2.0
# BTF runs the dimensions of an array together, so the module carries them for the tool.
#
# Reads "objdump --dwarf=info", and writes the assembly of an ELF note. That has a line
# "STRUCT MEMBER LENGTH LENGTH..." for each member with several dimensions. STRUCT is "-"
# where it has no name.

/^ *<[0-9]+><[0-9a-f]+>:/ {
	split($1, position, /[<>]+/)
	depth = position[2]
	entry = at_depth[depth] = position[3]
	parent = at_depth[depth - 1]
	tag = $NF
	if (tag == "(DW_TAG_member)")
		owner[members[++count] = entry] = parent
	next
}

/DW_AT_name/ {
	name[entry] = $NF
}

/DW_AT_type/ && tag == "(DW_TAG_member)" {
	gsub(/^<0x|>.*/, "", $NF)
	type[entry] = $NF
}

/DW_AT_(upper_bound|count)/ && tag == "(DW_TAG_subrange_type)" {
	lengths[parent] = lengths[parent] " " (number($NF) + ($0 ~ /upper_bound/))
	dimensions[parent]++
}

function number(text, value, i) {
	if (text !~ /^0x/)
		return text + 0
	for (i = 3; i <= length(text); i++)
		value = value * 16 + index("0123456789abcdef", substr(text, i, 1)) - 1
	return value
}

END {
	print ".section .note.fbtrace, \"a\", @note"
	print ".balign 4"
	print ".long 8, 2f - 1f, 1"
	print ".asciz \"fbtrace\""
	print "1:"
	for (i = 1; i <= count; i++) {
		member = members[i]
		if (dimensions[type[member]] > 1)
			printf ".ascii \"%s %s%s\\n\"\n", owner[member] in name ? name[owner[member]] : "-",
			       name[member], lengths[type[member]]
	}
	print "2: .balign 4"
}
