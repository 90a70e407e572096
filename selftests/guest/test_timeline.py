# SPDX-License-Identifier: GPL-2.0
"""A program's calls and the kernel's in one trace. The guest's CPU must have FSGSBASE."""
import os
import shutil
import signal
import subprocess

from harness import (TOP, background, contains, fbtrace, info, objects, of, read, report, rows,
                     run, same, setting, wait_until)

SAVER = f"{TOP}/build/helpers/saver"
AS_NOBODY = "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"
YAMA = "/proc/sys/kernel/yama/ptrace_scope"
SAVED = ["save", "store", "vfs_write"]


def paths_to(function):
    """The calls that each call of it is in, which must end in the order in which they began."""
    stacks, found = {}, []
    for event in report():
        stack = stacks.setdefault((event.get("tid"), event.get("context")), [])
        if event["kind"] == "entry":
            same(event["depth"], len(stack), str(event))
            stack.append(event["func"])
            found += [stack[1:] if stack[0] == "main" else stack[:]] * (event["func"] == function)
        elif event["kind"] == "return" and stack:
            same(stack.pop(), event["func"])
    return found


def test_kernel_calls_nest_under_the_programs():
    # With a timestamp in the script, the module does not count in the TSC.
    timed = "vfs_write:entry, vfs_write:return { trace(timestamp); }"
    for probes, clock in ("vfs_write", "tsc"), (timed, "monotonic"):
        fbtrace("record", "-p", "user:*", "-p", probes, "--", SAVER)
        same(paths_to("vfs_write"), [SAVED, ["idle", "vfs_write"]] * 5 + [["wake", "vfs_write"]])
        same((info()["clock"], info()["lost"]), (clock, 0))
        contains(fbtrace("export", "--format", "folded").stdout, "main;save;store;vfs_write")


def test_a_sleep_and_its_waker():
    for options in ("-p", "vfs_read"), ("--sched",):
        fbtrace("record", "-p", "user:receive", *options, "--", SAVER)
        contains(fbtrace("report", "--tree").stdout.partition("receive(")[2], "postman")
        row, = objects("report", "--summary", "-f", "receive")
        assert row["asleep"] > row["total"] / 2, row


def test_only_beneath_a_user_root():
    fbtrace("record", "--graph", "user:save", "-p", "user:*",
            "-p", "vfs_*,do_sys*,process_vm_rw*", "--", SAVER)
    same(paths_to("vfs_write"), [SAVED] * 5)
    same({event["func"] for event in of(report(), "entry") if not event["depth"]}, {"save"})
    same([event for event in report() if "process_vm" in event.get("func", "")], [])
    fbtrace("record", "--graph", 'user:save /path == "/dev/null"/',
            "-p", "syscall:*:entry { @[probefunc] = count(); }", "--", SAVER)
    same(rows(report()), {("", name): 5 for name in ("openat", "write", "close")})


def test_a_failure_down_to_its_origin():
    fbtrace("record", "--graph", "user:save", "-p", "user:*",
            "-p", "do_sys_openat2,*path_openat,link_path_walk*", "--", SAVER)
    text = fbtrace("report", "--errors").stdout
    contains(text, "ENOENT", 'save(path="/no/such/file")', "store", "link_path_walk")


def test_aggregations_are_one():
    fbtrace("record", "-p", "user:save:entry, vfs_write:entry { @calls[execname] = count(); }",
            "--", SAVER)
    same(rows(report()), {("calls", "saver"): 6 + 10, ("calls", "postman"): 1})


def test_a_variable_is_never_two():
    for script in ("user:save:entry { self->in = 1; } vfs_write:entry /self->in/ { trace(1); }",
                   "BEGIN { n = 1; } vfs_write:entry { trace(1); } user:save:entry { trace(n); }",
                   "user:save:entry, vfs_write:entry { seen[tid]++; }"):
        contains(fbtrace("record", "-p", script, "--", SAVER, status=1).stderr, "cannot be shared")
    done = fbtrace("trace", "-q", 'user:save:entry { printf("%d ", ++own); } '
                   'vfs_write:entry { kernels++; } '
                   'END { printf("%d", kernels); }', "--", SAVER)
    same(done.stdout.strip(), "1 2 3 4 5 6 11")


def test_attaching_to_both():
    with background(SAVER, "wait", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as saver:
        saver.stdout.readline()
        with background("fbtrace", "record", "-p", "user:save,user:store,vfs_write",
                        "--pid", saver.pid) as tool:
            wait_until(lambda: "fbtrace" in read(f"/proc/{saver.pid}/maps") and
                       "TracerPid:\t0" in read(f"/proc/{saver.pid}/status"), "the agent")
            saver.communicate(b"x")
            tool.send_signal(signal.SIGINT)
            same((saver.returncode, tool.wait()), (0, 0))
    same(paths_to("vfs_write").count(SAVED), 5)


def test_an_ordinary_user_under_yama():
    """Only an ancestor may trace, and the program is a child of the tool's child."""
    os.chmod(".", 0o777)
    run("cp", SAVER, shutil.which("fbtrace"), ".")
    with setting(YAMA, 1):
        done = run(*AS_NOBODY, "./fbtrace", "record", "-p", "user:save,user:store,user:libc*:write",
                   "--", "sh", "-c", "./saver && ./saver")
    assert "warning" not in done.stderr, done.stderr
    same(paths_to("write").count(["save", "store", "write"]), 10)


def test_a_load_under_a_debugger_keeps_the_programs_ptracer():
    os.chmod(".", 0o777)
    run("cp", shutil.which("fbtrace"), ".")
    python = *AS_NOBODY, "python3", "-SIuc"
    piped = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    libc = "import ctypes; libc = ctypes.CDLL(None); "
    lets_anybody = libc + 'libc.prctl(int.from_bytes(b"Yama", "big"), ctypes.c_long(-1)); '
    loads = lets_anybody + 'input("\\n"); ctypes.CDLL("libzstd.so.1"); input("\\n")'
    with setting(YAMA, 1), background(*python, loads, **piped) as program:
        seizes = libc + f"print(libc.ptrace(0x4206, {program.pid}, None, None)); input()"
        program.stdout.readline()
        with background(*AS_NOBODY, "./fbtrace", "record", "-p", "user:libc*:write", "--pid",
                        program.pid):
            wait_until(lambda: "fbtrace" in read(f"/proc/{program.pid}/maps") and
                       "TracerPid:\t0" in read(f"/proc/{program.pid}/status"), "the agent")
            with background(*python, seizes, **piped) as debugger:
                same(debugger.stdout.readline(), b"0\n")
                os.write(program.stdin.fileno(), b"\n")
                same(program.stdout.readline(), b"\n")
            same(run(*python, seizes, input="\n").stdout, "0\n", "a second debugger")
