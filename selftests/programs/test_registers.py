# SPDX-License-Identifier: GPL-2.0
"""Values pass unchanged, and are recorded as their types say."""
from harness import contains, same
from tracing import (arguments, build, calls_recorded, check_tallies, fbtrace, record, results, run,
                     unchanged)


def test_floats_and_vectors():
    for _ in unchanged(build("registers.c"), "floats"):
        same((arguments("blend"), results("blend")), ([{"a": 1.5, "n": 3, "b": 0.25}], [4.75]))
        same((arguments("halve"), results("halve")), ([{"number": 5}], [2.5]))


def test_structs_strings_and_the_stack():
    for compiler in "gcc", "clang":
        for _ in unchanged(build("registers.c", compiler=compiler), "types", globs=["user:*"]):
            contains(fbtrace("report", "--tree").stdout,
                     "swap(pair={low=1, high=-2}) = {low=-2, high=1}",
                     "add(sum={count=2, mean=0.5}, value=1) = {count=3, mean=1.5}", "fill(word=9)",
                     'greet(name="world", colour=GREEN, is_loud=true) = "rld"',
                     "many(a=-1, b=-2, c=-3, d=-4, e=5, f=6, g=-7, h=-8) = -14")


def test_with_no_debug_info_they_are_registers():
    record("user:many", build("registers.c", "-g0"), "types")
    same(arguments("many")[0]["arg4"], "0x5")


def test_every_register_is_live():
    program = build("registers.c", "-fipa-ra")
    for _ in unchanged(program, "live",
                       globs=["user:*", "user:*:*", "user:* { self->n++; trace(1); }"]):
        same(calls_recorded("touches_nothing", "nested*"), {"touches_nothing": 1, "nested": 1})


def test_errno_outlasts_a_bad_pointer():
    program = build("registers.c")
    for _ in unchanged(program, "keeps_errno"):
        same(arguments("take_pointer")[0]["text"], "0x8")
    done = record("user:take_pointer:entry { trace(*number); } user:take_pointer { trace(1); }",
                  program, "keeps_errno")
    contains(done.stderr, "address")
    check_tallies(run(program, "keeps_errno").stdout)
