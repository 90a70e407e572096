# SPDX-License-Identifier: GPL-2.0
"""Scripts that the tool runs alone, as an ordinary user."""
import json
import os
import pathlib
import statistics

import scripts
from harness import contains, same
from unprivileged import fbtrace

HELLO = """#pragma D option quiet
#define WHO "you"
BEGIN
{
    // greet
    trace(WHO);
    exit(0);
}
"""


def test_each_prints_what_dtrace_would():
    for area in scripts.AREAS:
        scripts.check(fbtrace, area)


def test_wrong_ones_are_refused():
    scripts.check_refusals(fbtrace)


def test_exit_gives_the_status():
    fbtrace("trace", "-n", "BEGIN { exit(7); }", status=7)
    fbtrace("trace", "-n", "BEGIN { exit(0); } END { exit(1); }", status=0)


def test_end_fires_when_the_time_is_up():
    same(fbtrace("trace", "-q", "-d", "10ms", "END { trace(1); }").stdout, "1\n")


def test_the_target_is_the_command():
    for words in (("-c", "sh -c 'echo $$'"), ("--", "sh", "-c", "echo $$")):
        own, target = fbtrace("trace", "-q", "END { trace($target); }", *words).stdout.split()
        same(own, target)
    contains(
        fbtrace("trace", "END { trace($target + x); }", "--", "echo", "ran", status=1).stderr,
        "'x'")


def test_an_argument_that_is_not_used():
    contains(fbtrace("trace", "BEGIN { exit($1); }", 0, 5, status=2).stderr, "argument '5'")
    fbtrace("trace", "#pragma D option argref\nBEGIN { exit(0); }", 5)


def test_an_argument_is_one_token():
    contains(fbtrace("trace", "BEGIN { trace($1); }", "x); exit(0", status=2).stderr, "write $$")


def test_variants_of_a_file_read_alike():
    os.chmod(".", 0o755)
    for text in (HELLO, HELLO.replace("\n",
                                      "\r\n"), "\ufeff" + HELLO, f"\n\n{HELLO}\n\n", HELLO[:-1]):
        with open("hello.d", "w", encoding="utf-8", newline="") as file:
            file.write(text)
        same(fbtrace("trace", "-C", "-s", "hello.d").stdout, "you\n", repr(text))


def test_an_error_after_the_preprocessor_has_its_own_line():
    os.chmod(".", 0o755)
    pathlib.Path("sizes.h").write_text("\n" * 40 + "#define SIZE 4\n")
    pathlib.Path("late.d").write_text('#include "sizes.h"\nint a[SIZE];\nBEGIN { a[SIZE] = 1; }\n')
    contains(fbtrace("trace", "-C", "-s", "late.d", status=1).stderr, "late.d:3:")


def test_a_saved_trace_prints_the_same():
    os.chmod(".", 0o777)
    script = """tick-1ms { @[n++ % 3] = stddev(n * n); @h = lquantize(n, 0, 8, 2); }
                tick-1ms /n % 5 == 0/ { printa("%d %@d\\n", @); trunc(@, 1); }
                tick-1ms /n == 12/ { normalize(@h, 2); exit(0); }"""
    live = fbtrace("trace", "--json", "-o", "saved", script).stdout
    same(fbtrace("report", "--json", "saved").stdout, live)
    same([(event["provider"], event["printf"]) for event in map(json.loads, live.splitlines()[:2])],
         [("profile", "2 0\n0 7\n1 10\n"), ("profile", "2 22\n1 24\n0 25\n")])
    contains(fbtrace("report", "saved").stdout, " 2 22\n", "@h (lquantize)")


def test_the_deviation_is_true():
    for values in (range(1, 11), (1000000, 1000001), (-7, 2**40, 5), (2**62, 2**62 + 10)):
        script = "BEGIN {" + "".join(f"@ = stddev({v});" for v in values) + "exit(0); }"
        same(int(fbtrace("trace", "-q", script).stdout), int(statistics.pstdev(values)), values)


def test_drops_are_counted():
    fill = "".join(f"a[n, {i}] = execname;" for i in range(100))
    check = "".join(f'kept += a[n, {i}] != "";' for i in range(100))
    done = fbtrace("trace", "-q", f"""#pragma D option dynvarsize=64k
        int n; tick-1ms {{ n++; {fill} {check} }} tick-1ms /n == 10/ {{ trace(kept); exit(0); }}""")
    contains(done.stderr, "just now, an assignment was dropped",
             f"{1000 - int(done.stdout)} times, an assignment was dropped")


def test_zero_frees_a_variable():
    """There is room for a tenth of them."""
    work = "".join(f'a[n, {i}] = "x"; kept += a[n, {i}] == "x"; a[n, {i}] = 0;' for i in range(50))
    done = fbtrace("trace", "-q", f"""#pragma D option dynvarsize=256k
        int n; tick-1ms {{ n++; {work} }} tick-1ms /n == 140/ {{ trace(kept); exit(0); }}""")
    same((done.stdout, done.stderr), ("7000\n", ""))
