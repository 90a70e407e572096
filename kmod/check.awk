# SPDX-License-Identifier: GPL-2.0
# The rules of check.sh, over objdump's symbols, disassembly and relocations.
#
# The exceptions name files, which no compiler's inlining can change.

BEGIN {
	# The kernel seals the ENDBR of a function whose address it never takes, so
	# an indirect branch to a looked-up address faults on a CPU with IBT. Each of
	# these branches only to addresses that a compiler has seen being taken.
	may_branch["device.o"] = "the table of commands, and poll_wait"
	may_branch["text/symbols.o"] = "the callback of a walk"
	may_branch["text/patch.o"] = "the steps of a patch"
	may_branch["fire/clauses.o"] = may_branch["fire/fire.o"] = "native code"
	may_branch["fire/jump.o"] = "native code"
	may_branch["fire/handler.o"] = "other modules' handlers"
	may_branch["provider/syscall.o"] = may_branch["provider/tracepoint.o"] = "the callback of a list"
	may_branch["provider/timer.o"] = "the clock of an hrtimer"
	may_branch["recording/scope.o"] = "the release of a cgroup"
	may_branch["provider/inner.o"] = "a provider's planner"
	count = split("commands provider/table recording/batch recording/commit recording/control " \
		      "recording/describe recording/follow recording/request recording/validate", users)
	while (count)
		may_branch[users[count--] ".o"] = "the operations of a provider"

	PROBE_CONTEXT = "^(core|fire)/"
	LOCKS_OR_ALLOCATES = "lock(_[a-z_]+)?$|^_*(k[vz]?m?alloc|v[mz]alloc|k?v?free|kmem_cache_|down)"
	LOCKS_OR_ALLOCATES = LOCKS_OR_ALLOCATES "|alloc_|^(schedule|synchronize_|wait_|__wake_up|_printk)"
	# A flag and some reads, under names that say otherwise.
	IS_HARMLESS = "^(__rcu_read_(un)?lock|rename_lock$|fbt_|__SC[KT]__fbt_)|clock"

	SETS_STATIC_CALLS = "compat/unexported.o"
	HAS_FENTRY = "text/anchor.o"
	FAST_PATH = "fire/trampolines.o"

	# Their addresses go into direct branches, or into the frame of a trap.
	NEEDS_NO_ENDBR = "^fbt_(.*_trampoline(_function)?|plain_return|slots|arena|load_[1248](_function)?|lock_trial_site)$"
	NEEDS_NO_ENDBR = NEEDS_NO_ENDBR "|^__SCT__"

	# Code that the kernel's macros or a sanitiser wrote.
	FOREIGN_SECTION = "^\\.(static_call\\.text|altinstr_|text\\.(startup|exit|.san\\.))"

	SLOW = "^(lock|popf|[lms]fence|cpuid|serialize|iret|rdtscp|wrmsr|invlpg|wbinvd)"
	SLOW = SLOW "|^xchg.*[(:]|%[cd][rb][0-9]"
}

function fault(where, what) {
	if (!said[where, what]++)
		print where ": " what
	failed = 1
}

function hex(text,    value, i) {
	for (i = 1; i <= length(text); i++)
		value = value * 16 + index("0123456789abcdef", substr(text, i, 1)) - 1
	return value + 0
}

# A place is named by a global symbol, or else by its file, section and offset.
# KASAN has a function take its own address, to describe its frame.
function take_address(target, bias, taker,    name, offset, place) {
	name = target
	if (match(target, /[-+]0x[0-9a-f]+$/)) {
		name = substr(target, 1, RSTART - 1)
		offset = hex(substr(target, RSTART + 3)) * (substr(target, RSTART, 1) == "-" ? -1 : 1)
	}
	if (name ~ /^\./)
		place = file SUBSEP name SUBSEP (offset + bias)
	else if (offset + bias == 0)
		place = ((file, name) in place_of) ? place_of[file, name] : name
	if (place != taker)
		taken[place] = 1
}

function is_indirect() {
	if (target ~ /^__x86_indirect_/)
		return 1
	# The kernel patches paravirtual calls into direct ones.
	if (target ~ /^pv_ops/)
		return 0
	# With neither of these, a switch may become a jump table.
	return insn ~ /^call[a-z]* +\*/ || (insn ~ /^jmp[a-z]* +\*/ && (ibt || retpolines))
}

# Called once the relocation that may follow an instruction has been read.
function finish_insn(    where) {
	if (insn == "")
		return
	where = file ": " symbol
	if (is_indirect() && !(file in may_branch))
		fault(where, "an indirect branch; use kernel_call, or review it in kmod/check.awk")
	if (target ~ /^__SCT__fbt_kallsyms_lookup_name/ && (file in may_branch))
		fault(where, "looks up an address in a file that branches indirectly")
	if (target ~ /^__SCK__fbt_/ && file != SETS_STATIC_CALLS)
		fault(where, "reads the target of a static call")
	if (return_thunks && insn ~ /^ret/ && section !~ FOREIGN_SECTION)
		fault(where, "a bare return, in a kernel with return thunks")
	if (file == FAST_PATH && insn ~ SLOW && symbol !~ /^fbt_lock_trial/)
		fault(where, "a locked or serialising instruction in the fast path: " insn)
	insn = target = ""
}

# The slots are a quarter of a million of these.
/:\t(data16 |cs )*nop/ {
	next
}

/^ *[0-9a-f]+:\t/ {
	finish_insn()
	insn = substr($0, index($0, "\t") + 1)
	sub(/ *[#<].*/, "", insn)
	sub(/^((cs|ds|notrack|bnd|repz?) +)+/, "", insn)
	if (insn ~ /^endbr64/)
		has_endbr[file, section, hex(substr($1, 1, length($1) - 1))] = 1
	next
}

/^\t+[0-9a-f]+: R_X86_64_/ {
	target = $3
	if (insn !~ /^(call|j)/)
		take_address(target, $2 ~ /PC32/ ? 4 : 0, symbol_place)
	next
}

{
	finish_insn()
}

/: +file format / {
	file = $0
	sub(/: +file format .*/, "", file)
	sub(/^(.*\/)?kmod\//, "", file)
	sub(/^.*\/core\//, "core/", file)
}

/^Disassembly of section / {
	section = substr($4, 1, length($4) - 1)
}

/^[0-9a-f]+ <.*>:$/ {
	symbol = substr($2, 2, length($2) - 3)
	symbol_place = file SUBSEP section SUBSEP hex($1)
}

/^[0-9a-f]+ R_X86_64_/ {
	take_address($3, 0, "")
}

/^[0-9a-f]+ .*\*UND\*\t.* __fentry__$/ && file != HAS_FENTRY {
	fault(file, "calls __fentry__, so a tracer could run inside probe context")
}

/^[0-9a-f]+ .*\*UND\*\t/ && file ~ PROBE_CONTEXT && $NF ~ LOCKS_OR_ALLOCATES && $NF !~ IS_HARMLESS {
	fault(file, "calls " $NF ", but probe context may not lock, sleep or allocate")
}

/^[0-9a-f]+ ......F / {
	split(substr($0, length($1) + 10), columns, "\t")
	place = file SUBSEP columns[1] SUBSEP hex($1)
	place_of[file, $NF] = place
	function_at[place] = $NF
	if ($2 != "l")
		global[$NF] = place
}

END {
	finish_insn()
	for (key in taken) {
		place = (key in global) ? global[key] : key
		if (!ibt || !(place in function_at) || (place in has_endbr))
			continue
		if (function_at[place] !~ NEEDS_NO_ENDBR)
			fault(substr(place, 1, index(place, SUBSEP) - 1) ": " function_at[place],
			      "its address is taken, but it does not start with endbr64")
	}
	exit failed
}
