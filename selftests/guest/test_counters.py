# SPDX-License-Identifier: GPL-2.0
"""--counter, with the software events that a guest has."""
import mmap
import os
import resource

from harness import (background, call, contains, fbtrace, objects, on_cpu, recording, same,
                     set_online)

PAGES = 100
READS = 5


def summary():
    return {row["func"]: row for row in objects("report", "--summary") if "func" in row}


def test_page_faults_equal_the_kernels_count():
    zero = os.open("/dev/zero", os.O_RDONLY)
    for options in ([], ["--slower-than", "1us"]):
        buffers = [mmap.mmap(-1, PAGES * 4096) for _ in range(READS)]
        with recording("--pid", os.getpid(), "--counter", "cpu-clock,page-faults", *options,
                       "-p", "vfs_readv,read_iter_zero"):
            before = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
            for buffer in buffers:
                os.readv(zero, [buffer])
            faults = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt - before
        assert READS * PAGES <= faults < READS * PAGES + 20, faults
        rows = summary()
        same([rows[name]["counters"]["page-faults"] for name in ("vfs_readv", "read_iter_zero")],
             [dict(total=READS * PAGES, self=0), dict(total=READS * PAGES, self=READS * PAGES)])
    contains(fbtrace("report", "--summary").stdout.lower(), "page-faults")


def test_a_sleeper_is_not_charged_for_others():
    with background("sh", "-c", "while :; do /bin/true; done"), \
            recording("--counter", "page-faults", "--counter", "cpu-clock", "-p", "fx_sleeper"):
        call("sleeper", 20)
    row = summary()["fx_sleeper"]
    same(row["counters"]["page-faults"]["total"], 0)
    assert 0 < row["counters"]["cpu-clock"]["total"] < row["total"] - row["asleep"] / 2, row


def test_a_cpu_that_has_been_offline_gives_no_reading():
    with recording("--counter", "cpu-clock", "-p", "fx_push") as recorder:
        set_online(1, False)
        set_online(1, True)
        with on_cpu(1):
            call("push", 3)
    contains(recorder.log, "the counters could not be read")
