# SPDX-License-Identifier: GPL-2.0
"""Times and totals are true, at any size."""
import select

from harness import (OPTIMISED, background, call, contains, driven, fbtrace, info, objects, of,
                     on_cpu, read, recording, report, rows, run, same, wait_until)


def wait_for_sleep(process):
    wait_until(lambda: "nanosleep" in read(f"/proc/{process.pid}/wchan"), "the sleep")


def test_a_hanging_call_is_shown_as_open():
    done = fbtrace("record", "--slower-than", "500ms", "-d", 2, "-p", "do_nanosleep", "-p",
                   "hrtimer_nanosleep", "--", "sleep", 100)
    contains(done.stderr, "2 slow calls still open")
    found = of(report(), "open")
    same([(e["func"], e["depth"]) for e in found], [("do_nanosleep", 1), ("hrtimer_nanosleep", 0)])
    assert all(5 * 10**8 < e["duration"] < 10**10 for e in found), found
    contains(fbtrace("report", "--tree").stdout, " s  | }", "[open: has not returned]")


def test_a_hanging_call_outlasts_the_last_event():
    fbtrace("record", "-d", 2, "-p", "do_nanosleep", "--", "sleep", 100)
    contains(fbtrace("report", "--tree", "--slower-than", "500ms").stdout, "do_nanosleep")


def test_a_snapshot_has_the_hanging_calls():
    with recording("--flight", "--slower-than", "1ms", "-p", "do_nanosleep"):
        with background("sleep", 100) as sleeper:
            wait_for_sleep(sleeper)
            fbtrace("snapshot", "-o", "now.trace")
    same([e["pid"] for e in of(report("now.trace"), "open")], [sleeper.pid])


def test_dead_threads_push_out_no_call():
    clause = "do_nanosleep, do_exit, __x64_sys_exit { @[probefunc] = count(); @d = max(duration); }"
    with recording("-p", clause) as recorder:
        with background("sleep", 1000) as sleeper:
            wait_for_sleep(sleeper)
            run(OPTIMISED, "threads", 6000)
    same(rows(report())["", "do_nanosleep"] > 0, True)
    assert "forgotten" not in recorder.log.replace("or was forgotten", ""), recorder.log


def test_a_call_in_the_middle_of_a_switch_finds_its_entry():
    done = fbtrace("record", "-p", "save_fpregs_to_fpstate { @ = max(duration); }",
                   "--", "sh", "-c", "for i in 1 2 3 4 5; do sleep 0.01; done")
    assert rows(report())["",] > 0
    assert "passed over" not in done.stderr, done.stderr


def test_runnable_time_is_the_kernels():
    with on_cpu(1), background("sh", "-c", "while :; do :; done"):
        done = fbtrace("record", "-p", "schedule", "--", OPTIMISED, "spin")
    pauses = of(objects("report", "--sched"), "pause")
    ratio = sum(pause["runnable"] for pause in pauses) / int(done.stdout)
    assert 0.8 < ratio < 1.25, ratio
    contains(fbtrace("report", "--summary").stdout, "runnable for another")


def test_an_aggregation_grows():
    done = fbtrace("record", "-p", "fx_push:entry { @[arg0] = count(); }", *driven("push 60000"))
    same(done.stdout.count(" 1\n"), 60000)
    assert "dropped" not in done.stderr and "0 events" not in done.stderr, done.stderr


def test_a_drop_is_reported_when_it_happens():
    with recording("--aggsize", "4K", "-p", "fx_push:entry { @[arg0] = count(); }") as recorder:
        call("push", 1000)
        assert select.select([recorder.stderr], [], [], 60)[0], "nothing was said"
        contains(recorder.stderr.readline(), "just now", "dropped")


def test_exit_ends_the_recording_on_every_cpu():
    """The event that exits is the last, give or take those that were under way."""
    script = "while echo push 1000 >/sys/kernel/debug/fixture/call; do :; done"
    with background("sh", "-c", script), background("sh", "-c", script):
        for _ in range(2):
            fbtrace("record", "-p", "fx_push:entry", "-p",
                    "fx_push:entry /arg0 == 999/ { exit(3); }", status=3)
            assert 0 < info()["events"] <= 2002, info()


def test_a_tail_call_is_charged_to_who_made_it():
    for probes in ("ksys_read:entry", "ksys_read, __x64_sys_read"):
        fbtrace("record", "-p", probes, "--", "cat", "/dev/null")
        same({e["caller"] for e in objects("report", "--edges") if e["func"] == "ksys_read"},
             {"__x64_sys_read"}, probes)


def test_self_time_leaves_out_inner_slow_calls():
    for options in (("--slower-than", "5ms", "-p", "fx_tail_to_sleeper, fx_sleeper"),
                    ("-p", "fx_tail_to_sleeper:return, fx_sleeper:return /duration > 5ms/")):
        fbtrace("record", *options, *driven("tail_to_sleeper 2"))
        outer, = (e for e in objects("report", "--summary") if e["func"] == "fx_tail_to_sleeper")
        assert outer["self"] < outer["total"] - 35 * 10**6, (options, outer)
