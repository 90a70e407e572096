# SPDX-License-Identifier: GPL-2.0
"""Finding room for the jumps."""
from harness import of, same
from tracing import (build, calls_recorded, check_unchanged, events, objects, outline, record,
                     results, unchanged)

TIGHT = ("loops_back loops_to_entry starts_with_load starts_with_compare starts_with_call "
         "starts_with_branch starts_with_condition starts_with_endbr").split()


def shapes(*flags, **options):
    return build("shapes.c", "shapes.S", *flags, **options)


def test_tight_functions_are_probed_or_refused():
    for flags in (), ("-no-pie",):
        refused = {row["func"]: row["reason"]
                   for row in objects("list", "--refused", f"user:{shapes(*flags)}:*")}
        same((refused["one_byte"], refused["reads_own_table"]), ("no-room", "data"))
        for traced in unchanged(shapes(*flags), "shapes"):
            same(calls_recorded(*TIGHT, "hard_after"),
                 dict.fromkeys(TIGHT, 16) | {"hard_after": 17})
            same((refused["switches"], outline("switches")), ("no-room", "switches(" * 16))
            for name in TIGHT:
                same([int(value, 16) & 0xffffffff for value in results(name)],
                     [int(line.split()[1]) & 0xffffffff for line in traced.stdout.splitlines()
                      if line.split()[0] == name], name)


def test_cold_parts_clones_and_aliases():
    for traced in unchanged(shapes(), "parts"):
        same(results("has_cold_part"), [0, 1, 2, 7003, 4, 5, 6, 7007])
        same(results("cloned"), [hex(3 * i) for i in range(1, 9)])
        same([event for event in events("*.cold")], [])


def test_a_jump_into_another_function_is_no_call_of_it():
    for probes in ("user:has_guest", "user:has_guest:return",
                   "user:has_guest:return { trace(1); }", "user:*"):
        record(probes, shapes(), "shapes")
        same([int(value, 16) for value in results("has_guest")], list(range(11, 27)), probes)
    same(len(results("guest")), 16)


def test_tail_calls():
    for _ in unchanged(shapes(), "tails"):
        same(outline("*_of_chain", "jumps_on"), "first_of_chain(jumps_on(last_of_chain()))")
        same(results("first_of_chain"), [6])
    same(results("jumps_out"), [12])
    for _ in unchanged(shapes(), "tails", globs=["user:*"]):
        end, = of(events("jumps_out"), "return")
        same((end["tail"], "retval" in end), (True, False))


def test_sleds_are_used_and_never_needed():
    for compiler, *flags in (("gcc", "-fpatchable-function-entry=5"), ("gcc", "-pg", "-mfentry"),
                             ("gcc", "-fpatchable-function-entry=7,2"), ("gcc", "-O0"),
                             ("gcc", "-fcf-protection"), ("clang", "-Os"),
                             ("clang", "-fxray-instrument", "-fxray-instruction-threshold=1")):
        check_unchanged(shapes(*flags, compiler=compiler), "parts", globs=["user:*"])


def test_the_heap_and_the_stack_can_grow():
    for flags in (), ("-no-pie",), ("-static",):
        check_unchanged(shapes(*flags), "growth")
        check_unchanged("setarch", "-R", shapes(*flags), "growth", globs=["user:*"])
