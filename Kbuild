# SPDX-License-Identifier: GPL-2.0
obj-m := fbtrace.o

fbtrace-y := $(addprefix core/, cells.o lane.o machine.o memory.o native.o strings.o subroutines.o table.o \
	texts.o threads.o variables.o verify.o)
fbtrace-y += $(addprefix kmod/, main.o commands.o device.o handlers.o modules.o \
	$(addprefix recording/, batch.o clock.o commit.o control.o describe.o flight.o follow.o \
		greeting.o perf.o pool.o recording.o request.o ring.o scope.o scripts.o stores.o \
		validate.o variables.o) \
	$(addprefix provider/, table.o branch.o event_types.o function.o gate.o inner.o \
		instruction.o syscall.o timer.o tracepoint.o typed.o) \
	$(addprefix text/, anchor.o arena.o branches.o callers.o decode.o fentry.o frame.o func.o hooks.o insn.o \
		kprobe.o listing.o lock_prefix.o object.o patch.o plan.o poke.o reap.o refuse.o \
		slot.o spots.o stub.o symbols.o text.o unsafe.o) \
	$(addprefix fire/, trampolines.o builtins.o calls.o capture.o clauses.o fire.o function.o \
		handler.o hook.o jump.o native.o outcome.o path.o point.o pointee.o pool.o probe.o \
		process.o site.o spot.o stream.o syscall.o tasks.o trap.o typed.o verdict.o) \
	$(addprefix base/, alloc.o buffer.o grace.o) compat/unexported.o \
	shapes/constants.o shapes/note.o)

fbt-flags := -I$(src) -I$(src)/include -I$(src)/kmod -I$(obj)/kmod -include $(src)/kmod/compat/config.h
asflags-y := $(fbt-flags)
ccflags-y := $(fbt-flags) -std=gnu11 -Werror=incompatible-pointer-types -Werror=int-conversion

# A canary would be a tenth of an event's cost, in code that keeps no outside data on the stack.
$(foreach file,$(addprefix core/,machine memory strings table variables) $(addprefix kmod/fire/, \
	builtins calls clauses fire function hook jump outcome point stream syscall trap typed), \
	$(eval CFLAGS_$(file).o := -fno-stack-protector))

# No tracer may call into probe context, or be called from it.
ccflags-remove-y := $(CC_FLAGS_FTRACE)
CFLAGS_kmod/text/anchor.o := $(CC_FLAGS_FTRACE)

quiet_cmd_shapes = SHAPES  $@
      cmd_shapes = $(OBJDUMP) --dwarf=info $< | $(AWK) -f $(src)/kmod/shapes/list.awk >$@

targets += kmod/shapes/headers.o kmod/shapes/note.S
CFLAGS_kmod/shapes/headers.o := -g -fno-eliminate-unused-debug-types
CFLAGS_REMOVE_kmod/shapes/headers.o := $(CC_FLAGS_LTO) -gsplit-dwarf -femit-struct-debug-baseonly
$(obj)/kmod/shapes/note.S: $(obj)/kmod/shapes/headers.o $(src)/kmod/shapes/list.awk FORCE
	$(call if_changed,shapes)

quiet_cmd_constants = GEN     $@
      cmd_constants = $(AWK) -f $(real-prereqs) >$@

targets += kmod/shapes/constant_table.h
$(obj)/kmod/shapes/constant_table.h: $(addprefix $(src)/kmod/shapes/constants.,awk txt) FORCE
	$(call if_changed,constants)
$(obj)/kmod/shapes/constants.o: $(obj)/kmod/shapes/constant_table.h

quiet_cmd_features = TRY     $@
      cmd_features = $(CONFIG_SHELL) $(src)/kmod/compat/features.sh $< $(CC) $(c_flags) \
		     -DFBT_TRYING $(if $(CONFIG_CC_IS_CLANG),-ferror-limit=0) >$@

targets += kmod/compat/features.h
$(obj)/kmod/compat/features.h: $(src)/kmod/compat/trials.h $(src)/kmod/compat/features.sh \
		$(addprefix $(objtree)/include/generated/,autoconf.h utsrelease.h) FORCE
	$(call if_changed,features)
$(addprefix $(obj)/,$(fbtrace-y) kmod/shapes/headers.o): $(obj)/kmod/compat/features.h

quiet_cmd_syscalls = GEN     $@
      cmd_syscalls = $(AWK) '$$2 ~ /^__NR_/ && $$2 != "__NR_syscalls" { \
			print (FILENAME ~ /64\.h$$/ ? "NATIVE(" : "IA32(") substr($$2, 6) ", " $$3 ")" }' \
		     $(real-prereqs) >$@

targets += kmod/provider/syscall_numbers.h
$(obj)/kmod/provider/syscall_numbers.h: \
		$(addprefix $(objtree)/arch/x86/include/generated/uapi/asm/unistd_,64.h 32.h) FORCE
	$(call if_changed,syscalls)
$(obj)/kmod/provider/syscall.o: $(obj)/kmod/provider/syscall_numbers.h
