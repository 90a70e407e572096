# SPDX-License-Identifier: GPL-2.0
"""Values by name: constants, paths, addresses, structs and netlink's errors."""
import contextlib
import mmap
import os
import re
import signal
import socket
import sys

from harness import (DEBUG_KERNEL, call, contains, fbtrace, objects, of, printed, recording,
                     report, rows, run, same)
from kernel import require


def mine(*options):
    return recording("--pid", os.getpid(), *options)


@contextlib.contextmanager
def mounted(*arguments):
    os.makedirs(arguments[-1])
    run("mount", *arguments)
    try:
        yield
    finally:
        run("umount", arguments[-1])


def test_constants_have_names_in_text_and_numbers_in_json():
    flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_CLOEXEC
    with mine("-p", "syscall:openat,syscall:mmap,syscall:kill,syscall:socket,syscall:pipe2"):
        os.close(os.open("f", flags, 0o640))
        mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_EXEC).close()
        os.kill(os.getpid(), signal.SIGWINCH)
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).close()
        list(map(os.close, os.pipe()))
    contains(fbtrace("report").stdout,
             'dfd=AT_FDCWD, filename="f", flags=O_WRONLY|O_CREAT|O_TRUNC|O_CLOEXEC, mode=0640',
             "prot=PROT_READ|PROT_EXEC, flags=MAP_PRIVATE|MAP_ANONYMOUS", "sig=SIGWINCH",
             "family=AF_UNIX, type=SOCK_DGRAM|SOCK_CLOEXEC", ", flags=O_CLOEXEC)")
    assert {"dfd": -100, "filename": "f", "flags": flags, "mode": 0o640} in [
        e["args"] for e in of(report(), "entry", "openat")]


def test_clauses_use_the_names_and_keys_show_them():
    with mine("-p", "syscall:openat:entry /(flags & O_ACCMODE) == O_RDWR && dfd == AT_FDCWD/ "
              "{ @flags[flags] = count(); @plain[flags + 0] = count(); trace(mode); }",
              "-p", "syscall:close:entry { @gfp[(gfp_t)(GFP_KERNEL | __GFP_ZERO)] = max(1); }"):
        os.close(os.open("f", os.O_RDWR | os.O_CREAT, 0o600))
    value = os.O_RDWR | os.O_CREAT | os.O_CLOEXEC
    contains(fbtrace("report").stdout, "O_RDWR|O_CREAT|O_CLOEXEC  ", f"  {value}  ", "mode = 0600",
             "GFP_KERNEL|__GFP_ZERO")
    same(rows(report())["flags", value], 1)


def test_keys_of_two_types_stay_numbers():
    with recording("-p", "fx_typed:entry { @own[colour] = count(); @mixed[colour] = count(); }",
                   "-p", "fx_typed:return { @mixed[retval] = count(); }"):
        call("calls_typed", 1)
    own, mixed = fbtrace("report").stdout.split("@mixed")
    contains(own, "FX_RED")
    assert "FX_" not in mixed, mixed


def test_paths_are_those_of_proc():
    with mounted("-t", "tmpfs", "none", "outer"), mounted("-t", "tmpfs", "none", "outer/a/inner"):
        os.makedirs("outer/a/inner/b")
        with mounted("--bind", "outer/a/inner/b", "bound"):
            deep = "outer/" + "/".join(["d" * 200] * 15)
            os.makedirs(deep)
            names = ["outer/a/inner/b/f", "bound/f", "outer/gone", f"{deep}/f", "outer/\x1b\n"]
            fds = [os.open(name, os.O_RDWR | os.O_CREAT) for name in names]
            os.unlink("outer/gone")
            fds += [*os.pipe(), socket.socket().detach(), os.eventfd(0), os.memfd_create("m"),
                    os.pidfd_open(1), os.open("/proc/self/ns/net", os.O_RDONLY),
                    os.open("/", os.O_RDONLY), os.open("outer/a/inner", os.O_RDONLY)]
            wanted = [os.readlink(f"/proc/self/fd/{fd}") for fd in fds]
            with mine("--strsize", "4096", "-p", "security_file_fcntl:entry /cmd == 3/ "
                      "{ trace(path(file)); trace(path(file->f_path)); }"):
                list(map(os.get_blocking, fds))
            same([e["trace"] for e in report()][:len(fds)], [[path, path] for path in wanted])
            with mine("-p", "security_inode_unlink:entry { trace(path(dentry)); }"):
                os.unlink("bound/f")
            list(map(os.close, fds))
    same([e["trace"] for e in report()], [[wanted[0]]])


def test_a_path_is_safe_in_any_context_and_at_any_address():
    reads = "".join(f"trace(path((struct {kind} *){address}));"
                    for kind in ("file", "dentry", "path")
                    for address in ("arg0", "curtask", "0xdead000000000100", "curtask->stack"))
    for context in ("", "irq", "nmi"):
        with recording("-p", f"fx_push:entry {{ {reads} trace(7); }}") as recorder:
            call("push", 2, context)
        same([e["trace"][-1] for e in report()], [7, 7], context)
        contains(recorder.log, "an address could not be read")
    contains(fbtrace("trace", "vfs_read:entry { trace(path(count)); }", status=1).stderr,
             "path() takes a struct file, path or dentry")


def test_names_of_files_and_tasks():
    target = os.path.abspath("target")
    fbtrace("record", "--names", "-p", "vfs_write,security_inode_unlink,wake_up_new_task", "--",
            "sh", "-c", f"echo hi >{target}; rm {target}; :")
    child = of(report(), "entry", "security_inode_unlink")[0]["pid"]
    contains(fbtrace("report", "--tree").stdout, f'vfs_write(file="{target}"',
             f'dentry="{target}"', f"wake_up_new_task(p=sh-{child})")
    write = of(report(), "entry", "vfs_write")[0]
    same((write["names"], write["args"]["file"][:6]), ({"file": target}, "0xffff"))


def test_socket_addresses():
    require("IPv6")
    targets = [(socket.AF_INET, ("127.0.0.1", 9), "127.0.0.1:9"),
               (socket.AF_INET6, ("::1", 443), "[::1]:443"),
               (socket.AF_UNIX, "/no/such", "unix:/no/such"), (socket.AF_UNIX, "\0a", "unix:@a")]
    with mine("-p", "syscall:connect:entry"):
        for family, address, _ in targets:
            with socket.socket(family) as one:
                one.connect_ex(address)
    same(re.findall(r"uservaddr=(.*), addrlen", fbtrace("report").stdout),
         [shown for *_, shown in targets])


def test_print_shows_a_struct_by_its_type():
    with open("f", "wb", buffering=0) as file:
        with mine("-p", "vfs_write:entry /count == 5/ { print(*file); }",
                  "-p", "vfs_write:return /count == 5/ { print(curtask); }"):
            file.write(b"hello")
    contains(fbtrace("report").stdout, "*file = (struct file) {", "    f_flags = O_WRONLY|",
             f"    pid = {os.getpid()},", f'    comm = "{open("/proc/self/comm").read().strip()}",')
    entry, leave = report()
    same((entry["trace"][0]["f_flags"] & 3, leave["trace"][0]["tgid"]), (1, os.getpid()))


def test_join():
    clause = 'syscall:execve:entry { printf("<%s> <%s>\\n", join(argv), join(argv, "--")); }'
    same(printed(clause, "--", "/bin/true", "a b", "", "c"),
         ["</bin/true a b  c> </bin/true--a b----c>"])


def test_an_error_that_netlink_sends():
    probes = ("-p", "syscall:sendmsg,netlink_ack,rtnetlink_rcv_msg,netlink_rcv_skb")
    told = fbtrace("record", *probes, "--", "ip", "link", "add", "x", "type", "nosuch", status=2)
    contains(told.stderr, "Unknown device type")
    failure = objects("report", "--errors")[-1]
    same([failure[key] for key in ("errno", "origin", "via", "message")],
         ["EOPNOTSUPP", "rtnetlink_rcv_msg", "netlink", "Unknown device type"])
    contains(fbtrace("report", "--errors").stdout, '"Unknown device type"', "sent -EOPNOTSUPP")
    fbtrace("record", *probes, "--", "ip", "link", "set", "lo", "up")
    same([e for e in objects("report", "--errors") if e["errno"] != "ENODEV"], [])


def calls_unfolded(tree):
    """A fold repeats the calls that it names, and any folds among them."""
    totals = [0]  # before each call that is shown, and then of all
    for call_line, names, times in re.findall(r"\| (syscall:)|\.\.\. (.*): (\d+) more times", tree):
        if call_line:
            totals.append(totals[-1] + 1)
        else:
            totals[-1] += (totals[-1] - totals[-1 - names.count("syscall:")]) * int(times)
    return totals[-1]


def test_a_loop_folds_and_keeps_its_count():
    loop = "import os\nfor i in range(5000): os.access('/' if i != 3000 else '/none', 0)"
    fbtrace("record", "-p", "syscall:access", "--", sys.executable, "-c", loop)
    calls = len(of(report(), "entry"))
    tree = fbtrace("report", "--tree").stdout
    # A call far slower than the rest stays out. On the debug kernel, any tick makes one so.
    assert len(tree.splitlines()) < (1000 if DEBUG_KERNEL else 200), tree
    same(calls_unfolded(tree), calls)
    contains(tree, '"/none"', "= -ENOENT")
    same(fbtrace("report", "--tree", "--no-fold").stdout.count("syscall:access("), calls)
