# SPDX-License-Identifier: GPL-2.0
"""Looking at the kernel without fbtrace's help."""
import contextlib
import functools
import os
import re
import struct
import subprocess

from harness import TOP, Skip, background, read, same, setting, write

TRACING = "/sys/kernel/tracing"
# The last is the nop that Linux 5.10 picks for an AMD CPU.
LABELS = {bytes.fromhex("6690"): 0xeb, bytes.fromhex("0f1f440000"): 0xe9,
          bytes.fromhex("6666666690"): 0xe9}


@functools.cache
def kallsyms():
    with open("/proc/kallsyms") as file:
        return file.read()


def has_symbol(symbol):
    return f" {symbol}\n" in kallsyms()


def require(feature):
    symbols = {"cgroups": "cgroup_attach_task", "IPv6": "inet6_create",
               "32-bit system calls": "__ia32_sys_getppid", "struct psi_group": "psi_task_change"}
    if not has_symbol(symbols[feature]):
        raise Skip(f"this kernel has no {feature}")


def makes_tail_calls():
    """A kernel that is unwound by frame pointers is compiled without them."""
    return has_symbol("unwind_module_init")


def need_tail_calls():
    if not makes_tail_calls():
        raise Skip("this kernel makes no tail calls")


def dispatcher():
    """The frames between a system call's handler and the entry code."""
    return ["do_syscall_64"] if makes_tail_calls() else ["x64_sys_call", "do_syscall_64"]


def split_function():
    """One that has a head and a part, and whose head every access() calls."""
    if not has_symbol("getname_flags.part.0"):
        raise Skip("this kernel's compiler did not split getname_flags")
    return "getname_flags"


def address(symbol):
    """Of a symbol that was there when this was first called."""
    text = kallsyms()
    at = max(text.find(f" {symbol}\n"), text.find(f" {symbol}\t"))
    assert at > 0, f"no symbol {symbol}"
    return int(text[at - 18:at - 2], 16)


def peek(addr, size):
    with open("/proc/kcore", "rb", buffering=0) as core:
        header = core.read(64)
        table, count = struct.unpack_from("<Q", header, 32)[0], header[56]
        segments = os.pread(core.fileno(), 56 * count, table)
        for kind, _, offset, start, _, length, _, _ in struct.iter_unpack("<IIQQQQQQ", segments):
            if kind == 1 and start <= addr < start + length:
                content = os.pread(core.fileno(), size, offset + addr - start)
                # It gives zeroes for what it cannot read, and those would always compare equal.
                assert len(content) == size and any(content), f"cannot read {addr:#x}"
                return content
    raise AssertionError(f"{addr:#x} is not in /proc/kcore")


def kernel_text():
    return peek(address("_stext"), address("_etext") - address("_stext"))


def fixture_text():
    return peek(int(read("/sys/module/fixture/sections/.text"), 16), 8192)


def text_changes(before, after):
    """The changed runs, as (offset, old bytes, new bytes)."""
    changes = []
    for page in range(0, len(before), 4096):
        old, new = before[page:page + 4096], after[page:page + 4096]
        if old != new:
            mask = bytes(a != b for a, b in zip(old, new))
            changes += [(page + run.start(), old[run.start():run.end()], new[run.start():run.end()])
                        for run in re.finditer(b"\x01(?:\x00{0,3}\x01)*", mask)]
    return changes


def is_a_static_key(old, new):
    """The kernel flips its own jump labels as the load uses features for the first time."""
    return any(one.startswith(nop) and other[0] == jump and one[len(nop):] == other[len(nop):]
               for one, other in ((old, new), (new, old)) for nop, jump in LABELS.items())


def check_text(before):
    after = kernel_text()
    left = [(hex(address("_stext") + offset), old.hex(), new.hex())
            for offset, old, new in text_changes(before, after)
            if not is_a_static_key(before[offset:offset + 5], after[offset:offset + 5])]
    same(left, [], "changes to the kernel's text")


def trace_lines():
    return [line for line in read(f"{TRACING}/trace").splitlines() if not line.startswith("#")]


@contextlib.contextmanager
def ftrace(tracer, **files):
    """Runs a tracer with the given tracefs settings, and then puts them back."""
    write(f"{TRACING}/trace", "")
    for name, value in files.items():
        # Each write takes one word and says so, and a buffered file goes on with the rest.
        with open(f"{TRACING}/{name}", "w") as file:
            print(value, file=file)
    write(f"{TRACING}/current_tracer", tracer)
    try:
        yield
    finally:
        write(f"{TRACING}/current_tracer", "nop")
        for name in files:
            write(f"{TRACING}/{name}", "")


def ftrace_switched_off():
    if os.uname().release >= "7":
        raise Skip("this kernel's ftrace cannot be switched off")
    return setting("/proc/sys/kernel/ftrace_enabled", 0)


class Kprobe:
    def __init__(self, place, kind="p"):
        write(f"{TRACING}/kprobe_events", f"{kind}:mine {place}")

    def enable(self):
        write(f"{TRACING}/events/kprobes/mine/enable", 1)

    def hits(self):
        return int(read(f"{TRACING}/kprobe_profile").split()[1])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        write(f"{TRACING}/events/kprobes/mine/enable", 0)
        write(f"{TRACING}/kprobe_events", "")


@contextlib.contextmanager
def bpf_fentry(function):
    """Yields a function that returns the count so far, or None if BPF was told it is busy."""
    with background(f"{TOP}/build/helpers/fentry_counter", function, stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE, text=True, bufsize=1) as process:
        def count():
            process.stdin.write("\n")
            return int(process.stdout.readline())

        greeting = process.stdout.readline().strip()
        if greeting != "busy":
            same(greeting, "attached", "BPF")
        yield count if greeting == "attached" else None
        process.stdin.close()
        same(process.wait(), 0, "BPF")
