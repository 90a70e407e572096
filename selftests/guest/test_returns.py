# SPDX-License-Identifier: GPL-2.0
"""Return probes, by each engine, on each kind of exit."""
import collections
import contextlib
import os
import subprocess

from harness import (DEBUG_KERNEL, ENGINES, JUMP_WHERE_ROOM, RETURN_ENGINES, WORKLOAD, background,
                     call, contains, fbtrace, fixture_module, info, load_fbtrace, number, objects,
                     of, read, recording, report, run, same, wait_until, write)
from kernel import address, fixture_text, has_symbol, need_tail_calls, peek

CALLS = 20

# For each shape, whether an even and an odd call leave by a tail call.
EXITS = {
    "push": (False, False), "call": (False, False), "branch": (False, False),
    "two_returns": (False, False), "short_return": (False, False), "cold": (False, False),
    "jmp": (True, True), "tail": (True, True), "tail_indirect": (True, True),
    "tail_short": (True, True), "tail_near_if": (False, True), "tail_short_if": (False, True),
    "static_tail": (True, False),
}
TWO_SITES = ("two_returns", "short_return", "cold", "tail_near_if", "tail_short_if", "static_tail")
# These have more than one exit with no room for a jump.
CRAMPED = TWO_SITES if DEBUG_KERNEL else ("short_return",)


def check_engine(engine):
    shapes = [shape for shape in EXITS if engine != "jump" or shape not in CRAMPED]
    before = fixture_text()
    probes = objects("probe", "add", "--engine", engine, *[f"fx_{shape}" for shape in shapes])
    sites = {p["func"]: [int(s, 16) - int(p["addr"], 16) for s in p["sites"]]
             for p in probes if p["point"] == "return"}
    if engine == "jump":
        same({probe["engine"] for probe in probes}, {"jump"}, "engines")
    with recording():
        for shape in shapes:
            call(shape, CALLS)

    events = report()
    for shape in shapes:
        entries, returns = of(events, "entry", f"fx_{shape}"), of(events, "return", f"fx_{shape}")
        same([number(e["retval"]) for e in returns], [i + 1000 for i in range(CALLS)], shape)
        same([e["call"] for e in returns], [e["call"] for e in entries], shape)
        same([e["duration"] for e in returns],
             [r["ts"] - e["ts"] for e, r in zip(entries, returns)], shape)
        same([e.get("tail", False) for e in returns], list(EXITS[shape]) * (CALLS // 2), shape)
        offsets = [e["offset"] for e in returns]
        same(offsets, offsets[:2] * (CALLS // 2), shape)
        same(len(set(offsets)), 2 if shape in TWO_SITES else 1, shape)
        assert set(offsets) <= set(sites[f"fx_{shape}"]), shape
    if "cold" in shapes:
        cold = of(events, "return", "fx_cold")[1]
        assert 0 < int(cold["addr"], 16) + cold["offset"] - address("fx_cold.cold") < 16, cold

    fbtrace("probe", "clear")
    same(fixture_text(), before, "the text")


def test_auto():
    check_engine("auto")


def test_int3():
    check_engine("int3")


def test_lock():
    check_engine("lock")


def test_jump():
    check_engine("jump")


def test_patched_bytes_are_as_listed():
    for engine, byte in zip(RETURN_ENGINES, ("cc", "f0", "cc" if DEBUG_KERNEL else "e9")):
        listed = objects("list", "--sites", "--engine", engine, "fx_two_returns:return")
        same(len(listed), 2, "sites")
        for site in listed:
            original = bytes.fromhex(site["before"])
            same(peek(int(site["addr"], 16), len(original)), original)
        fbtrace("probe", "add", "--engine", engine, "fx_two_returns:return")
        for site in objects("list", "--sites", "fx_two_returns:return"):
            patched = bytes.fromhex(site["after"])
            same(peek(int(site["addr"], 16), len(patched)), patched)
            # A jump's displacement is whatever it is, and may not suit a lock prefix.
            assert site["after"][:2] == byte or (engine, site["engine"]) == ("lock", "int3"), site
        fbtrace("probe", "clear")
    contains(fbtrace("list", "--sites", "--engine", "int3", "fx_push").stdout, "pushq %rbx", "int3")


def test_uncatchable_returns_are_refused():
    contains(fbtrace("probe", "add", "fx_two_static_tails", status=1).stderr,
             "return of fixture:fx_two_static_tails", "static calls")
    contains(fbtrace("probe", "add", "--engine", "jump", "fx_short_return", status=1).stderr,
             "no room for a jump")
    same(objects("probe", "list"), [])
    fbtrace("probe", "add", "fx_two_static_tails:entry")


def test_the_kernel_may_patch_a_probed_function():
    with recording("-p", "fx_static_tail:return,fx_label:return"):
        call("retarget", 1)
        for enabled in (1, 0):
            call("key", enabled)
            call("label", 5)
            call("static_tail", 5)
    same([number(e["retval"]) for e in report()], list(range(1000, 1005)) * 4)


def test_gcc_return_sleds():
    with fixture_module("sleds"):
        kinds = {site["func"]: site["kind"]
                 for site in objects("list", "--sites", "sleds:fx_*:return")}
        same(kinds, {"fx_sled_bare": "sled", "fx_sled_tail": "tail",
                     "fx_sled_thunk": "sled" if DEBUG_KERNEL else "return"})
        for engine in ENGINES:
            with recording("--engine", engine, "-p", "sleds:fx_*"):
                write("/sys/module/sleds/parameters/calls", 10)
            events = report()
            for name in kinds:
                same([number(e["retval"]) for e in of(events, "return", name)],
                     list(range(1000, 1010)), f"{name} by {engine}")


def test_nesting_of_tail_chains_and_recursion():
    with recording("-p", "fx_tail_chain,fx_tail,fx_leaf,fx_recursive,fx_*sleeper"):
        call("tail_chain", 1)
        call("recursive", 1)
        call("tail_to_sleeper", 1)
    events = report()
    same([(e["kind"][0], e["func"][3:], e["depth"]) for e in events[:6]],
         [("e", "tail_chain", 0), ("e", "tail", 1), ("e", "leaf", 2),
          ("r", "leaf", 2), ("r", "tail", 1), ("r", "tail_chain", 0)])
    same([e["depth"] for e in of(events, "return", "fx_recursive")], [5, 4, 3, 2, 1, 0])
    inner, outer = events[-2:]
    assert 20e6 <= inner["duration"] <= outer["duration"], (inner, outer)


def test_a_system_call_that_tail_calls():
    need_tail_calls()
    fbtrace("record", "-p", "__x64_sys_read,ksys_read", "--", WORKLOAD, "read", 3)
    last = report()[-4:]
    same([(e["kind"], e["func"], e["depth"], e.get("retval"), e.get("tail")) for e in last],
         [("entry", "__x64_sys_read", 0, None, None), ("entry", "ksys_read", 1, None, None),
          ("return", "ksys_read", 1, 77, None), ("return", "__x64_sys_read", 0, 77, True)])


def asleep_on_a_pipe(count):
    return background(WORKLOAD, "sleepers", count, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                      text=True)


def wake(sleepers):
    same(sleepers.communicate("")[0], "woken\n")
    same(sleepers.returncode, 0)


def record_sleepers(*options):
    """Returns how many of each (kind, function) the 500 sleeping threads had."""
    with recording("-p", "vfs_read,__x64_sys_read", *options), asleep_on_a_pipe(500) as sleepers:
        same(sleepers.stdout.readline(), "asleep\n")
        wake(sleepers)
    events = [e for e in report() if e["pid"] == sleepers.pid and e["tid"] != e["pid"]]
    assert all(e["retval"] == 1 and "duration" in e for e in of(events, "return"))
    return collections.Counter((e["kind"], e["func"]) for e in events)


def test_500_sleepers():
    for engine in (JUMP_WHERE_ROOM, "int3"):
        same(record_sleepers("--engine", engine),
             {(kind, func): 500 for kind in ("entry", "return")
              for func in ("vfs_read", "__x64_sys_read")}, engine)


def test_an_empty_pool_counts_its_misses():
    need_tail_calls()
    run("rmmod", "fbtrace")
    load_fbtrace("hooks=100")
    counts = record_sleepers()
    same(counts["return", "vfs_read"], 500)
    same(counts["return", "__x64_sys_read"] + counts["missed", "__x64_sys_read"], 500)
    assert info()["missed"] >= counts["missed", "__x64_sys_read"] >= 400, counts
    contains(fbtrace("report", "--tree").stdout, "[return missed]")


def stack_of_a_sleeper(sleepers):
    same(sleepers.stdout.readline(), "asleep\n")
    tid = max(os.listdir(f"/proc/{sleepers.pid}/task"), key=int)
    return read(f"/proc/{tid}/stack")


def test_backtraces_and_rmmod_under_a_sleeper():
    with asleep_on_a_pipe(1) as sleepers:
        plain = stack_of_a_sleeper(sleepers)
    contains(plain, "vfs_read", "ksys_read", "do_syscall_64")
    for engine in RETURN_ENGINES:
        fbtrace("probe", "add", "--engine", engine, "vfs_read", "ksys_read", "__x64_sys_read")
        with contextlib.ExitStack() as stack:
            # Only a running recording hooks the tail call.
            with recording():
                sleepers = stack.enter_context(asleep_on_a_pipe(1))
                same(stack_of_a_sleeper(sleepers), plain, engine)
            run("rmmod", "fbtrace")
            wake(sleepers)
        load_fbtrace()


def test_a_function_that_never_returns():
    with recording("--no-sched", "-p", "do_exit"):
        child = run("sh", "-c", "echo $$").stdout.strip()
    events = [e for e in report() if e["pid"] == int(child)]
    same([e["kind"] for e in events], ["entry"])
    contains(fbtrace("report", "--tree").stdout, f"sh-{child}", "do_exit(code=0)  [open")


def test_spinlocks_under_load():
    locks = "_raw_spin_lock*" + (",rt_spin_lock" if has_symbol("rt_spin_lock") else "")
    for engine in ENGINES:
        with recording("--engine", engine, "-b", "1M", "-p", locks):
            with background(WORKLOAD, "contend", 3000) as load:
                wait_until(lambda: load.poll() is not None, "the load", 120)
                same(load.returncode, 0)
        counts = info()
        assert counts["returns"] and counts["events"] + counts["lost"] >= 2 * 4 * 3000, counts
