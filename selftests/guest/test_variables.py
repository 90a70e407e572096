# SPDX-License-Identifier: GPL-2.0
"""D's variables, subroutines and orders, in the kernel."""
import os
import re
import threading

import scripts
from harness import (WORKLOAD, background, call, calls_made, contains, fbtrace, objects, of, on_cpu,
                     printed, read, recording, report, rows, run, same)
from kernel import address, peek, require

GETPPID = "__x64_sys_getppid:entry"


def in_the_kernel(area):
    """Typed events need the module, so with them the tool does not run a script alone."""
    scripts.check(fbtrace, area, "--events",
                  only=lambda script: "$pid" not in script and "#define" not in script)


def test_scripts_of_variables():
    in_the_kernel("variables")


def test_scripts_of_types():
    in_the_kernel("types")


def test_scripts_of_strings():
    in_the_kernel("strings")


def test_scripts_of_output():
    in_the_kernel("output")


def test_scripts_of_aggregations():
    in_the_kernel("aggregations")


def test_a_latency_from_one_function_to_another():
    events = objects("trace", "ksys_read:entry { self->t = timestamp; trace(0); }",
                     "vfs_read:return /self->t/ { trace(timestamp - self->t); self->t = 0; }",
                     "--", WORKLOAD, "read", 20)
    assert len(of(events, "return")) >= 20
    same([e["trace"][0] for e in of(events, "return")],
         [end["ts"] - start["ts"] for start, end in zip(of(events, "entry"), of(events, "return"))])


def test_no_update_is_lost_among_cpus_and_interrupts():
    """Each adds to the variables and to an aggregation, whose rows are each CPU's own."""
    count = "{ n++; a[1] += 2; self->n++; @ = count(); @own = max(self->n); }"
    lines = printed(f"profile-2003, syscall:dup:entry {count}",
                    'END { printf("%d %d ", n, a[1] / 2); printa("%@d %@d\\n", @, @own); }',
                    "--", WORKLOAD, "contend", 1000)
    total, keyed, counted, own = map(int, lines[0].split())
    same((total, keyed), (counted, counted))
    assert counted > 4000 and 1000 <= own < counted, lines


def test_nmis_inside_a_clause_lose_nothing():
    """Each call also makes a variable and frees it, so an NMI may land in the middle of that."""
    before, done = calls_made(), threading.Event()

    def spin():
        with on_cpu(1):
            while not done.is_set():
                call("push", 500)

    with recording("-p", """fx_push:entry { this->k = ++n; a[this->k] = 2; b["sum"] += a[this->k];
                   a[this->k] = 0; } END { trace(n); trace(b["sum"]); }"""), on_cpu(0):
        spinner = threading.Thread(target=spin)
        spinner.start()
        for _ in range(20):
            call("push", 10, "nmi")
        done.set()
        spinner.join()
    calls = calls_made() - before
    same(report()[-1]["trace"], [calls, 2 * calls])


def test_a_million_keys():
    fill = "".join(f"a[n++] = {i + 1};" for i in range(50))
    check = "".join("sum += a[--n];" for _ in range(50))
    done = fbtrace("trace", "-q", f"{GETPPID} /calls++ < 20000/ {{ {fill} }}",
                   f"{GETPPID} /calls > 20000/ {{ {check} }}", "END { trace(sum + 0L); }",
                   "-n", "long sum;", "--", WORKLOAD, "getppid", 40000)
    same((done.stdout, done.stderr), (f"{20000 * sum(range(51))}\n", ""))


def test_drops_are_counted_as_they_happen():
    done = fbtrace("trace", "-q", f"#pragma D option dynvarsize=128k\n"
                   f"{GETPPID} {{ a[++n] = 1; kept += a[n]; }} END {{ trace(kept); }}",
                   "--", "sh", "-c", f"{WORKLOAD} getppid 9000; sleep 1")
    calls = 9001
    contains(done.stderr, "just now, an assignment was dropped",
             f"{calls - int(done.stdout)} times, an assignment was dropped")


def test_a_tasks_variables_go_with_it():
    """Fewer than half fit at a time, and a new task may have an old one's address.

    A task is freed only after a grace period, which the pauses leave time for.
    """
    script = """#pragma D option dynvarsize=3m
        self char big[16000]; self int a[int];
        syscall:exit_group:entry { stale += self->big[9] + self->a[1];
                                   self->big[9] = self->a[1] = 1; n++; }
        END { printf("%d %d", n, stale); }"""
    done = fbtrace("trace", "-q", script, "--", "sh", "-c",
                   "for i in $(seq 10); do for j in $(seq 40); do (:); done; sleep 0.7; done")
    same((done.stdout, done.stderr), ("422 0\n", ""))


def test_clearing_loses_nothing():
    lines = printed(f"{GETPPID} {{ @[pid] = count(); }}",
                    'tick-20ms, END { printa("%d %@d\\n", @); trunc(@); }', "--", WORKLOAD,
                    "getppid", 200000)
    assert len(lines) > 3, lines
    same(sum(int(line.split()[1]) for line in lines if line), 200000)


def test_the_values_of_a_task():
    require("cgroups")
    script = f"""{GETPPID} {{ trace(ppid); trace(gid); trace(curthread->tgid - pid);
        trace(curtask->comm); trace(cgroup); trace(walltimestamp); trace(progenyof($pid));
        trace(progenyof(2)); trace($target - pid); trace(strjoin(probeprov, probename));
        stack(); trace(stackdepth); }}"""
    os.makedirs("cgroups")
    run("mount", "-t", "cgroup2", "none", "cgroups")
    root = os.stat("cgroups").st_ino
    run("umount", "cgroups")
    with background("fbtrace", "record", "-p", script, "--", "setpriv", "--regid=77",
                    "--clear-groups", WORKLOAD, "getppid", 1) as tool:
        same(tool.wait(), 0)
    event, = report()
    values = event["trace"]
    assert abs(values.pop(5) / 1e9 - os.stat("out.trace").st_mtime) < 60
    same(values, [tool.pid, 77, 0, "workload", root, 1, 0, 0, "fbtentry", len(event["stack"])])


def test_vtimestamp_stands_still_in_a_sleep():
    script = """syscall:clock_nanosleep:entry { self->v = vtimestamp; self->t = timestamp; }
        syscall:clock_nanosleep:return { trace(vtimestamp - self->v);
                                         trace(timestamp - self->t); }"""
    running, elapsed = objects("trace", script, "--", "sleep", 1)[0]["trace"]
    assert 0 < running < elapsed / 4 and elapsed >= 1e9, (running, elapsed)


def test_kernel_variables():
    script = """extern int nr_cpu_ids; extern char linux_banner[20];
        extern struct task_struct init_task;
        BEGIN { printf("%d %s %s %a %x %d\\n", `nr_cpu_ids, vmlinux`linux_banner, `init_task.comm,
                       `vfs_read, &`max_pfn, `max_pfn); exit(0); }"""
    done = fbtrace("trace", "-q", script)
    pages = int.from_bytes(peek(address("max_pfn"), 8), "little")
    same(done.stdout, f"{os.cpu_count()} {read('/proc/version')[:20]} swapper/0 vmlinux`vfs_read "
                      f"{address('max_pfn'):x} {pages}\n\n")
    contains(
        fbtrace("trace", "BEGIN { trace(`nonesuch); }", status=1).stderr, "1:15",
        "no symbol nonesuch")
    contains(fbtrace("trace", "BEGIN { trace(`runqueues.cpu); }", status=1).stderr, "each CPU")
    contains(fbtrace("trace", "BEGIN { `max_pfn = 0; }", status=1).stderr, "only the script's own")


def test_no_pointer_writes_the_kernel():
    before = peek(address("max_pfn"), 8)
    done = fbtrace("trace", "-q",
                   "BEGIN { p = &`max_pfn; *p = 1; } BEGIN { bcopy(alloca(8), p, 8); }",
                   "ERROR { trace(arg5 == (long)p); } BEGIN { exit(0); }")
    same((done.stdout, peek(address("max_pfn"), 8)), ("11\n", before))


def test_keys_by_function_and_module():
    script = """vfs_read:entry, rw_verify_area:entry, security_file_permission:entry
        { @f[func(caller)] = count(); @m[mod(caller)] = count(); @c[caller] = count(); }"""
    found = rows(objects("trace", script, "--", WORKLOAD, "read", 30))
    by_function = {}
    for (name, key), count in found.items():
        if name == "c":
            function = "f", re.sub(r"\+.*", "", key)
            by_function[function] = by_function.get(function, 0) + count
    same({key: count for key, count in found.items() if key[0] != "c"},
         {**by_function, ("m", "vmlinux"): sum(by_function.values())})


def test_copyin_reads_the_task():
    same(printed("syscall:write:entry /fd == 1/ { trace(toupper(stringof(copyin(arg1, count)))); }",
                 "--", "sh", "-c", "echo hello >/dev/null"), ["HELLO"])


def test_a_standing_probe_has_only_locals():
    contains(fbtrace("probe", "add", f"{GETPPID} {{ n++; }}", status=1).stderr, "one recording")
    fbtrace("probe", "add",
            f"{GETPPID} {{ this->n = 2; trace(strjoin(execname, lltostr(this->n))); }}")
    with recording():
        run(WORKLOAD, "getppid", 1)
    same([event["trace"] for event in report()], [["workload2"]])
