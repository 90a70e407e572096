# SPDX-License-Identifier: GPL-2.0
"""No trace is lost, nothing else is harmed, and the tool always stops."""
import contextlib
import glob
import os
import signal
import subprocess

from harness import (background, call, contains, driven, fbtrace, info, read, recording, run, same,
                     wait_for_recorder, wait_until, write)

PUSH = ("-p", "fx_push:entry")
BUSY = "while echo push 20000 >/sys/kernel/debug/fixture/call; do :; done"
SOON = 60


@contextlib.contextmanager
def full_disk():
    """On ./small, until small/filler is removed."""
    run("sh", "-c", "mkdir small; mount -t tmpfs -o size=256K none small; "
        "cat /dev/zero >small/filler; true")
    try:
        yield
    finally:
        run("umount", "small")


def read_until(process, words):
    while words not in (line := process.stderr.readline()):
        assert line, f"no {words!r}"
        assert "can be read" not in line, line


def test_a_flight_recorder_waits_for_room():
    with full_disk(), background("fbtrace", "record", "--flight", "-o", "small/t", *PUSH,
                                 stderr=subprocess.PIPE, text=True) as recorder:
        wait_for_recorder(recorder, "")
        call("push", 5)
        contains(fbtrace("snapshot", status=1).stderr, "No space")
        call("push", 5)
        recorder.send_signal(signal.SIGINT)
        read_until(recorder, "for room")
        os.unlink("small/filler")
        same(recorder.wait(SOON), 0)
        same([info(path)["events"] for path in ("small/t.1", "small/t")], [5, 10])


def test_a_flight_recorder_saves_elsewhere_at_last():
    with full_disk(), background("fbtrace", "record", "--flight", "-o", "small/t", *PUSH,
                                 *driven("push 5"), stderr=subprocess.PIPE, text=True,
                                 env=os.environ | {"TMPDIR": os.getcwd()}) as recorder:
        read_until(recorder, "for room")
        recorder.send_signal(signal.SIGINT)
        same(recorder.wait(SOON), 1)
        same(os.listdir("small"), ["filler"])
    same([info(path)["events"] for path in glob.glob("t.*")], [5])


def test_a_running_recording_is_not_displaced():
    with recording(*PUSH):
        for _ in range(2):
            contains(fbtrace("record", *PUSH, "--", "touch", "ran", status=1).stderr,
                     "still writing")
        call("push", 3)
    same((info()["events"], os.listdir()), (3, ["out.trace"]))


def test_two_flight_recorders_share_no_name():
    with recording("--flight", "--snapshot-interval", "1ms", *PUSH) as one:
        with recording("--flight", "--snapshot-interval", "1ms", *PUSH) as other:
            for count in (2, 4, 6):
                one.send_signal(signal.SIGUSR1)
                other.send_signal(signal.SIGUSR1)
                wait_until(lambda: len(glob.glob("out.trace.?")) == count, "both snapshots")
    same(glob.glob("*.?.old"), [])


def test_standard_output_has_only_the_trace():
    for name, redirection in (("/dev/stdout", ">t"), ("/dev/stdout", "| cat >t"),
                              ("t", "<&- >&- 2>&-")):
        run("sh", "-c", f"fbtrace record -o {name} -p 'vfs_write {{ @ = count(); }}' -p vfs_write "
            f"-- echo noise {redirection}", status=None)
        same((info("t")["damage"], info("t")["complete"]), (0, True), redirection)
    contains(run("sh", "-c", "fbtrace record -o - -p vfs_write -- true >t 2>&1; cat t").stdout,
             "standard error too")


def test_standard_error_takes_no_trace():
    run("sh", "-c", "echo kept >log; fbtrace record -o /dev/fd/2 -p fx_push -- true 2>>log",
        status=1)
    contains(read("log"), "kept\n", "standard error too")
    contains(fbtrace("record", "-o", "/dev/fd/2", *PUSH, "--", "true", status=1).stderr,
             "error too")


def test_a_redirected_recording_is_not_displaced():
    with open("t", "w") as file, background("fbtrace", "record", "-o", "-", *PUSH, stdout=file):
        wait_until(lambda: os.path.getsize("t"), "the recorder")
        contains(fbtrace("record", "-o", "t", *PUSH, "--", "true", status=1).stderr,
                 "still writing")


def test_a_link_is_followed():
    os.mkdir("elsewhere")
    os.symlink("elsewhere/t", "link")
    for calls in (1, 2):
        fbtrace("record", "-o", "link", *PUSH, *driven(f"push {calls}"))
    assert os.path.islink("link")
    same([info(path)["events"] for path in ("elsewhere/t.old", "elsewhere/t")], [1, 2])


def test_refusals_come_before_the_command():
    run("sh", "-c", "echo new >t; mkdir t.old")
    for flight in ((), ("--flight",)):
        contains(fbtrace("record", *flight, "-o", "t", *PUSH, "--", "touch", "ran",
                         status=1).stderr, "Is a directory")
    run("sh", "-c", "rmdir t.old; echo old >t.old; echo nonsense >program; chmod +x program")
    fbtrace("record", "-o", "t", *PUSH, "--", "./program", status=126)
    same((read("t"), read("t.old"), sorted(os.listdir())),
         ("new\n", "old\n", ["program", "t", "t.old"]))


def test_user_signals_kill_no_recorder():
    with recording(*PUSH) as recorder:
        recorder.send_signal(signal.SIGUSR1)
        recorder.send_signal(signal.SIGUSR2)
        call("push", 3)
    same(info()["events"], 3)


def is_writing(process):
    return "pipe_write" in read(f"/proc/{process.pid}/wchan")


def test_a_fifo_that_nobody_opens():
    os.mkfifo("fifo")
    contains(fbtrace("record", "-o", "fifo", "-d", "300ms", *PUSH, status=1).stderr, "nobody")
    with background("fbtrace", "record", "-o", "fifo", *PUSH) as recorder:
        wait_until(lambda: "poll" in read(f"/proc/{recorder.pid}/wchan"), "the wait")
        recorder.terminate()
        same(recorder.wait(SOON), 1)


def test_a_reader_that_stalls():
    with background("sh", "-c", BUSY):
        for words, stop in ((("record", "-o", "-"), signal.SIGINT), (("trace",), signal.SIGTERM),
                            (("trace", "-d", 2), None)):
            with background("fbtrace", *words, "-b", "1M", *PUSH, stdout=subprocess.PIPE,
                            stderr=subprocess.PIPE, text=True) as process:
                if stop:
                    wait_until(lambda: is_writing(process), "a full pipe")
                    process.send_signal(stop)
                same(process.wait(SOON), 1, words)
                contains(process.stderr.read(), "its reader took nothing")


def test_a_stalled_snapshot_holds_up_no_recorder():
    with recording("--flight", *PUSH):
        call("push", 100000)
        with background("fbtrace", "snapshot", "-o", "-", stdout=subprocess.PIPE) as client:
            wait_until(lambda: is_writing(client), "a full pipe")
            fbtrace("snapshot", "-o", "t")
    same(info("t")["events"], 100000)


def test_the_command_is_ended_when_the_output_is():
    script = "echo push 2 >/sys/kernel/debug/fixture/call; exec sleep 1000"
    run("sh", "-c", f"fbtrace trace fx_push -- sh -c '{script}' | head -1", timeout=SOON)
    with full_disk():
        write("small/filler", "")
        contains(fbtrace("record", "-o", "small/t", *PUSH, "--", "sh", "-c", BUSY, status=1,
                         timeout=SOON).stderr, "No space")


def test_a_command_that_will_not_end_is_left():
    command = ("fbtrace", "record", "-d", 2, *PUSH, "--", "sh", "-c", "trap '' TERM; exec sleep 99")
    with open("log", "w") as log, background(*command, stderr=log) as recorder:
        same(recorder.wait(SOON), 0)
    os.kill(int(read("log").split("as process ")[1]), signal.SIGKILL)


def test_top_has_no_warning_about_its_own_clause():
    assert "warning" not in fbtrace("top", "--dry-run", "*time*, *task*, *dur*").stderr
