# SPDX-License-Identifier: GPL-2.0
"""Probes in modules that come and go."""
from harness import ENGINES, contains, fbtrace, objects, of, recording, report, run, same

INIT = "dummy_init_module"


def load_use_and_unload():
    run("modprobe", "dummy", "numdummies=0")
    run("ip", "link", "add", "d0", "type", "dummy")
    run("rmmod", "dummy")


def test_with_and_without_the_modules_name():
    run("modprobe", "dummy", "numdummies=0")
    for index, spec in enumerate(("dummy_setup", "dummy:dummy_setup")):
        fbtrace("record", "-p", spec, "--", "ip", "link", "add", f"d{index}", "type", "dummy")
        entry, leave = report()
        same((entry["module"], list(entry["args"]), "retval" in leave), ("dummy", ["dev"], False))
    run("rmmod", "dummy")


def test_probes_wait_and_come_back():
    for engine in ENGINES:
        contains(fbtrace("probe", "add", "--engine", engine, "dummy:*").stderr, "not loaded")
        same({probe["state"] for probe in objects("probe", "list")}, {"waiting"})
        with recording():
            load_use_and_unload()
            load_use_and_unload()
        events = report()
        same([e["retval"] for e in of(events, "return", INIT)], [0, 0], engine)
        same([list(e["args"]) for e in of(events, "entry", "dummy_setup")], [["dev"]] * 2, engine)
        same({probe["state"] for probe in objects("probe", "list")}, {"waiting"})
        fbtrace("probe", "clear")


def test_a_loaded_modules_init_is_caught_at_the_next_load():
    run("modprobe", "dummy", "numdummies=0")
    with recording("-p", "dummy:*,vfs_truncate"):
        run("rmmod", "dummy")
        load_use_and_unload()
    same(len(of(report(), "return", INIT)), 1)


def test_a_graph_rooted_in_a_module_that_is_not_loaded():
    with recording("--graph", f"dummy:{INIT}", "-p", "dummy_*,*rtnl_link_register"):
        run("modprobe", "dummy", "numdummies=1")
        run("ip", "link", "add", "d0", "type", "dummy")
        run("rmmod", "dummy")
    events = report()
    same((events[0]["func"], events[-1]["func"]), (INIT, INIT))
    # The glob came to cover the module, and only the call inside the root was recorded.
    same([(list(e["args"]), e["depth"]) for e in of(events, "entry", "dummy_setup")],
         [(["dev"], 1)])


def test_several_clauses_in_a_module_that_comes_late():
    def record(*clauses):
        with recording("--graph", f"dummy:{INIT}", "-p", " ".join(clauses)) as recorder:
            run("modprobe", "dummy", "numdummies=1")
            run("rmmod", "dummy")
        events = report()
        return ({row["name"]: row["value"] for row in of(events, "aggregation")},
                len(of(events, "entry", "dummy_setup")), "warning" in recorder.log)

    first = "dummy_setu?:entry { @a = count(); }"
    same(record(first, "dummy_setu*:return { @b = count(); }"), (dict(a=1, b=1), 0, False))
    same(record(f"dummy_set?p:entry, {first}"), (dict(a=1), 0, False))
    second = "dummy_setu*:entry { @b = count(); }"
    same(record(first, second), (dict(a=1, b=1), 0, False))
    same(record(f"dummy:{first}", f"dummy:{second}"), (dict(a=1, b=1), 0, False))
