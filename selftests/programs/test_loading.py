# SPDX-License-Identifier: GPL-2.0
"""Libraries, and the ways in which a program can be linked."""
import os
import shutil

from harness import contains, of, same
from tracing import (arguments, build, check_unchanged, events, record, results, run, unchanged)


def make_plugins():
    os.mkdir("lib")
    for name in "one", "two":
        shutil.copy(build("plugin.c", "-shared", "-fPIC", f"-DNAME={name}"), f"lib/lib{name}.so")


def test_the_chosen_implementation_of_an_ifunc():
    record("user:strlen,user:memcpy", build("loading.c"), "ifuncs")
    same(sum(result in (7776, hex(7776)) for result in results("strlen")), 25)
    same(sum(list(values.values())[2:3] in ([7777], [hex(7777)]) for values in arguments("memcpy")),
         25)


def test_a_library_in_the_place_of_another():
    make_plugins()
    for _ in unchanged(build("loading.c"), "plugins", globs=["user:*:*", "user:lib*:work_of_*"]):
        same([
            (event["module"], event["func"], event["args"]["number"], event["caller"].split("+")[0])
            for event in of(events("work_of_*"), "entry") if event["args"]["number"]],
             [(f"lib{name}.so", f"work_of_{name}", number, "enter")
              for number, name in enumerate(("one", "two", "one"), 1)])
        same([values["number"] for values in arguments("work_of_*")], [0, 1, 0, 2, 0, 3])


def test_an_exact_name_in_a_library_that_comes_later():
    make_plugins()
    record("user:work_of_two", build("loading.c"), "plugins")
    same(results("*"), [1, 3])
    contains(record("user:work_of_six", build("loading.c"), "plugins", status=1).stderr,
             "'user:work_of_six' matched nothing")


def test_what_looks_at_its_caller():
    make_plugins()
    for traced in unchanged(build("loading.c"), "callers"):
        contains(traced.stdout, "1005", "work_of_two")


def test_pie_fixed_static_and_musl():
    for compiler, *flags in (("gcc", ), ("gcc", "-no-pie"), ("gcc", "-static"),
                             ("gcc", "-static-pie"), ("musl-gcc", ), ("musl-gcc", "-static")):
        for traced in unchanged(build("whole.c", *flags, compiler=compiler), "all"):
            contains(traced.stdout, "tally before_main 1", "tally after_main 1")


def test_a_stripped_program():
    shutil.copy(build("whole.c"), "whole")
    address = int(run("nm", "whole").stdout.split(" T step\n")[0][-16:], 16)
    os.system("strip whole")
    record("user:*", "./whole", "all")
    same(results(f"sub_{address:x}"), ["0x7", "0x7"])


def test_its_own_malloc():
    for traced in unchanged(build("whole.c", "-DOWN_MALLOC", "-fno-builtin"), "all"):
        contains(traced.stdout, "tally malloc")


def test_sanitizers():
    for name in "address", "thread":
        check_unchanged(build("whole.c", f"-fsanitize={name}"), "all")
