# SPDX-License-Identifier: GPL-2.0
"""D, and the options that choose calls, in a process."""
import glob
import signal

from harness import contains, of, rows, same
from tracing import (TOOL, arguments, background, build, events, fbtrace, info, outline, printed,
                     record, results, split_tallies)

PRICED = [1, 2, 3, 4, 6, 7, 8, 9]


def shop(script, *options):
    return printed(script, build("clauses.c"), "shop", options=options)


def test_arguments_members_and_strings():
    same(
        shop(
            'user:serve:entry /order->id > 7/ { printf("%d %s %s %s %s\\n", args[0]->id, '
            'stringof(order->item), copyinstr((uintptr_t)order->next->item), '
            'probefunc, execname); }'
        ), ["8 coffee last serve clauses", "9 tea last serve clauses"])


def test_results_durations_and_arguments_at_a_return():
    same(shop('user:price:return /duration > 40000000/ { printf("%d %d\\n", retval, order->id); }'),
         ["71 7"])


def test_dtraces_spelling_with_variables():
    done = fbtrace(
        "trace", "-q", "-n", """
        BEGIN { total = 1000; }
        pid$target:a.out:serve:entry { self->id = args[0]->id; }
        pid$target::price:return /self->id/ { total += arg1; seen[self->id] = 1; self->id = 0; }
        END { printf("%d %d %d\\n", total, seen[4], seen[5]); }""", "-c",
        f"{build('clauses.c')} shop")
    same(split_tallies(done.stdout)[1][0], f"{1000 + sum(10 * i + 1 for i in PRICED)} 1 0")


def test_aggregations_are_exact_across_threads_and_processes():
    record("user:step:entry { @calls = count(); @sum[number % 2] = sum(number); }",
           build("clauses.c"), "crowd")
    same(rows(events()), {("calls",): 400000, ("sum", 0): 4 * sum(range(0, 100000, 2)),
                          ("sum", 1): 4 * sum(range(1, 100000, 2))})


def test_printa_and_exit():
    same(shop('user:serve:entry { @[stringof(order->item)] = count(); } '
              'user:serve:entry /order->id == 4/ { exit(0); } END { printa("%s %@d\\n", @); }'),
         ["tea 2", "coffee 3"])


def test_stacks():
    lines = shop("user:step:entry { @[ustack()] = count(); }")
    same([line.split("`")[-1].split("+")[0].strip() for line in lines if line.strip()][:4],
         ["step", "price", "serve", "serve_ten"])


def test_what_only_the_kernel_has_is_refused():
    for name in "curthread", "vtimestamp":
        contains(
            record(f"user:serve {{ trace({name}); }}", build("clauses.c"), "shop", status=1).stderr,
            name)


def test_graph_and_depth():
    fbtrace("record", "--graph", "user:serve /order->id == 3/", "--", build("clauses.c"), "shop")
    same(outline("*"), "serve(price(step()))")
    fbtrace("record", "--graph", "user:serve", "--depth", 2, "--", build("clauses.c"), "shop")
    same(outline("*"), ("serve()" + "serve(price())" * 4) * 2)


def test_slower_than():
    record("user:serve,user:price,user:step", build("clauses.c"), "shop",
           options=("--slower-than", "40ms"))
    same((results("price"), results("serve"), results("step")), ([71], [72], []))


def test_usdt_arguments_and_semaphores():
    same(
        shop('usdt:shop:sold_out /arg0 < 2/ { printf("%d %s %d\\n", arg0, copyinstr(arg1), arg2); }'
             ), ["0 coffee -5", "1 tea -5"])
    record("usdt:shop:*,user:serve", build("clauses.c"), "shop")
    same([(event["func"], event["provider"], event["args"]["arg0"])
          for event in of(events(), "point")], [("shop:sold_out", "usdt", i) for i in range(10)])


def test_a_flight_recorder_saves_at_a_crash():
    record("user:step", build("clauses.c"), "crash", options=("--flight", "-b", "1M"),
           status=128 + signal.SIGSEGV)
    numbers = [values["number"] for values in arguments("step")]
    assert 1000 < len(numbers) < 200000
    same(numbers[-1000:], list(range(1999000, 2000000)))


def test_a_snapshot_from_a_clause():
    record("user:price:return /retval == 71/ { snapshot(); }",
           build("clauses.c"), "shop", options=("--flight", "-p", "user:serve"))
    contains(fbtrace("report", min(glob.glob("out*.trace"))).stdout, "serve", "price", "= 71")


def test_a_snapshot_on_request():
    with background(TOOL, "record", "--flight", "-p", "user:price", "--", build("clauses.c"),
                    "lingers") as tool:
        same(tool.stdout.readline(), "ready\n")
        fbtrace("snapshot", "--pid", tool.pid, "-o", "out.trace")
        same((results("price"), info()["lost"]), ([10 * i + 1 for i in PRICED], 0))


def test_trace_and_top():
    contains(
        fbtrace("trace", "user:price", "--", build("clauses.c"), "shop").stdout, "price", "= 91")
    contains(fbtrace("top", "user:*", "--", build("clauses.c"), "shop").stdout, "price")
