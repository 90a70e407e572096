# SPDX-License-Identifier: GPL-2.0
"""Specs mean the functions that a user would expect."""
import collections
import os
import re
import shutil

from harness import (BUILD, DEBUG_KERNEL, WORKLOAD, call, contains, fbtrace, fixture_module,
                     objects, of, recording, report, run, same, write)
from kernel import TRACING, kallsyms, split_function


def armed():
    return sorted(f"{probe['func']}:{probe['point']}" for probe in objects("probe", "list"))


def test_spellings_exclusions_and_removal():
    fbtrace("probe", "add", "fbt::vfs_read:entry", "fbt:fixture:fx_pus?:",
            "vmlinux:vfs_write:return", "fx_tail_sh*, fx_mov:entry",
            "-x", "*_if", "-x", "fx_tail_short:entry")
    same(armed(), ["fx_mov:entry", "fx_push:entry", "fx_push:return", "fx_tail_short:return",
                   "vfs_read:entry", "vfs_write:return"])
    contains(fbtrace("probe", "add", "vfs_read:entry").stderr, "already")
    contains(fbtrace("probe", "del", "vfs_read", "vfs_open", status=1).stderr, "matches no probe")
    fbtrace("probe", "del", "fx_*:return", objects("probe", "list")[0]["id"])
    same(armed(), ["fx_mov:entry", "fx_push:entry", "vfs_write:return"])
    contains(fbtrace("probe", "list").stdout, "fixture:fx_mov:entry", "jump")


def test_removal_says_what_went():
    added = objects("probe", "add", "fx_push:entry", "fx_mov:entry")
    gone = objects("probe", "del", "fx_mov")
    same([probe["func"] for probe in gone], ["fx_mov"])
    same(objects("probe", "clear"), [probe for probe in added if probe not in gone])
    same(objects("probe", "list"), [])


def test_a_system_call_is_pointed_to_its_function():
    for name in ("openat", "sys_openat"):
        contains(fbtrace("list", name, status=1).stderr, "syscall:openat, or __x64_sys_openat")


def test_a_dry_run_changes_nothing():
    planned = objects("probe", "add", "--dry-run", "vfs_re*")
    assert "vfs_read" in [probe["func"] for probe in planned], planned
    same(armed(), [])
    same([(p["func"], p["sites"]) for p in objects("probe", "add", "vfs_re*")],
         [(p["func"], p["sites"]) for p in planned])


def test_list():
    ftrace_lists = run("grep", "^vfs_", f"{TRACING}/available_filter_functions").stdout.split()
    same({f["func"] for f in objects("list", "vfs_*")},
         {name for name in ftrace_lists if not name.endswith(".cold")})
    same(fbtrace("list", "-v", "vfs_read").stdout,
         "ssize_t vfs_read(struct file *file, char *buf, size_t count, loff_t *pos)\n")
    contains(fbtrace("list", "--refused", "do_int3").stdout, "do_int3", "trap-path")
    same(fbtrace("list", "fx_two_static_tails").stdout, "fixture:fx_two_static_tails:entry\n")


def test_a_function_that_exists_only_as_a_clone():
    done = fbtrace("record", "-p", "finish_task_switch:entry", "--", "sleep", "0.1")
    contains(done.stderr, "finish_task_switch.isra.0", "raw")
    event = report()[0]
    same((event["func"], event["symbol"], list(event["args"])),
         ("finish_task_switch", "finish_task_switch.isra.0", [f"arg{i}" for i in range(6)]))


def test_a_constprop_copy_goes_by_its_plain_name():
    with recording("-p", "fx_cloned"):
        call("calls_clone", 7)
    same(collections.Counter((e["kind"], e["func"], e["symbol"]) for e in report()),
         {(kind, "fx_cloned", "fx_cloned.constprop.0"): 7 for kind in ("entry", "return")})


def test_a_split_function_is_seen_once_a_call():
    name = split_function()

    def calls(spec, work):
        counts = []
        for count in (0, 25):
            fbtrace("record", "-p", spec, "--", WORKLOAD, work, count)
            counts.append(len(of(report(), "entry", name)))
        return counts[1] - counts[0]

    same(calls(f"{name}:entry", "open"), 25)
    # This way leads through both the function and its part.
    same(calls(name, "access"), 25)


def test_functions_that_share_a_name():
    total = kallsyms().count(" s_next\n")
    traceable = run("grep", "-cx", "s_next", f"{TRACING}/available_filter_functions").stdout
    done = fbtrace("probe", "add", "s_next:entry")
    probes = objects("probe", "list")
    same(len({probe["addr"] for probe in probes}), int(traceable))
    same(done.stderr.count("skipped s_next#"), total - int(traceable))
    assert total > len(probes) > (0 if DEBUG_KERNEL else 1)

    fbtrace("record", "--", "head", "-n", "3", "/proc/kallsyms")
    seen = {(e["nth"], e["addr"], tuple(e["args"])[0]) for e in report()}
    same(len(seen), 1)
    nth, addr, first_argument = seen.pop()
    same(first_argument, "arg0", "BTF cannot tell them apart")
    fbtrace("probe", "clear")
    same([probe["addr"] for probe in objects("probe", "add", f"s_next#{nth}:entry")], [addr])


def test_aliases_are_one_function():
    aliases = re.findall(r" (__(?!pfx)\w+_sys_getppid)\n", kallsyms())
    same(sorted(f["func"] for f in objects("list", "*sys_getppid")), sorted(aliases))
    other = max(set(aliases) - {"__x64_sys_getppid"})
    fbtrace("record", "-p", "*sys_getppid:entry", "--", WORKLOAD, "getppid", 1000)
    same(collections.Counter(e["func"] for e in report()), {"__x64_sys_getppid": 1000})
    fbtrace("record", "-p", f"{other}:entry", "--", WORKLOAD, "getppid", 1)
    same([e["func"] for e in report()], [other])


def test_namesakes_in_two_modules():
    with fixture_module("twin"):
        for spec, wanted in (("fx_twin", {"fixture": 3, "twin": 5}), ("twin:fx_twin", {"twin": 5})):
            with recording("-p", f"{spec}:entry"):
                call("calls_twin", 3)
                write("/sys/module/twin/parameters/calls", 5)
            same(collections.Counter(e["module"] for e in report()), wanted, spec)


def test_an_init_function_does_not_take_its_namesakes_probe():
    def load_and_call():
        with fixture_module("twin"):
            write("/sys/module/twin/parameters/calls", 5)

    with fixture_module("twin"):
        fbtrace("probe", "add", "twin:fx_twin:entry")
    with recording():
        load_and_call()
    same(len(report()), 5, "after a reload")
    fbtrace("probe", "clear")

    installed = f"/lib/modules/{os.uname().release}"
    os.mkdir("modules")
    shutil.copy(f"{BUILD}/fixtures/twin.ko", "modules")
    run("mount", "--bind", "modules", installed)
    try:
        run("depmod")
        with recording("-p", "twin:fx_twin:entry"):
            load_and_call()
    finally:
        run("umount", installed)
    same(collections.Counter(e["nth"] for e in report()), {1: 5, 2: 1}, "from the module's file")
