# SPDX-License-Identifier: GPL-2.0
"""The fast paths against the slow one."""
import contextlib
import os
import re

from harness import (BUILD, RETURN_ENGINES, call, contains, load_fbtrace, objects, on_cpu, read,
                     recording, report, run, same, write)
from kernel import TRACING, ftrace

SHAPES = ("push", "two_returns", "tail_chain", "tail_indirect", "recursive", "calls_typed")
VARYING = ("ts", "cpu", "duration", "asleep", "runnable", "pid", "tid", "comm", "call")

UNMAPPED = "0xffffe00000000000"
# Then NULL, one that is not canonical, the vsyscall page, and the last page of all.
BAD_POINTERS = (UNMAPPED, "0", "0x8000000000000000", "0xffffffffff600000", "0xfffffffffffffff0")
EVERYDAY = [
    ("-p", "fx_push:entry /arg0 % 7 == 3/"),
    ("-p", "fx_push:return /retval > 1290/ { trace(retval); }"),
    ("-p", "fx_push:entry { @[execname, arg0 % 3] = sum(curthread->prio); @q = quantize(arg0); }"),
    ("-p", 'fx_tail:return /execname != "init"/ { @least = min(-retval); @most = max(retval); }'),
    ("-p", "fx_push:return /duration > 0/ { @[arg0 % 2] = count(); }"),
    ("-p", 'fx_push { printf("%s %d", probename, arg1); }'),
    ("-p", "fx_push:entry { self->n += arg0; } fx_push:return { @ = max(self->n); }"),
    ("-p", "fx_push:entry, fx_push:return { @[stack(5)] = count(); }"),
    ("-p", "fx_push,fx_tail", "--slower-than", "10s"),
    ("-p", "syscall:access:entry /arg1 == 0/ { @[copyinstr(arg0)] = count(); }"),
    ("-p", "tracepoint:raw_syscalls:sys_enter /id == 21/ { @[stack(3)] = count(); }"),
    ("-p", "".join(f"fx_push:entry {{ trace(*(int *){bad}); }}" for bad in BAD_POINTERS),
     "-p", "ERROR { @faults = count(); }"),
]


def slow_events():
    return int(read("/sys/module/fbtrace/parameters/slow_events"))


def comparable(events):
    return [{key: event[key] for key in event if key not in VARYING} for event in events]


def events_and_hits(engine):
    """Also returns the share of the events that took the slow path."""
    objects("probe", "add", "--engine", engine, *[f"fx_{shape}" for shape in SHAPES], "fx_leaf")
    before = slow_events()
    with recording():
        for shape in SHAPES:
            call(shape, 10)
        for context in ("softirq", "irq", "nmi"):
            call("push", 2, context)
    hits = [probe["hits"] for probe in objects("probe", "list")]
    run("fbtrace", "probe", "clear")
    events = comparable(report())
    return events, hits, (slow_events() - before) / len(events)


def test_both_write_the_same():
    fast = [events_and_hits(engine) for engine in RETURN_ENGINES]
    run("rmmod", "fbtrace")
    load_fbtrace("fast=0")
    *slow, slow_share = events_and_hits(RETURN_ENGINES[-1])
    assert len(slow[0]) > 250 and "caller" in slow[0][0], slow
    same(slow_share, 1, "the share of the slow path with fast=0")
    for engine, (*result, share) in zip(RETURN_ENGINES, fast):
        same(result, slow, engine)
        assert 0 < share < 0.3, f"with {engine}, {share:.0%} of the events took the slow path"


def test_a_second_recording_stays_off_the_slow_path():
    before = slow_events()
    with recording("-p", "fx_push,fx_tail", path="a.trace"), \
            recording("-p", "fx_push,fx_tail", path="b.trace"):
        call("push", 500)
        call("tail", 500)
    first = comparable(report("a.trace"))
    same(len(first), 2000)
    same(comparable(report("b.trace")), first)
    assert slow_events() - before < 400, slow_events() - before


def outcomes():
    """Returns what each of the everyday uses gives, and the most that one took the slow path."""
    found, slowest = [], 0
    for options in EVERYDAY:
        before = slow_events()
        with recording("--pid", os.getpid(), *options) as recorder, on_cpu(1):
            call("push", 300)
            call("tail", 100)
            for _ in range(100):
                os.access("/no/such/file", os.F_OK)
        found.append((comparable(report()), re.findall(r"warning: .*", recorder.log)))
        slowest = max(slowest, slow_events() - before)
    return found, slowest


def test_every_way_gives_what_the_slow_path_and_the_interpreter_do():
    fast, slowest = outcomes()
    assert slowest < 100, slowest
    run("rmmod", "fbtrace")
    load_fbtrace("fast=0")
    for options, ours, wanted in zip(EVERYDAY, fast, outcomes()[0]):
        same(ours, wanted, options)
        assert wanted[0] or "--slower-than" in options, options


def native_bytes():
    return int(read("/sys/module/fbtrace/parameters/native_bytes"))


def test_a_script_past_the_room_for_native_code_still_runs():
    steps = "n += arg0 / (arg0 + 1) + 1;" * 800
    with recording(*[word for shape in ("push", "mov", "call", "two_returns", "recursive")
                     for word in ("-p", f"fx_{shape}:entry {{ {shape}_calls++; {steps} }}")],
                   "-p", "END { trace(n); trace(push_calls + mov_calls + call_calls + "
                   "two_returns_calls + recursive_calls); }"):
        assert 600000 < native_bytes() < 1 << 20, native_bytes()
        for shape in ("push", "mov", "call", "two_returns", "recursive"):
            call(shape, 2)
    total, calls = report()[-1]["trace"]
    assert calls >= 10 and total == 800 * calls, (total, calls)
    same(native_bytes(), 0, "what is left in the arena")


def test_the_kernels_backtraces_get_through_native_code():
    """ftrace takes one in the handler of a load's fault."""
    with recording("-p", f"fx_push:entry {{ trace(*(long *){UNMAPPED}); }}"), \
            ftrace("function", set_ftrace_filter="fixup_exception"), contextlib.ExitStack() as undo:
        write(f"{TRACING}/options/func_stack_trace", 1)
        undo.callback(write, f"{TRACING}/options/func_stack_trace", 0)
        call("push", 1)
        stacks = read(f"{TRACING}/trace").split("<stack trace>")
    native, = [stack for stack in stacks if "fbt_load_8" in stack]
    contains(native, "fbt_entry_trampoline", "vfs_write", "do_syscall_64")


def test_idle_standing_probes_record_from_the_start_of_each_recording():
    run("fbtrace", "probe", "add", "fx_push")
    with on_cpu(1):
        for _ in range(3):
            call("push", 5)
            with recording():
                call("push", 3)
            same(len(report()), 6)
    same([probe["hits"] for probe in objects("probe", "list")], [24, 24])


def test_the_fast_path_has_no_slow_instruction():
    for name in ("fbt_entry_trampoline", "fbt_return_trampoline"):
        listing = run("objdump", f"--disassemble={name}_function", "--no-show-raw-insn", "-j",
                      ".text", f"{BUILD}/fbtrace.ko").stdout
        fast = re.findall(r":\t(\S+)", listing.split("\tcall")[0])
        assert "rdtsc" in fast, listing
        same([word for word in fast if re.match("lock|xchg|popf|.fence|cpuid|rdtscp|iret", word)],
             [], name)
