# SPDX-License-Identifier: GPL-2.0
"""Who kept a task off the CPU."""
import os
import subprocess
import sys

from harness import (background, contains, ext4_mounted, fbtrace, objects, read, recording, same,
                     wait_until)

VICTIM = """import os, time
while os.write(1, b"\\n") and os.read(0, 1):
    for _ in range(10):
        end = time.thread_time() + 0.05
        while time.thread_time() < end:
            pass
        time.sleep(0.02)"""


def schedstat_at_rest(process):
    process.stdout.readline()
    wait_until(lambda: read(f"/proc/{process.pid}/syscall").startswith("0 0x0 "), "its read")
    return [int(word) for word in read(f"/proc/{process.pid}/schedstat").split()]


def test_times_agree_with_schedstat():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with background("taskset", "1", sys.executable, "-c", VICTIM, **pipes) as victim:
        before = schedstat_at_rest(victim)
        with recording("--sched", "--pid", victim.pid):
            with background("taskset", "1", "sh", "-c", "while :; do :; done") as hog:
                victim.stdin.write(b"x")
                after = schedstat_at_rest(victim)
    running, runnable, _ = (end - start for start, end in zip(before, after))
    task, = objects("report", "--waits")
    for name, counted in (("running", running), ("runnable", runnable)):
        assert abs(task[name] / counted - 1) < 0.05, (name, task[name], counted)
    assert task["asleep"] >= 10 * 20e6 * 0.95, task
    same(task["instead"][0]["pid"], hog.pid)
    assert task["instead"][0]["time"] > task["runnable"] / 2, task
    assert sum(waker["count"] for waker in task["wakers"]) >= 10, task
    same([wait["duration"] for wait in task["worst"]],
         sorted((wait["duration"] for wait in task["worst"]), reverse=True))
    contains(fbtrace("report", "--waits").stdout, f"ran instead: sh-{hog.pid} ", "worst waits:")


def test_a_task_names_its_waker():
    fbtrace("record", "-p", "vfs_read", "--",
            "sh", "-c", "sh -c 'sleep 0.3; echo $$; echo $$ >pid' | cat")
    reader, = objects("report", "--waits", "--task", "cat")
    assert int(read("pid")) in [waker.get("pid") for waker in reader["wakers"]], reader


def test_all_tasks_and_none():
    fbtrace("record", "--sched", "-a", "--", "sleep", "0.2")
    assert len({task["pid"] for task in objects("report", "--waits")} - {os.getpid()}) > 1
    fbtrace("record", "-p", "vfs_read:entry", "--", "true")
    contains(fbtrace("report", "--waits").stderr, "record with --sched")


def test_sleep_outside_the_graph_is_not_running():
    script = "import os, time; os.fsync(os.open('f', os.O_CREAT)); time.sleep(1); os.getppid()"
    with ext4_mounted():
        fbtrace("record", "--graph", "ext4_sync_file,__task_pid_nr_ns", "-p", "schedule", "--",
                sys.executable, "-c", script, cwd="mnt")
        task, = objects("report", "--waits", "mnt/out.trace")
    assert 0 < task["running"] < 0.9e9, task
