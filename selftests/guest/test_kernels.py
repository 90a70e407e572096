# SPDX-License-Identifier: GPL-2.0
"""What differs between kernels and between CPUs. Each guest takes those that suit it."""
import re

from harness import (WORKLOAD, call, contains, fbtrace, info, number, objects, of, recording,
                     report, same)
from inside import code_up_to, sites, start_of
from kernel import address, has_symbol, peek

CALLS = 20


def test_what_is_unsafe_is_derived():
    """The module does not name cr4_init, and must not sweep up all that a root calls."""
    wanted = {"cr4_init": "no-idt", "start_secondary": "no-idt", "notify_die": "trap-path",
              "native_play_dead": "dead-cpu"}
    same({row["func"]: row["reason"]
          for row in objects("list", "--refused", *(f"{name}:entry" for name in wanted))}, wanted)
    fbtrace("probe", "add", "die", "force_sig_fault", "notify_cpu_starting", "cpu_startup_entry")


def test_without_rethook_only_tail_calls_lose_their_returns():
    assert not has_symbol("rethook_hook")
    warning, = [f for f in objects("doctor") if f["check"] == "tail-calls"]
    contains(warning["message"], "no rethook", "no result or duration")
    for engine in ("auto", "int3", "lock"):
        with recording("--engine", engine, "-p", "fx_push,fx_tail,fx_tail_near_if"):
            for shape in ("push", "tail", "tail_near_if"):
                call(shape, CALLS)
        events = report()
        for name, returned in (("fx_push", range(CALLS)), ("fx_tail", ()),
                               ("fx_tail_near_if", range(0, CALLS, 2))):
            same(len(of(events, "entry", name)), CALLS, name)
            same([number(e["retval"]) - 1000 for e in of(events, "return", name)], list(returned))
            same(len(of(events, "missed", name)), CALLS - len(returned), name)
        same(info()["missed"], CALLS * 3 // 2)


def test_bare_indirect_tail_jumps_take_a_jump():
    """With no retpolines, the kernel leaves a jump through a register and pads it."""
    bare = [site for site in objects("list", "--sites", "*:return")
            if re.match(r"jmpq? \*%r", site["before_code"])]
    high = [site for site in bare if re.search(r"%r\d", site["before_code"])]
    assert len(high) > 10 and len(bare) > len(high), (len(bare), len(high))
    cramped = [site["func"] for site in high if site["engine"] != "jump"]
    # A function with another exit that has no room traps at all of them.
    assert len(cramped) < len(high) / 4, cramped


def test_a_call_through_an_anonymous_thunk_is_indirect():
    """The ITS mitigation sends those in the lower half of a cache line through one."""
    names = ("vfs_read", "vfs_write", "do_dentry_open", "__fput")
    fbtrace("record", *(f"-p{name}:branch" for name in names), "--", WORKLOAD, "read", CALLS)
    text = range(address("_stext"), address("_etext"))
    through_thunks = []
    for row in (row for rows in sites().values() for row in rows if "call" in row["kind"]):
        last = code_up_to(start_of(row), row["offset"])[-1]
        if not last.operands.startswith("0x"):
            continue
        target = (start_of(row) + int(last.operands, 16)) % 2**64
        if target not in text:
            assert re.match(b"A?\xff[\xe0-\xe7]\xcc", peek(target, 4)), row
            through_thunks.append(row["kind"])
    same(set(through_thunks), {"indirect-call"})
