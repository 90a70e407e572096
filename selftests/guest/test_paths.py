# SPDX-License-Identifier: GPL-2.0
"""The fast paths against the slow one."""
import re

from harness import (BUILD, RETURN_ENGINES, call, load_fbtrace, objects, read, recording, report,
                     rows, run, same)

SHAPES = ("push", "two_returns", "tail_chain", "tail_indirect", "recursive", "calls_typed")
VARYING = ("ts", "cpu", "duration", "asleep", "runnable", "pid", "tid", "comm", "call")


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


def test_screens_and_tallies_skip_the_machine():
    before = slow_events()
    with recording("-p", "fx_push:entry /pid == 1/", path="a.trace"), \
            recording("-p", "fx_push:entry { @[execname] = count(); }", path="b.trace"):
        call("push", 1000)
    same(report("a.trace"), [])
    same(list(rows(report("b.trace")).values()), [1000])
    assert 0 < slow_events() - before < 100, slow_events() - before


def test_the_fast_path_has_no_slow_instruction():
    for name in ("fbt_entry_trampoline", "fbt_return_trampoline"):
        listing = run("objdump", f"--disassemble={name}_function", "--no-show-raw-insn", "-j",
                      ".text", f"{BUILD}/fbtrace.ko").stdout
        fast = re.findall(r":\t(\S+)", listing.split("\tcall")[0])
        assert "rdtsc" in fast, listing
        same([word for word in fast if re.match("lock|xchg|popf|.fence|cpuid|rdtscp|iret", word)],
             [], name)
