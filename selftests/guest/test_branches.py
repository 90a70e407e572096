# SPDX-License-Identifier: GPL-2.0
"""Branch probes, against the fixtures' own counts and objdump's idea of the code."""
import collections
import os
import signal

from harness import (BUILD, JUMP_WHERE_ROOM, TOP, WORKLOAD, call, calls_made, contains, fbtrace,
                     fixture_module, objects, of, on_cpu, read, recording, report, run, same)
from inside import branchy, branchy_text, code_up_to, counts, repeating, sites, start_of
from kernel import fixture_text

CALL = "/sys/kernel/debug/fixture/call"
CALLS, ODD, EVEN = 21, 10, 11

# The odd calls take each conditional branch.
TAILS = {
    "tail": [("jump", CALLS, 0)],
    "tail_short": [("jump", CALLS, 0)],
    "tail_indirect": [("indirect-jump", CALLS, 0)],
    "tail_near_if": [("conditional", ODD, EVEN)],
    "tail_short_if": [("conditional", ODD, EVEN)],
    "cold": [("conditional", ODD, EVEN)],
    "call": [("call", CALLS, 0)],
    "jmp": [("jump", CALLS, 0)],
    "branch": [("jump", CALLS, 0), ("jump", CALLS, 0)],
}
# An entry trap takes the first instruction, which in the others is a branch.
STARTING_PLAINLY = [shape for shape in TAILS if shape not in ("call", "jmp", "branch")]


def specs(shapes, point=""):
    return ",".join(f"fx_{shape}{point}" for shape in shapes)


def engines(rows):
    return {row["engine"] for row in rows}


def test_sixteen_conditions():
    found = {}
    with fixture_module("branchy"):
        before = branchy_text()
        for engine in ("int3", "auto", "jump"):
            with recording("--engine", engine, "-p", "branchy:fx_*:branch"):
                held = {form: branchy(form, 200) for form in ("short", "near", "cramped")}
                branchy("sort", 2)
            same(branchy_text(), before, "the text")
            found[engine] = sites()
            for form, taken in held.items():
                assert 0 < min(taken) and max(taken) < 200, taken
                rows = [row for row in found[engine][f"fx_conditions_{form}"]
                        if row["kind"] == "conditional"]
                same(len(rows), 16, form)
                for row, count in zip(rows, taken):
                    refused = engine == "jump" and row.get("reason") == "no-room"
                    same((row["taken"], row["not_taken"]),
                         (None, None) if refused else (count, 200 - count), f"{engine}: {row}")

    for name, rows in found["int3"].items():
        same(engines(rows), {"int3"}, name)
        same(counts(found["auto"][name]), counts(rows), name)
        same([row["engine"].replace("int3", "none") for row in found["auto"][name]],
             [row["engine"] for row in found["jump"][name]], name)
    same(engines(found["auto"]["fx_conditions_short"] + found["auto"]["fx_conditions_near"]),
         {"jump"})
    assert "int3" in engines(found["auto"]["fx_conditions_cramped"])


def test_flags_reach_a_callee():
    with fixture_module("branchy"):
        for engine in (JUMP_WHERE_ROOM, "int3"):
            with recording("--engine", engine, "-p", "fx_conditions_passed:branch"):
                branchy("passed", 200)
            same(counts(sites()["fx_conditions_passed"]),
                 [("call", 200, 0), ("indirect-call", 200, 0)], engine)


def check_flow(rows, calls):
    """Pours the calls in at the top: each site must count just what reaches it."""
    assert not any(row["taken"] for row in rows if row["cold"]), "the cold part ran"
    by_offset = {row["offset"]: row for row in rows if not row["cold"]}
    code = code_up_to(start_of(rows[0]), max(by_offset))
    arriving = collections.Counter({0: calls})
    for offset, mnemonic, operands in code:
        if mnemonic[0] == "j" and operands[0] != "*" and offset in by_offset:
            arriving[int(operands, 16)] += by_offset[offset]["taken"] or 0

    flowing = 0
    for offset, mnemonic, operands in code:
        flowing += arriving[offset]
        row = by_offset.pop(offset, None)
        if row and row["taken"] is not None:
            same(row["taken"] + row["not_taken"], flowing, f"flow at {row}")
            flowing = flowing if row["kind"].endswith("call") else row["not_taken"]
        elif row and mnemonic == "jmp":
            arriving[int(operands, 16)] += flowing
            flowing = 0
        elif mnemonic in ("ret", "jmp"):
            flowing = 0
        else:
            assert row or not mnemonic.startswith(("j", "call")), f"no site at {offset:#x}"
    same(by_offset, {}, "sites where objdump has no instruction")


def test_flow_in_equals_flow_out():
    names = ("fx_quicksort", "link_path_walk", "vfs_read", "do_dentry_open")
    with fixture_module("branchy"):
        fbtrace("record", *(f"-p{name}:branch,{name}:entry" for name in names), "--", "sh", "-ec",
                f"echo sort 3 >/sys/module/branchy/parameters/run; {WORKLOAD} open 20")
        found, entries = sites(), collections.Counter(e["func"] for e in report())
        for name in names:
            assert entries[name] and sum(bool(row["taken"]) for row in found[name]) > 3, name
            check_flow(found[name], entries[name])

    options = "report", "--edges", "-f", "fx_quicksort", "--debug-dir", f"{BUILD}/fixtures"
    row, = [row for row in of(objects(*options), "call") if row["taken"]]
    contains(read(f"{TOP}/selftests/fixtures/brancher.c").split("\n")[row["line"] - 1],
             "fx_quicksort(items, low)")
    contains(fbtrace(*options).stdout, f"brancher.c:{row['line']}\n")


def check_tails(returns=True, shapes=TAILS):
    found = sites()
    for shape in shapes:
        same(counts(found[f"fx_{shape}"]), TAILS[shape], shape)
    events = report()
    for shape in TAILS:
        same(len([e for e in of(events, "return", f"fx_{shape}") if "duration" in e]),
             CALLS * returns, f"returns of {shape}")
    return found


def call_tails():
    for shape in TAILS:
        call(shape, CALLS)


def test_tails_and_calls_alone():
    for engine in ("auto", "int3"):
        with recording("--engine", engine, "-p", specs([*TAILS, "cloned"], ":branch")):
            call_tails()
            call("calls_clone", CALLS)
        found = check_tails(returns=False)
        same(counts(found["fx_cloned"]), [("indirect-call", CALLS, 0)], engine)
        same([found[name][0]["destination"] for name in ("fx_tail", "fx_call")],
             ["fx_leaf", "check_caller"])


def test_tails_with_returns_in_one_request():
    for engine in ("auto", "int3"):
        with recording("--engine", engine, "-p", specs(TAILS, ":branch"), "-p", specs(TAILS)):
            call_tails()
        found = check_tails(shapes=TAILS if engine == "auto" else STARTING_PLAINLY)
    same((found["fx_call"][0]["reason"], found["fx_call"][0]["taken"]), ("taken", None))


def test_the_kernel_still_patches_its_own_sites():
    before = fixture_text()
    with recording("-p", specs(("label", "static_tail", "two_static_tails"), ":branch")):
        for enabled in (1, 0):
            call("key", enabled)
            call("retarget", 0)
            call("label", CALLS)
            call("static_tail", CALLS)
    found = sites()
    same(sorted((row["reason"], row["taken"], row["not_taken"]) for rows in found.values()
                for row in rows if row["engine"] == "none"),
         [("jump-label", None, None)] + [("static-call", None, None)] * 3)
    same([row["taken"] for row in found["fx_label"] if row["kind"] == "call"], [CALLS])
    same(sorted(counts(found["fx_static_tail"])[0][1:]), [2 * ODD, 2 * EVEN])
    contains(fbtrace("report", "--edges").stdout, "not counted: a jump label", "a static call")
    same(fixture_text(), before, "the text")


def test_only_traced_tasks_count():
    def check(wanted):
        row, = sites()["fx_loop"]
        same((row["engine"], row["taken"], row["not_taken"]), ("jump", 999 * wanted, wanted))

    script = f"echo loop 7 >{CALL}"
    with on_cpu(0):
        with recording("--pid", os.getpid(), "-p", "fx_loop:branch"):
            call("loop", 5)
            run("sh", "-c", script)
            call("loop", 5)
        check(10)
    with repeating(lambda: call("loop", 100)):
        live, = objects("trace", "-o", "out.trace", "fx_loop:branch", "--", "sh", "-c",
                        f"({script}); {script}")
    check(14)
    same(live["not_taken"], 14, "what trace printed")


def test_only_inside_the_graph():
    with recording("--graph", "fx_tail_chain", "-p", "fx_tail:branch"):
        call("tail", 5)
        call("tail_chain", CALLS)
        call("tail", 5)
    same(counts(sites()["fx_tail"]), [("jump", CALLS, 0)])


def test_every_cpu_and_context():
    def spin():
        with on_cpu(1):
            call("loop", 20)

    for engine in ("jump", "int3"):
        before = calls_made()
        with recording("--engine", engine, "-p", "fx_loop:branch") as recorder, \
                repeating(spin), on_cpu(0):
            # An interrupt that hit the recorder would not be counted.
            recorder.send_signal(signal.SIGSTOP)
            os.waitpid(recorder.pid, os.WUNTRACED)
            call("loop", 50)
            call("loop", 30, "nmi")
            with on_cpu(1):
                call("loop", 30, "irq")
                call("loop", 30, "softirq")
        made = calls_made() - before
        same(counts(sites()["fx_loop"]), [("conditional", 999 * made, made)], engine)


def test_the_path_of_each_call():
    shapes = ("tail_near_if", "branch", "call")
    with fixture_module("branchy"):
        with recording("--path", "-p", specs([*shapes, "conditions_near"], ":branch")):
            for shape in shapes:
                call(shape, 2)
            held = branchy("near", 1)
    steps = collections.defaultdict(list)
    for event in report():
        steps[event["func"][3:]].append(
            event.get("to", "on").split("+")[0] if event["kind"] == "branch" else event["kind"])
    same(steps, {
        "tail_near_if": ["entry", "on", "return", "entry", "fx_leaf", "return"],
        "branch": ["entry", "fx_branch", "fx_branch", "return"] * 2,
        "call": ["entry", "check_caller", "return"] * 2,
        "conditions_near": ["entry", *(("on", "fx_conditions_near")[h] for h in held), "return"],
    })
    same([row["taken"] for row in sites()["fx_conditions_near"]], held)
    contains(fbtrace("report", "--tree").stdout, "falls through", "jumps to fx_leaf")


def test_callers_by_their_call_sites():
    with recording("-p", "fx_leaf:entry,fx_tail,fx_recursive:entry"):
        call("calls_clone", 3)
        call("tail", 4)
        call("recursive", 5)
    edges = collections.Counter()
    for row in of(objects("report", "--edges"), "caller"):
        edges[row["caller"].split(".")[0], row["func"], "tail" in row] += row["calls"]
    driver, = {caller for caller, callee, _ in edges if callee == "fx_tail"}
    same(edges, {("fx_cloned", "fx_leaf", False): 3, ("fx_tail", "fx_leaf", True): 4,
                 (driver, "fx_tail", False): 4, (driver, "fx_recursive", False): 5,
                 ("fx_recursive", "fx_recursive", False): 25})
    assert driver in ("call", "make_calls", "run_command", "write_call"), driver
