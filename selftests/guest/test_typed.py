# SPDX-License-Identifier: GPL-2.0
"""Typed events from modules, applications and the shell, and other modules' handlers."""
import contextlib
import errno
import mmap
import os
import subprocess
import time

from harness import (BUILD, ENGINES, TOP, WORKLOAD, background, call, contains, fbtrace,
                     fixture_module, info, load_fbtrace, objects, of, read, recording, report, run,
                     same, write)
from kernel import fixture_text

DEVICE = "/dev/fbtrace_events"
NOBODY = 65534
FIRST_USER_TYPE = 0x8000


def parameter(module, name):
    return int(read(f"/sys/module/{module}/parameters/{name}"))


def emitter(what, count=0):
    write("/sys/module/emitter/parameters/run", f"{what} {count}")
    return parameter("emitter", "answer")


@contextlib.contextmanager
def application(name="application", **options):
    """Yields a function that returns (result, times that arguments were evaluated)."""
    # Opened here, since an ordinary user may have no way to the checkout.
    with open(f"{TOP}/build/helpers/{name}", "rb") as program, \
            background(f"/proc/self/fd/{program.fileno()}", pass_fds=[program.fileno()],
                       stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1,
                       **options) as process:
        def ask(what, number=0):
            process.stdin.write(f"{what} {number}\n")
            return tuple(map(int, process.stdout.readline().split()))
        yield ask


def test_from_a_module():
    with fixture_module("emitter"):
        same((emitter("samples", 5), parameter("emitter", "evaluated")), (0, 0), "while idle")
        with recording("-p", "emit_one", "--no-sched") as recorder:
            same(emitter("samples", 100), 0)
            same([emitter("bare"), emitter("size", 1004), emitter("size", 1005),
                  emitter("mismatch")], [0, 0, -errno.EMSGSIZE, -errno.EINVAL])
        contains(recorder.log, "1 time, a typed event was dropped", "302 events")
        *samples, bare, biggest = of(report(), "event")
        same([(e["type"], e["origin"], e["depth"], e["fields"]) for e in samples],
             [("sample", "kernel", 1, dict(index=i, minus=-i, label='a"\n\uefff', blob="dead00"))
              for i in range(100)])
        same((bare["fields"], len(biggest["fields"]["blob"])), ({}, 2008))
        contains(fbtrace("report", "--tree").stdout,
                 '|   event sample(index=7, minus=-7, label="a"\\x0a\\xff", blob=<dead00>)\n')

        same([emitter("again", 2), emitter("again", 1), emitter("again", 9)],
             [samples[0]["id"], -errno.EEXIST, -errno.EINVAL])
        same(emitter("fill"), FIRST_USER_TYPE - 1)
        fbtrace("emit", "applications_have_their_own")


def test_recorded_plus_lost_is_emitted():
    with fixture_module("emitter"), recording("--events", "-b", "16K"):
        emitter("samples", 3000)
    counts = info()
    assert counts["lost"], counts
    same(counts["typed"] + counts["lost"], 3000)


def test_from_an_application():
    run("rmmod", "fbtrace")
    with application() as c, application("application++") as cxx:
        same([c("requests", 3), c("register"), cxx("requests", 3)], [(0, 0)] * 3, "while absent")
        load_fbtrace()
        time.sleep(1.1)
        same(c("requests", 3), (0, 0), "while idle")
        with recording("--events"):
            same([c("requests", 50), cxx("requests", 50)], [(0, 50)] * 2)
            same([c("size", 1016)[0], c("size", 1017)[0]], [0, -errno.EMSGSIZE])
        same({c("register")[0], cxx("register")[0]}, {FIRST_USER_TYPE})
        same(c("fill")[0], 0xffff)
    same([(e["type"], e["origin"], e["fields"]) for e in of(report(), "event")],
         [("request", "user", dict(id=i, path="/index")) for i in range(50)] * 2 +
         [("request", "user", dict(id=0, path="x" * 1016))])
    contains(fbtrace("emit", "one_more", status=1).stderr, "ids for applications are taken")


def test_an_application_can_neither_read_nor_forge():
    with fixture_module("emitter"), recording("--events"):
        with application(user=NOBODY) as forbidden:
            same(forbidden("requests", 1), (0, 0))
        os.chmod(DEVICE, 0o666)
        with application(user=NOBODY) as allowed:
            same(allowed("requests", 1), (0, 1))
            same(allowed("fill")[0], 0xefff, "with some ids kept for root")
            allowed("id", 1)
            same(allowed("requests", 1)[0], -errno.EINVAL, "with a module's id")
        fbtrace("emit", "tick", "index=1")
        emitter("ticks", 1)
        fd = os.open(DEVICE, os.O_RDWR)
        for attempt in (lambda: os.read(fd, 8), lambda: mmap.mmap(fd, 4096),
                        lambda: mmap.mmap(fd, 8192, prot=mmap.PROT_READ)):
            with contextlib.suppress(OSError):
                attempt()
                raise AssertionError("the device gave more than its flag")
        os.close(fd)
    same([(e["type"], e["origin"]) for e in report()],
         [("request", "user"), ("tick", "user"), ("tick", "kernel")])
    contains(fbtrace("report").stdout, "event user:tick(index=1)", "event tick(index=0)")


def test_an_ordinary_user_reaches_only_recordings_that_trace_them():
    os.chmod(DEVICE, 0o666)
    with open(f"{TOP}/fbtrace", "rb") as tool, recording("--events"), \
            recording("--events", "--pid", 1, path="other"), \
            recording("--no-events", "-p", "fx_leaf", path="deaf"):
        run(f"/proc/self/fd/{tool.fileno()}", "emit", "mine", pass_fds=[tool.fileno()], user=NOBODY)
    same([info(path)["typed"] for path in ("out.trace", "other", "deaf")], [1, 0, 0])


def test_from_the_shell():
    with background("sleep", 600) as other, recording("--pid", other.pid, "-p", "fx_leaf"):
        fbtrace("emit", "deploy", "version=3", "branch=main", "sum:bytes=00ff", "build=007")
        fbtrace("emit", "deploy", "sum=01", "build=8", "branch=5", "version=-0x10")
        for words, status, message in (
                (["deploy", "version=3"], 1, "version:int branch:string sum:bytes build:string"),
                (["deploy", "version=x", "branch=", "sum=", "build="], 1, "is of kind int"),
                (["a b"], 2, "cannot name a type"), (["a", "b"], 2, "NAME=VALUE"),
                (["a", "b=" + "x" * 1025], 2, "at most 1024 bytes")):
            contains(fbtrace("emit", *words, status=status).stderr, message)
        with application() as untraced:
            untraced("requests", 1)
    same([e["fields"] for e in report()],
         [dict(version=3, branch="main", sum="00ff", build="007"),
          dict(version=-16, branch="5", sum="01", build="8")])
    live = objects("trace", "--events", "--", "fbtrace", "emit", "mark")
    same([(e["kind"], e["type"]) for e in live], [("event", "mark")])


def test_the_example_handler():
    for number in range(1, len(ENGINES) + 1):
        run("insmod", f"{BUILD}/examples/failures.ko", "symbol=__x64_sys_rmdir", f"engine={number}")
        try:
            with recording("-p", "__x64_sys_rmdir"):
                for _ in range(20):
                    with contextlib.suppress(FileNotFoundError):
                        os.rmdir("missing")
            same([parameter("failures", name) for name in ("calls", "heard")], [20, 20])
        finally:
            run("rmmod", "failures")
        events = report()
        same([(e["fields"]["error"], e["context"], e["depth"]) for e in of(events, "event")],
             [(-errno.ENOENT, "task", 1)] * 20)
        same(len(of(events, "return")), 20)


def test_handlers_in_every_context_and_left_attached():
    text = fixture_text()
    for number in range(1, len(ENGINES) + 1):
        with fixture_module("emitter"), recording("--events"):
            same(emitter("fx_push", number), 0)
            for context in ("", "softirq", "irq", "nmi"):
                call("push", 2, context)
        same([(e["context"], e["fields"]["index"]) for e in report()],
             [(context, 1000 + i) for context in ("task", "softirq", "irq", "nmi")
              for i in range(2)])
        same(fixture_text(), text)
    with fixture_module("emitter"):
        same([emitter(name) for name in ("no_such_function", "s_next", "do_int3")],
             [-errno.ENOENT, -errno.ENOTUNIQ, -errno.EPERM])


def test_detaching_under_load_and_sleepers():
    with background(WORKLOAD, "sleepers", 20, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                    text=True) as early, background(WORKLOAD, "read", 10**9):
        same(early.stdout.readline(), "asleep\n")
        run("insmod", f"{BUILD}/examples/failures.ko", "symbol=__x64_sys_read")
        with background(WORKLOAD, "sleepers", 20, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                        text=True) as late:
            same(late.stdout.readline(), "asleep\n")
            assert parameter("failures", "calls") > 20
            run("rmmod", "failures")
            same([each.communicate()[0] for each in (early, late)], ["woken\n"] * 2)
