# SPDX-License-Identifier: GPL-2.0
"""Calls that do not end in the plain way."""
import glob
import os
import re
import resource

import harness
from harness import contains, of, same
from tracing import (BOTH_GLOBS, SOURCES, build, calls_recorded, check_unchanged, events, outline,
                     record, results, run, unchanged)


def test_an_exception_passes_through_probed_frames():
    for compiler in "g++", "clang++":
        for _ in unchanged(build("exceptions.cc", compiler=compiler), "rethrow"):
            same(outline("attempt", "descend", "release", "step"),
                 ("attempt(" + "descend(" * 5 + "release()!release()!step()release()!" +
                  "release()!" * 2 + "step())") * 3)
            same(results("attempt"), [7] * 3)


def test_a_landing_pad_leads_to_a_return():
    for _ in unchanged(build("exceptions.cc"), "landing"):
        same(outline("quiet", "descend"), "quiet(descend(!)")


def test_threads_exit_and_are_cancelled():
    for flags in (), ("-fexceptions",):
        for traced in unchanged(build("flow.c", *flags), "thread_ends"):
            same(traced.stdout.count("cleaned"), 8)
            same(results("sink"), [])


def test_longjmp_and_siglongjmp():
    for flags in (), ("-D_FORTIFY_SOURCE=2",):
        for _ in unchanged(build("flow.c", *flags), "jumps"):
            same(outline("jump_twice", "dive", "leap", "step"),
                 "jump_twice(" + "dive(dive(dive(leap(!!!!step()" * 2 + ")")


def test_each_coroutine_keeps_its_tree():
    for _ in unchanged(build("flow.c"), "coroutines"):
        calls = events("routine", "yield", "resume")
        entries = {event["call"]: event for event in of(calls, "entry")}
        same(of(calls, "unwound"), [])
        for event in of(calls, "return", "yield"):
            same(event["retval"], entries[event["call"]]["args"]["which"])
        same(results("routine"), [10, 11])
        same(len({event["depth"] for event in of(calls, "entry", "yield")}), 1)
        same(len({event["tid"] for event in of(calls, "return", "yield")}), 2)


def test_a_caught_panic():
    # The one in PATH may be rustup's, which needs the real HOME.
    harness.run("/usr/bin/rustc", "-O", "-g", f"{SOURCES}/panics.rs")
    for _ in unchanged("./panics"):
        same(outline("panics::descend"), "panics::descend(" * 3 + "!!!")
        same(calls_recorded("*Guard*Drop>::drop").total(), 3)


def test_go_is_refused_by_name():
    harness.run("go", "build", f"{SOURCES}/grows.go",
                env=os.environ | {"GOCACHE": os.getcwd() + "/c"})
    contains(record("user:*", "./grows", status=1).stderr, "Go's small and moving stacks")
    contains(
        record("user:*:*", "sh", "-c", "./grows; true").stderr, "100000",
        "grows was not traced: Go")


def test_a_program_sees_its_real_callers():
    check_unchanged(build("flow.c"), "callers")


def allow_cores():
    resource.setrlimit(resource.RLIMIT_CORE, (resource.getrlimit(resource.RLIMIT_CORE)[1],) * 2)


def test_a_debugger_sees_the_real_callers():
    program = build("flow.c")
    for probes in BOTH_GLOBS:
        record(probes, program, "callers", "abort", status=134, preexec_fn=allow_cores)
        core, = glob.glob("core*")
        assert os.stat(core).st_blocks < 200000, "the core holds the rings"
        frames = run("gdb", "-batch", "-ex", "bt", program, core).stdout
        contains(frames, " look_back ", " middle ", " outer ", " callers ", " main ")
        assert "??" not in frames, frames
        os.unlink(core)


def test_recursion_100000_deep():
    for _ in unchanged(build("flow.c"), "deep"):
        same(results("recurse"), list(range(100001)))


def test_a_small_stack_and_a_function_that_never_returns():
    for traced in unchanged(build("flow.c"), "small_stack"):
        same((traced.returncode, outline("finish")), (100, "finish("))
    record('user:recurse { @[ustack(), copyinstr(0)] = count(); printf("%d", level); }',
           build("flow.c"), "small_stack", status=100)


def steps_of(process):
    return int(re.search(r"(\d+) steps", process.stderr)[1])


def test_a_handler_unwinds_from_every_instruction():
    clause = 'user:work,user:compare { @[probefunc, copyinstr(arg0)] = count(); }'
    for flag, specs in (("-O2", ("user:*:*", "user:*:*:branch", clause)),
                        ("-O0", ("user:*", "user:*:branch")), ("-static", ("user:step",))):
        program = build("unwinds.cc", flag)
        alone = run(program, "every_instruction")
        # A static program's PLT has no unwind data.
        assert alone.stdout.startswith("0 astray") or flag == "-static", alone.stdout
        for probes in specs:
            traced = record(probes, program, "every_instruction")
            same(traced.stdout.splitlines()[0], alone.stdout.splitlines()[0], f"under {probes}")
            assert steps_of(traced) > steps_of(alone) + 50, "no stub was stepped through"


def test_the_agent_describes_every_push():
    """Some run only beside the module, and a compiler says nothing of those in its builtins."""
    agent = f"{harness.TOP}/build/agent/agent.elf"
    frames = harness.run("readelf", "--debug-dump=frames-interp", agent).stdout
    code = harness.run("objdump", "-d", "--no-show-raw-insn", agent).stdout
    after_pushes = {int(at, 16) for at in re.findall(r"\tpush.*\n +(\w+):", code)}
    checked = 0
    for start, end, table in re.findall(r"FDE .* pc=(\w+)\.\.(\w+)\n((?:.+\n)*)", frames):
        rows = {int(at, 16): base for at, base in re.findall(r"^(\w{16}) (r..)", table, re.M)}
        if "rbp" not in rows.values():
            inside = after_pushes.intersection(range(int(start, 16), int(end, 16)))
            same([hex(at) for at in inside - rows.keys()], [])
            checked += len(inside)
    assert checked > 100, checked


def test_backtrace_beside_another_unwinder():
    program = build("unwinds.cc", "-Wl,--no-as-needed", "-l:libunwind.so.1")
    for probes in "user:*", "user:*:branch":
        traced = record(probes, program, "every_instruction", "by the library")
        same(traced.stdout.splitlines()[0], "0 astray", f"under {probes}")


def test_a_fault_in_a_moved_instruction_throws():
    program = build("unwinds.cc", "-fnon-call-exceptions")
    for _ in unchanged(program, "faults_throw"):
        same(outline("catch_own", "catch_callees", "load"), "catch_own()catch_callees(load(!)" * 3)
    check_unchanged(program, "faults_throw", globs=["user:*:*:branch"], tallies=False)
