#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each rule of kmod/check.sh fails a small bad object, and passes its nearest good one.
set -euo pipefail

check=$(realpath "$(dirname "$0")/../../kmod/check.sh")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir -p kmod/{compat,fire,text}

HARDENED='X86_KERNEL_IBT MITIGATION_RETHUNK MITIGATION_RETPOLINE'
failed=0

# verdict NAME FINDING OPTIONS [FILE CODE]...   An empty FINDING means that there must be none.
verdict() {
	local name=$1 finding=$2 options objects=() output status=0

	read -ra options <<<"$3"
	printf 'CONFIG_%s=y\n' X86_64 "${options[@]}" >config
	shift 3
	while (($#)); do
		echo ".type f, @function; f: $2" | as --64 -o "kmod/$1.o"
		objects+=("kmod/$1.o")
		shift 2
	done
	output=$("$check" config "${objects[@]}" 2>&1) || status=$?
	if [[ -z $finding && $status$output == 0 || -n $finding && $status$output == 1*"$finding"* ]]; then
		echo "PASS object/$name"
	else
		echo "FAIL object/$name: status $status: ${output//$'\n'/; }"
		failed=1
	fi
}

refuses() {
	verdict "$1" "$2" "$HARDENED" "${@:3}"
}

accepts() {
	verdict "$1" '' "$HARDENED" "${@:2}"
}

refuses indirect_call 'probe.o: f: an indirect' probe 'call *%rax'
refuses indirect_call_through_memory 'an indirect' probe 'call *fbt_kernel+8(%rip)'
refuses indirect_jump 'an indirect' probe 'notrack jmp *%rax'
refuses retpoline 'an indirect' probe '.byte 0x2e; call __x86_indirect_thunk_r11'
refuses conditional_retpoline 'an indirect' probe 'jne __x86_indirect_thunk_r11'
accepts reviewed_indirect_call device 'call __x86_indirect_thunk_rax'
accepts paravirtual_call probe 'call *pv_ops+8(%rip)'
verdict jump_table_in_a_plain_kernel '' '' probe 'jmp *table(, %rax, 8)'
verdict indirect_call_in_a_plain_kernel 'an indirect' '' probe 'call *%rax'

refuses lookup_beside_indirect_calls 'looks up' device 'call __SCT__fbt_kallsyms_lookup_name'
accepts static_call probe 'call __SCT__fbt_kallsyms_lookup_name'
refuses static_call_read 'reads the target' device 'mov __SCK__fbt_text_poke(%rip), %rax'
accepts static_call_set compat/unexported "mov \$__SCK__fbt_text_poke, %rdi"

g='.type g, @function; g:'
refuses no_endbr_in_a_table 'probe.o: g: its address' probe "endbr64; $g int3; .data; .quad g"
refuses no_endbr_by_mov 'g: its address' probe "mov \$g, %rdi; $g int3"
refuses no_endbr_by_lea 'g: its address' probe "lea g(%rip), %rdi; .section .init.text, \"ax\"; $g int3"
refuses no_endbr_in_another_file 'ring.o: g: its address' \
	probe '.section .rodata; .quad g' ring ".globl g; $g int3"
accepts endbr probe "int3; $g endbr64; .data; .quad g"
accepts direct_call_needs_no_endbr probe 'call g' ring ".globl g; $g int3"
accepts namesake_needs_no_endbr probe 'endbr64; .data; .quad f' ring int3
accepts own_address_needs_no_endbr probe "movq \$f, 16(%rsp)"
accepts kernel_table_needs_no_endbr probe 'int3; .section __bug_table, "a"; .long f - .'
verdict no_endbr_without_ibt '' '' probe 'int3; .data; .quad f'

refuses bare_return 'a bare return' probe ret
verdict bare_return_on_6.1 'a bare return' RETHUNK probe 'rep ret'
accepts return_thunk probe 'jmp __x86_return_thunk'
accepts sanitiser_constructor probe '.section .text.startup, "ax"; ret'
verdict bare_return_without_thunks '' '' probe ret

for insn in 'lock incq (%rax)' 'xchg %rax, (%rdx)' popfq lfence cpuid 'mov %rax, %cr3'; do
	refuses "fast_path_${insn%% *}" 'in the fast path' fire/trampolines "$insn"
done
accepts fast_path fire/trampolines 'pushfq; cli; rdtsc; xchg %ax, %ax; incq %gs:(%rax); sti'
accepts lock_elsewhere fire/frames 'lock incq (%rax)'

for callee in mutex_lock _raw_spin_lock_irqsave __kmalloc_noprof vfree pcpu_alloc_noprof schedule; do
	refuses "probe_context_$callee" "calls $callee, but probe context" fire/fire "call $callee"
done
accepts probe_context fire/fire 'call fbt_clock_read; call irq_work_queue; call __rcu_read_unlock'
accepts locks_elsewhere text/text 'call mutex_lock'

refuses fentry 'fire/sink.o: calls __fentry__' fire/sink 'call __fentry__'
accepts fentry_anchor text/anchor 'call __fentry__'
exit $failed
