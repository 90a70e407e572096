# SPDX-License-Identifier: GPL-2.0
"""Numbers keep their values, strings compare as they read, and names mean the right thing."""
import contextlib
import os
import struct
import time

from harness import (BUILD, OPTIMISED, TOP, WORKLOAD, Skip, contains, driven, fbtrace, objects, of,
                     printed, rows, run, same)
from kernel import address, require

SHAPED = f"{BUILD}/fixtures/shaped.ko"
MODULES = f"/lib/modules/{os.uname().release}"


def test_equal_values_are_one_key():
    found = of(objects("trace", "fx_push:entry { @[(char)arg0] = count(); @[(long)arg0] = count();"
                       "@[(unsigned)arg0] = count(); @w[-1] = count(); @w[~0UL] = count(); }",
                       *driven("push 1")), "aggregation")
    same(sorted((row["name"], *row["keys"], row["value"]) for row in found),
         [("", 0, 3), ("w", -1, 1), ("w", 2**64 - 1, 1)])


def test_aggregations_respect_signs_and_do_not_wrap():
    events = objects("trace", """fx_push:entry {
        @max = max(0xffffffffffffffffULL); @max = max(1ULL);
        @min = min(0xffffffffffffffffULL); @min = min(1ULL); @mixed = min(-1); @mixed = min(~0UL);
        @avg = avg(0x7fffffffffffffffL); @sum = sum(~0UL); @q = quantize(~0UL); }""",
                     *driven("push 3"))
    top = 2**64 - 1
    same(rows(events), {("max",): top, ("min",): 1, ("mixed",): -1, ("avg",): 2**63 - 1,
                        ("sum",): 3 * top, ("q",): 3 * top})
    same([e["buckets"] for e in events if "buckets" in e], [[{"value": 2**63, "count": 3}]])


def test_a_clone_can_fail():
    same(printed('do_execveat_common:return /retval < 0/ { printf("%d\\n", retval); }', "--",
                 "sh", "-c", "/no/such; true"), ["-2"])


def test_printf_converts():
    same(printed('fx_push:entry { printf("%hhx %hd %x %d %lu\\n", 0x1234, 0x18000, (char)-1, ~0UL,'
                 "-1); }", *driven("push 1")), [f"34 -32768 ff {2**64 - 1} {2**64 - 1}"])


def check_one_time(*prefix, offset=0):
    clause = "fx_push:entry { trace(timestamp); trace(timestamp - timestamp); }"
    before = time.monotonic_ns() + offset * 10**9
    done = run(*prefix, "fbtrace", "record", "-p", clause, *driven("push 20"))
    events = objects("report")
    same([e["trace"] for e in events], [[e["ts"], 0] for e in events], done.stderr)
    assert before < events[0]["ts"] < events[19]["ts"] < time.monotonic_ns() + offset * 10**9


def test_a_firing_has_one_time():
    check_one_time()


def test_times_are_the_namespaces():
    if not os.path.exists("/proc/self/ns/time"):
        raise Skip("this kernel has no time namespaces")
    check_one_time("unshare", "--time", "--fork", "--monotonic", 9000, offset=9000)


def test_different_bytes_stay_different():
    names = (b"/\xff", "/ÿ".encode(), "/\uefff".encode(), b"/\\xff")
    command = ("trace", 'do_sys_openat2:return { @[str(filename)] = count(); }')
    paths = ("--", "sh", "-c", 'cat "$@" 2>&-; true', "sh", *map(os.fsdecode, names))
    keys = [key for _, key in rows(objects(*command, *paths)) if len(key) < 6]
    same(len(keys), len(names), keys)
    table = fbtrace(*command, *paths).stdout
    lines = [line.split()[0] for line in table.splitlines() if "/" in line]
    assert len(set(lines)) == len(lines) >= len(names), lines


def test_strings_compare_as_they_read():
    long = "/no" + "/long" * 60
    same(printed('do_sys_openat2:entry /str(filename, 4) == "/no/"/ { printf("start\\n"); }'
                 f'do_sys_openat2:entry /str(filename) == "{long}"/ {{ printf("whole\\n"); }}',
                 "--", "sh", "-c", f"cat {long} {long}er 2>&-; true"), ["start", "whole", "start"])


def look(action, *options):
    """What the action prints when shaped.ko loads."""
    try:
        return printed("--graph", "__x64_sys_finit_module", *options, f"fx_loo* {action}", "--",
                       "insmod", SHAPED)
    finally:
        run("rmmod", "shaped")


def test_a_full_array_is_whole():
    same(look('/seen->full == "full"/ { printf("%s|\\n", seen->full); }'), ["full|"])


def test_a_module_has_its_own_types():
    same(look('{ printf("%d\\n", ((struct ramfs_mount_opts *)options)->mode); }'), ["42"])


def test_a_slow_entry_reads_memory_as_it_was():
    same(look('{ printf("%s\\n", seen->word); }', "--slower-than", "10ms"), ["before"])


@contextlib.contextmanager
def installed(script):
    """The only modules are then those that the script puts into its directory."""
    run("sh", "-ec", f"mkdir modules; cd modules; cp {MODULES}/modules.* .; {script}; "
        f"mount --bind . {MODULES}; depmod")
    try:
        yield
    finally:
        run("umount", MODULES)


def test_the_kernels_arrays_have_their_dimensions():
    require("struct psi_group")
    same(printed('fx_push:entry { printf("%ld\\n", (char *)&((struct psi_group *)0)->avg[1][2] - '
                 '(char *)&((struct psi_group *)0)->avg); }', *driven("push 1")), ["40"])


def test_a_modules_arrays_have_their_dimensions():
    with installed(f"cp {SHAPED} ."):
        same(look('{ printf("%d %d\\n", seen->cells[2][1], *seen->cells[1]); }'), ["21 10"])


UNPACK_DUMMY = f"xz -dcf {MODULES}/dummy.ko* >dummy.ko"


def test_a_packed_module_has_types():
    with installed(f"{UNPACK_DUMMY}; zstd -q --rm dummy.ko"):
        contains(fbtrace("list", "-v", "dummy:dummy_setup").stdout, "struct net_device *dev")


def test_btf_of_another_kernel_is_not_used():
    """Its names then start at other offsets."""
    run("sh", "-ec", f"{UNPACK_DUMMY}; objcopy --dump-section .BTF=btf dummy.ko")
    with open("btf", "r+b") as file:
        content = file.read()
        header, _, types, _, strings = struct.unpack_from("5I", content, 4)
        file.seek(header + types)
        file.write(content[header + types + 1:header + types + strings] + b"\0")
    with installed("objcopy --update-section .BTF=../btf ../dummy.ko dummy.ko"):
        same(fbtrace("list", "-v", "dummy:*").stdout.count("(?)"),
             len(objects("list", "dummy:*")))


def test_a_loaded_module_has_only_the_btf_that_the_kernel_took():
    with installed(f"{UNPACK_DUMMY}; objcopy -R .BTF dummy.ko ../bare.ko"):
        run("insmod", "bare.ko")
        listed = fbtrace("list", "-v", "dummy:dummy_setup").stdout
        run("rmmod", "dummy")
    contains(listed, "dummy_setup(?)")


def test_namesakes_go_by_the_function():
    os.mkdir("mnt")
    done = fbtrace("trace", 'ramfs_parse_param:entry { printf("%d\\n", Opt_mode); }', "--",
                   "sh", "-c", "mount -t ramfs -o mode=700 none mnt && umount mnt", status=None)
    # From Linux 7 on, BTF is sorted by name and keeps no trace of source files.
    if os.uname().release < "7":
        same(done.stdout.split()[-1:], ["0"], done.stderr)
        done = fbtrace("trace", "vfs_read:entry { trace(Opt_mode); }", "--", "true", status=1)
    contains(done.stderr, "2 in enum shmem_param", "0 in enum ramfs_param")


def test_a_cast_to_a_type_of_another_module():
    same(printed('vfs_write:entry { printf("%d\\n", &((struct p9_client *)0)->msize != 0); }', "--",
                 "sh", "-c", "echo >/dev/null"), ["1"])


def test_bytes_are_not_taken_for_text():
    clause = "vfs_read:entry { @[%s(file->f_inode->i_sb->s_uuid.b)] = count(); }"
    contains(fbtrace("trace", "--dry-run", clause % "", status=1).stderr, "its first 0")
    fbtrace("trace", "--dry-run", clause % "*(u64 *)")


def test_data_is_named():
    run("modprobe", "loop")
    with open("/proc/kallsyms") as file:
        fops, = (line.split()[0] for line in file if " loop_ctl_fops" in line)
    within = address("init_task") + 8
    event, = objects("trace", f'fx_push:entry {{ printf("%a %a", 0x{fops}, {within:#x}); }}',
                     *driven("push 1"))
    same(event["printf"], "loop_ctl_fops+0x0 init_task+0x8")


def functions(frames):
    return [frame.split("+")[0] for frame in frames]


def named(stack):
    return [name for name in functions(stack) if name != "libc.so.6"]


def test_a_user_stack_has_the_caller_of_libc():
    clause = "__x64_sys_fsync:entry { ustack(); @[ustack()] = count(); }"
    event, row = objects("trace", clause, "--", OPTIMISED, "save")
    # A newer glibc makes the call from a static helper, which has no name.
    same(named(event["ustack"])[:3], ["fsync", "save", "main"])
    same((functions(event["ustack"])[-1], "ustack_truncated" in event), ("_start", False))
    same(row["keys"], [event["ustack"]])
    frames = named(objects("trace", clause, "--", OPTIMISED, "handler")[0]["ustack"])
    assert frames[1] == "save" and "main" in frames, frames


def test_user_keys_outlast_dlclose_and_exec():
    first, second = (f"{TOP}/build/helpers/{name}.so" for name in ("first", "second"))
    script = f"{OPTIMISED} load {first} {second} {first}; exec {WORKLOAD} nested 4"
    events = objects("trace", "__x64_sys_getppid:entry { ustack(2); @[ustack(2)] = count(); }",
                     "--", "setarch", "-R", "sh", "-c", script)
    counts = {functions(row["keys"][0])[-1]: row["value"] for row in of(events, "aggregation")}
    same([counts.get(name) for name in ("first", "second", "middle")], [2, 1, 4], counts)
    same([name for e in of(events, "entry") for name in functions(e["ustack"])
          if name in ("first", "second")], ["first", "second", "first"])
