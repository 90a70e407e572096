# SPDX-License-Identifier: GPL-2.0
"""A program's trace is read without the program."""
import json
import os
import shutil
import xml.dom.minidom

from harness import contains, of, read, same
from tracing import build, events, fbtrace, objects, record


def record_and_remove(source, scene, probes="user:*"):
    shutil.copy(build(source), "gone")
    record(probes, "./gone", scene)
    os.unlink("gone")


def test_names_are_demangled():
    record_and_remove("exceptions.cc", "names")
    same([(event["func"], event["symbol"]) for event in of(events("shop::*"), "entry")],
         [("shop::weigh", "_ZN4shop5weighEd"), ("shop::weigh", "_ZN4shop5weighEi"),
          ("shop::cart<long>::add",
           "_ZN4shop4cartIlE3addElRKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE")])
    for probes, count in ("user:shop::weigh:entry", 2), ("user:_ZN4shop5weighEi:entry", 1):
        record(probes, build("exceptions.cc"), "names")
        same(len(events()), count)


def test_every_view():
    record_and_remove("exceptions.cc", "rethrow")
    for view in "--tree", "--summary", "--hist", "--edges":
        contains(fbtrace("report", view).stdout, "release")
    contains(fbtrace("report", "--tree").stdout, "descend(level=5)", "[unwound]")
    record_and_remove("exceptions.cc", "landing")
    contains(fbtrace("diff", "out.trace.old", "out.trace").stdout, "attempt", "quiet")


def test_errors():
    record_and_remove("clauses.c", "shop")
    contains(fbtrace("report", "--errors").stdout, "serve", "ENOENT")
    same(len(objects("report", "--errors", "-x", "step")), 2)


def test_every_export():
    for source, scene, name in ("exceptions.cc", "rethrow", "descend"), ("flow.c", "coroutines",
                                                                         "yield"):
        record_and_remove(source, scene)
        for form in "chrome folded flamegraph dot csv trace.dat xray".split():
            fbtrace("export", "--format", form, "-o", form)
            assert os.path.getsize(form)
        contains(read("folded"), name)
        xml.dom.minidom.parse("flamegraph")
        slices = json.loads(read("chrome"))["traceEvents"]
        same(sum(event["name"].endswith(name) and event["ph"] in "BX" for event in slices),
             len(of(events(name), "entry")))
