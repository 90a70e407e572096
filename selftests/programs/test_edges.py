# SPDX-License-Identifier: GPL-2.0
"""Counting branches."""
import re

import callgrind
from harness import contains, read, same
from tracing import SOURCES, build, check_unchanged, fbtrace, objects, record, run

TURNS = 100000
EVERY_BRANCH = "user:*:*:branch"


def sites(*options):
    return [row for row in objects("report", "--edges", *options) if row["kind"] != "caller"]


def targets(kind):
    site, = (row for row in sites("-f", "interpret") if row["kind"] == kind)
    return {target["to"]: target["count"] for target in site["targets"]}


def test_counts_are_valgrinds():
    for compiler, *flags in (("gcc",), ("gcc", "-O0", "-no-pie"), ("gcc", "-Os", "-fcf-protection"),
                             ("clang", "-gdwarf-4")):
        program = build("branches.c", *flags, compiler=compiler)
        same(record("user:*:branch", program, "alone").stdout, run(program, "alone").stdout)
        found = [row for row in sites("-x", "_init", "-x", "_fini") if row["taken"] is not None]
        same(callgrind.odd_branches(found, callgrind.profile(program, program, "alone")), [])
        assert None not in (row["taken"] for row in sites("-f", "interpret"))


def test_indirect_branches_have_their_targets():
    record("user:interpret:branch", build("branches.c"), "alone")
    same(targets("indirect-call"),
         {"doubled+0x0": TURNS // 2, "negated+0x0": TURNS // 4, "labs+0x0": TURNS // 4})
    cases = targets("indirect-jump")
    same(list(cases.values()), [TURNS // 10] * 6)
    assert all(name.startswith("interpret+0x") for name in cases), cases
    contains(fbtrace("report", "--edges").stdout, "to doubled+0x0", "branches.c:", "callq negated")
    same(fbtrace("export", "--format", "dot").stdout.count(f"count={TURNS // 10},") >= 6, True)


def test_threads_and_children_add_up():
    record("user:interpret:branch", build("branches.c"), "alone")
    once = [(10 * row["taken"], 10 * row["not_taken"]) for row in sites()]
    record("user:interpret:branch", build("branches.c"), "together")
    same([(row["taken"], row["not_taken"]) for row in sites()], once)
    same(targets("indirect-call")["negated+0x0"], 10 * TURNS // 4)


def test_calls_are_recorded_beside_the_counts():
    record("user:*:branch, user:negated, user:interpret", build("branches.c"), "alone")
    same({row["func"]: row["calls"] for row in objects("report", "--summary")},
         {"interpret": 1, "negated": TURNS // 4 + TURNS // 1000})
    same(targets("indirect-call")["negated+0x0"], TURNS // 4)


def test_programs_run_as_they_would():
    for source, scenes in (("flow.c", "thread_ends jumps coroutines callers small_stack"),
                           ("exceptions.cc", "rethrow landing"), ("registers.c", "floats live"),
                           ("signals.c", "faults"), ("processes.c", "family filtered"),
                           ("demands.c", "green_threads")):
        for scene in scenes.split():
            check_unchanged(build(source), scene, globs=[EVERY_BRANCH], tallies=False)
    check_unchanged(build("shapes.c", "shapes.S"), "shapes", globs=[EVERY_BRANCH], tallies=False)


def test_live_flags_and_odd_tables():
    for compiler in "gcc", "clang":
        for level in "-O0", "-O1", "-O2":
            program = build("branches.c", level, compiler=compiler)
            check_unchanged(program, "oddities", globs=["user:*:branch", "user:*"])
            same(objects("list", "--refused", f"user:{program}:by_ints"), [])


def test_a_library_at_the_address_of_another():
    libraries = [build("plugin.c", "-shared", "-fPIC", f"-DNAME={name}") for name in ("one", "two")]
    record("user:repeat:branch", build("branches.c"), "reloads", *libraries)
    same([row["targets"] for row in sites() if "targets" in row],
         [[{"to": "work_of_two+0x0", "count": 1000}, {"to": "work_of_one+0x0", "count": 10}]])


def test_clang_takes_the_profile():
    flags = "-O2", "-g", "-fdebug-info-for-profiling"
    record("user:*:branch", build("branches.c", *flags, compiler="clang"), "alone")
    fbtrace("export", "--format", "llvm-sample", "-o", "profile")
    contains(read("profile"), f"doubled:{TURNS // 2}")
    run("cp", f"{SOURCES}/branches.c", f"{SOURCES}/scene.h", ".")
    code = run("clang", *flags, "-Werror", "-fprofile-sample-use=profile", "-S", "-emit-llvm", "-o",
               "-", "branches.c").stdout
    weights = [(int(a), int(b))
               for a, b in re.findall(r'"branch_weights", i32 (\d+), i32 (\d+)}', code)]
    assert any(500 < max(pair) / min(pair) < 2000 for pair in weights if min(pair)), weights


def test_what_cannot_be_counted_is_refused():
    program = build("branches.c")
    contains(record("user:interpret:branch { trace(1); }", program, "alone", status=None).stderr,
             "only counts")
    contains(record("user:*:branch", program, "alone", options=["--graph", "user:main"],
                    status=2).stderr, "cannot go with --graph")
    record("user:interpret", program, "alone")
    contains(fbtrace("export", "--format", "llvm-sample", status=1).stderr, "no branch that ran")
