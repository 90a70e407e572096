# SPDX-License-Identifier: GPL-2.0
"""Arguments and results have their C types."""
import contextlib
import os
import socket

from harness import (WORKLOAD, call, contains, fbtrace, objects, of, recording,
                     report, run, same)


def test_a_negative_int_and_a_void():
    # It is called by a pointer, so no kernel has it inlined.
    receive = "unix_stream_recvmsg"
    one, _ = socket.socketpair()
    one.setblocking(False)
    with recording("--pid", os.getpid(), "-p", f"{receive}:return /retval < 0/",
                   "-p", "__sock_release:return"), contextlib.suppress(BlockingIOError), one:
        one.recv(1)
    failed, released = report()[:2]
    same((failed["func"], failed["retval"], failed["errno"]), (receive, -11, "EAGAIN"))
    assert "retval" not in released, released
    contains(fbtrace("report").stdout, "= -EAGAIN")


def test_an_error_pointer_and_a_string():
    fbtrace("record", "-p", "do_sys_openat2,do_fil[ep]_open", "--", "cat", "/no/such", status=1)
    contains(fbtrace("report", "--tree").stdout, 'filename="/no/such"', "= ERR_PTR(-ENOENT)")
    assert "/no/such" in [e["args"]["filename"] for e in of(report(), "entry", "do_sys_openat2")]


def test_structs_by_value():
    open("f", "w").close()
    fbtrace("record", "-p", "security_path_chown /uid.val == 1234/", "--", "true", status=1)
    fbtrace("record", "-p", "security_path_chown /args.uid.val == 1234/", "--",
            "chown", "1234:5678", "f")
    same([(e["args"]["uid"], e["args"]["gid"]) for e in report()], [({"val": 1234}, {"val": 5678})])


def test_the_calling_convention():
    traced = "small, pair.low, pair.high, big.y, last, colour == FX_RED".split(", ")
    actions = "".join(f"trace({expression});" for expression in traced)
    with recording("-p", "fx_typed", "-p", f"fx_typed:return {{ {actions} }}"):
        call("calls_typed", 1)
    entry, leave = report()
    same(entry["args"], {"small": -3, "pair": {"first": 11, "low": 5, "high": -2},
                         "big": {"x": 21, "y": 22, "z": 23}, "flag": True, "colour": -1,
                         "label": "A", "last": -100})
    same((leave["retval"], leave["trace"]), (-17, [-3, 5, -2, 22, -100, 1]))
    contains(fbtrace("report").stdout, "colour=FX_RED")


def test_strings_at_the_edge_of_memory():
    done = fbtrace("record", "-p", "do_sys_openat2:entry { trace(str(filename)); }", "--",
                   WORKLOAD, "edge", 1)
    whole, unreadable = [e["trace"][0] for e in report()[-2:]]
    same((whole, list(unreadable)), ("/no/such/edge", ["unreadable"]))
    contains(fbtrace("report").stdout, "<unreadable 0x")
    contains(done.stderr, "an address could not be read")


def test_long_strings_are_marked():
    name = "/" + "x" * 300
    for options, wanted in (([], {"truncated": name[:256]}), (["--strsize", 400], name)):
        events = objects("trace", *options, "do_sys_openat2:entry { trace(str(filename)); }", "--",
                         "cat", name, status=1)
        assert [wanted] in [e["trace"] for e in events], events[-3:]


def test_without_btf():
    run("unshare", "-m", "sh", "-c", "mount -t tmpfs none /sys/kernel/btf && "
        f"fbtrace record -p 'vfs_read:entry /arg2 == 77/' -- {WORKLOAD} read 3")
    same([e["args"]["arg2"] for e in report()], ["0x4d"] * 3)
