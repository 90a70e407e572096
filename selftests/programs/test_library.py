# SPDX-License-Identifier: GPL-2.0
"""libfbtrace.a: XRay's interface, GCC's hooks, and a program that records itself."""
import collections
import csv
import re

import harness
from harness import TOP, contains, of, same
from tracing import (build, calls_recorded, check_unchanged, events, fbtrace, info, outline, record,
                     run)

LIBRARY = f"-I{TOP}/include", "-Wl,-u,__xray_init", f"{TOP}/libfbtrace.a"
XRAY = "-fxray-instrument", "-fxray-instruction-threshold=1"
NO_RUNTIME = re.search("-fno-?xray-link-deps", harness.run(
    "clang", "--autocomplete=-fno").stdout)[0]
FENTRY = "-pg", "-mfentry", "-minstrument-return=call"
NOPS = ("-pg", "-mfentry", "-mnop-mcount", "-mrecord-mcount", "-minstrument-return=nop5",
        "-mrecord-return", "-fno-pie", "-no-pie")
BUILDS = (("clang", *XRAY, NO_RUNTIME), ("gcc", *FENTRY), ("gcc", *NOPS))
ROUNDS = 11


def with_sleds(*flags):
    return build("sleds.cc", "-fxray-instrument", *flags, compiler="clang++")


def recorders():
    for compiler, *flags in BUILDS:
        yield build("self.c", *LIBRARY, *flags, compiler=compiler)


def test_it_behaves_as_clangs_runtime_does():
    # An event's sled pushes, whether or not its function has anything in the red zone.
    for flags in (), ("-O0", "-mno-red-zone"), ("-fno-pie", "-no-pie"):
        theirs = run(with_sleds(*flags)).stdout
        contains(theirs, "\ncall ", "\nargument ", "\ncustom hello\n", "\ntyped 1 a 3\n")
        ours = with_sleds(*flags, NO_RUNTIME, *LIBRARY)
        assert "__xray_log_select_mode" not in run("nm", ours).stdout
        same(run(ours).stdout, theirs)


def test_its_handlers_run_under_the_tool_too():
    program = with_sleds(NO_RUNTIME, *LIBRARY)
    for probes in "user:*", "user:*:branch, user:*":
        same(record(probes, program).stdout, run(program).stdout)
        same(outline("scale", "jumps", "logged"), "scale()jumps(logged())" * ROUNDS)


def test_clangs_runtime_has_the_sleds_to_itself():
    traced = record("user:*", with_sleds())
    same(traced.stdout, run(with_sleds()).stdout)
    contains(traced.stderr, "clang's runtime")


def test_events_land_among_the_calls():
    record("user:tells", with_sleds(NO_RUNTIME, *LIBRARY))
    same([(event["kind"], event["func"]) for event in events()],
         [("entry", "tells"), ("point", "xray:custom"), ("point", "xray:typed"),
          ("return", "tells")] * ROUNDS)
    same([event["args"] for event in of(events(), "point")[:2]],
         [{"data": "hello", "size": 5}, {"type": 1, "data": "a\0b", "size": 3}])


def test_llvm_xray_reads_the_log_with_the_programs_own_map():
    # LLVM 14 reads no map that has the sled of a typed event.
    program = with_sleds(NO_RUNTIME, "-D__xray_typedevent(...)=", *LIBRARY)
    record("user:tells, user:logged, user:main", program)
    fbtrace("export", "--format", "xray", "-o", "log")
    for instrumentation_map in program, "log.map":
        rows = csv.DictReader(run("llvm-xray", "account", "--format=csv",
                                  f"--instr_map={instrumentation_map}", "log").stdout.splitlines())
        counts = {row["function"]: int(row["count"]) for row in rows}
        same((counts["tells"], counts["logged"], len(counts)), (ROUNDS, ROUNDS, 3))
    contains(run("llvm-xray", "convert", "--output-format=yaml", "log").stdout, "data: hello")


def test_instrumented_programs_are_traced():
    for program in recorders():
        check_unchanged(program, "plain", globs=["user:*"])
        same(outline("request", "give_up", "step"),
             "request(give_up(step())step())request(give_up(!step())")


def test_a_program_saves_its_own_trace():
    for program in recorders():
        run(program, "saves")
        same((info()["complete"], info()["damage"]), (True, 0))
        same(outline("request", "weigh", "give_up", "step"),
             "request(weigh()give_up(step())step())request(weigh()give_up(!step())")
        same([int(event["retval"], 16) for event in of(events("request"), "return")], [12, 22])
        contains(fbtrace("report", "--tree").stdout, "request(")


def test_it_can_record_itself_under_the_tool():
    for program in recorders():
        record("user:request, user:step", program, "saves", options=["-o", "outer.trace"])
        same(calls_recorded("request"), {"request": 2})
        same(fbtrace("report", "-f", "request", "--json", "outer.trace").stdout.count("\n"), 8)


def test_rings_wrap_while_they_are_saved():
    for program in recorders():
        run(program, "wraps")
        numbers = collections.defaultdict(list)
        for event in of(events("step"), "return"):
            numbers[event["tid"]].append(int(event["retval"], 16))
        assert numbers
        for seen in numbers.values():
            same(seen, list(range(seen[0], seen[0] + len(seen))))


def test_tail_calls_signal_stacks_and_coroutines():
    for program in recorders():
        run(program, "other_stacks")
        same(outline("raises", "on_signal"), "raises(on_signal())")
        same([(event["func"], event.get("retval"), "duration" in event)
              for event in of(events("jumps_away", "raises", "yields", "resumes"), "return")],
             [("jumps_away", None, True), ("raises", "0x5", True), ("resumes", "0x9", True),
              ("yields", "0x7", True), ("resumes", "0x9", True)])


def test_a_fork_while_another_thread_patches():
    for program in recorders():
        same(run(program, "forks").returncode, 0)
