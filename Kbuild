# SPDX-License-Identifier: GPL-2.0
obj-m := fbtrace.o

fbtrace-y := $(addprefix kmod/, \
	main.o alloc.o device.o buffer.o recording.o ring.o probe.o probes.o modules.o follow.o symbols.o \
	scripts.o counters.o flight.o pool.o stores.o clock.o places.o types.o events.o handlers.o counts.o validate.o \
	$(addprefix text/, text.o object.o refuse.o decode.o insn.o lock.o plan.o slot.o poke.o \
		patch.o fentry.o anchor.o kprobe.o reap.o listing.o stub.o spots.o branches.o \
		inner.o) \
	$(addprefix fire/, trampolines.o jump.o trap.o fire.o hook.o sink.o calls.o tasks.o site.o \
		stream.o listener.o inner.o firing.o rich.o capture.o cells.o threads.o table.o) \
	compat/unexported.o shapes/note.o)

fbt-flags := -I$(src)/include -I$(src)/kmod -include $(src)/kmod/compat/config.h
fbt-flags += $(if $(FBTRACE_UNTESTED),-DFBT_UNTESTED)
asflags-y := $(fbt-flags)
ccflags-y := $(fbt-flags)

# A canary would be a tenth of an event's cost, in code that handles no outside data.
CFLAGS_kmod/fire/jump.o := -fno-stack-protector
CFLAGS_kmod/fire/trap.o := -fno-stack-protector
CFLAGS_kmod/fire/hook.o := -fno-stack-protector
CFLAGS_kmod/fire/fire.o := -fno-stack-protector
CFLAGS_kmod/fire/stream.o := -fno-stack-protector
CFLAGS_kmod/fire/sink.o := -fno-stack-protector
CFLAGS_kmod/fire/calls.o := -fno-stack-protector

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
