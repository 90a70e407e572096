# SPDX-License-Identifier: GPL-2.0
"""The scripts in tools/, each against a count of its own."""
import os
import socket
import sys

from harness import TOP, WORKLOAD, contains, ext4_mounted, fbtrace, objects, of, read, run, same
from kernel import require


def words(name, *command):
    done = fbtrace("trace", "-s", f"{TOP}/tools/{name}.d", *command)
    same(done.stderr, "")
    return [line.split() for line in done.stdout.splitlines() if line.strip()]


def aggregated(name, *command):
    return of(objects("trace", "-s", f"{TOP}/tools/{name}.d", *command), "aggregation")


def python(*lines):
    return "--", sys.executable, "-Sc", "\n".join(lines)


def test_opens():
    command = python("import ctypes", "for path in b'/dev/zero', b'/nonesuch':",
                     "    ctypes.CDLL(None).open(path, 0)")
    same([line[2:] for line in words("opens", *command)[-2:]],
         [["3", "0", "/dev/zero"], ["-1", "2", "/nonesuch"]])


def test_execs():
    lines = words("execs", "--", "env", "env", "-u", "A", "true", "1", "2", "3")
    same([" ".join(line[2:]) for line in lines[1:]],
         ["env env -u A true 1 ...", "env -u A true 1 2 ...", "true 1 2 3"])


def test_syscalls():
    assert ["workload", "getppid", "123"] in words("syscalls", "--", WORKLOAD, "getppid", 123)


def test_syscall_latency():
    (total, most, count), = [
        map(int, line[1:])
        for line in words("syscall-latency", "--", "sh", "-c", "sleep 0.2; sleep 0.3")
        if line[0] == "clock_nanosleep"
    ]
    assert count == 2 and total - most >= 199999 and most >= 300000, (total, most, count)


def test_block_latency():
    def reads():
        return int(read("/sys/block/loop0/stat").split()[0])

    with ext4_mounted():
        before = reads()
        found = aggregated("block-latency", "-a", "--", "dd", "if=/dev/loop0", "of=/dev/null",
                           "bs=4k", "count=25", "iflag=direct")
        # The file system may read on its own meanwhile.
        same((reads() - before >= 25, [(row["keys"], row["count"] >= 25) for row in found]),
             (True, [(["loop0"], True)]))


def test_runqueue_latency():
    """The third number of schedstat is how often the task was given a CPU."""
    command = python("import ctypes, time", "ctypes.CDLL(None).prctl(15, b'napper')",
                     "turns = lambda: int(open('/proc/self/schedstat').read().split()[2])",
                     "before = turns()", "for _ in range(40): time.sleep(0.02)",
                     "open('turns', 'w').write(str(turns() - before))")
    count, = [row["count"] for row in aggregated("runqueue-latency", "-a", *command)
              if row["keys"] == ["napper"]]
    turns = int(read("turns"))
    assert 40 <= turns <= count <= turns + 100, (count, turns)


def test_offcpu():
    row = aggregated("offcpu", "--", "sleep", 0.4)[-1]
    assert row["keys"][0] == "sleep" and row["count"] == 1 and 200000 <= row["value"], row
    contains(" ".join(row["keys"][1]), "nanosleep")


def test_profile():
    code = "import time\nwhile time.process_time() < 2: sum(range(1000))"
    samples = sum(row["value"] for row in aggregated("profile", *python(code)))
    assert 20 <= samples <= 99 * 4, samples


def test_kmalloc_leaks():
    """An eventfd's context is one allocation, and those that are closed give theirs back."""
    def leaked(kept):
        command = python("import os, signal", "fds = [os.eventfd(0) for _ in range(50)]",
                         f"for fd in fds[{kept}:]: os.close(fd)",
                         "if not os.fork(): os.closerange(1, 3); signal.alarm(30); signal.pause()")
        return sum(int(line[1]) for line in words("kmalloc-leaks", *command)
                   if "eventfd" in line[0])

    each = leaked(1)
    assert each > 0
    same(leaked(20), 20 * each)


def test_tcp_connects():
    require("IPv6")
    run("ip", "link", "set", "lo", "up")
    command = python("import socket",
                     "for host in '127.0.0.9', '::1': socket.create_connection((host, 4321))")
    with socket.create_server(("::", 4321), family=socket.AF_INET6, dualstack_ipv6=True):
        lines = words("tcp-connects", *command)
    same([line[2:] for line in lines[1:]], [["4321", "127.0.0.9"], ["4321", "::1"]])


def test_signals():
    lines = words("signals", "--", "sh", "-c", f"kill -WINCH {os.getpid()}; kill -URG $$")
    same([line[1:] for line in lines[1:3]],
         [["sh", "28", str(os.getpid()),
           read("/proc/self/comm").strip()], ["sh", "23", lines[1][0], "sh"]])


def test_page_faults():
    """A first write to a private page is one fault, whatever is mapped around it."""
    command = python("import mmap", "file = open('paged', 'w+b', 0)",
                     "file.write(bytes(4096 * 37))",
                     "pages = mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE)",
                     "for page in range(37): pages[page * 4096] = 1")
    same([line[2] for line in words("page-faults", *command) if line[1].endswith("/paged")],
         ["37"])
